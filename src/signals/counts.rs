//! Every count, with the version of its rule. A count is a column of its name in the rows, or in
//! a query between them and `cells`. Each agent lists those that its logs give.
//!
//! When a count is added or its rule changes, give it the highest version here plus one. Logs that
//! remain are then read again, and `tables::versions` makes older days comparable with them. If the
//! new rule moves a usual person's count by a tenth or more, say so with `moved`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::logs::agents::Agent;
use crate::logs::records::rules::Rules;
use crate::logs::text::habits::HABITS;
use crate::logs::text::phrases::List;

pub struct Count {
    pub id: &'static str,
    version: i64,
    /// The latest version whose rule is known to have moved the count.
    moved_at: i64,
    pub phrases: Option<List>,
    /// The file of checks is a part of its rule.
    is_of_work: bool,
}

const fn count(id: &'static str, version: i64) -> Count {
    Count {
        id,
        version,
        moved_at: 0,
        phrases: None,
        is_of_work: false,
    }
}

const fn phrase_count(id: &'static str, version: i64, list: List) -> Count {
    Count {
        phrases: Some(list),
        ..count(id, version)
    }
}

const fn work_count(id: &'static str, version: i64) -> Count {
    Count {
        is_of_work: true,
        ..count(id, version)
    }
}

/// In the order of the columns of `sums`, so new ones go last.
pub const COUNTS: &[Count] = &[
    count("sessions", 1),
    count("responses", 4),
    count("unfinished_responses", 4),
    count("input_tokens", 4),
    count("output_tokens", 4),
    count("cache_write_tokens", 4),
    count("cache_write_1h_tokens", 4),
    count("cache_read_tokens", 4),
    count("thinking_blocks", 4),
    count("hidden_thinking_blocks", 4),
    count("token_counted_thoughts", 1),
    count("thinking_tokens", 1),
    count("signed_thoughts", 4),
    count("signature_chars", 4),
    phrase_count("reasoning_loops", 4, List::ReasoningLoops),
    phrase_count("admitted_errors", 4, List::AdmittedErrors),
    phrase_count("shortcut_words", 4, List::ShortcutWords),
    phrase_count("premature_stops", 4, List::PrematureStops),
    count("tool_calls", 1),
    count("reads", 6),
    count("edits", 6),
    count("writes", 6).moved(6),
    count("blind_edits", 6),
    count("shell_reads", 6),
    count("search_calls", 1),
    count("task_calls", 1),
    count("agent_calls", 1),
    count("settled_edits", 4),
    count("failed_edits", 4),
    count("rejections", 4),
    count("prompts", 4),
    count("prompt_words", 4),
    phrase_count("frustrated_prompts", 4, List::Frustration),
    count("interrupts", 4),
    count("api_errors", 1),
    count("subagent_reads", 6),
    count("unknown_calls", 2),
    count("unanswered_calls", 4),
    count("denied_calls", 2),
    count("unmetered_responses", 4),
    count("unmeasured_thoughts", 4),
    count("accepted_plans", 2),
    count("model_choices", 6),
    count("effort_choices", 6),
    count("speed_choices", 6),
    count("answered_changes", 4),
    count("refused_changes", 4),
    count("answered_other_calls", 4),
    count("refused_other_calls", 4),
    count("read_lookups", 6),
    count("repeated_reads", 6),
    count("search_lookups", 6),
    count("repeated_searches", 6),
    count("pushback_prompts", 4),
    count("chosen_effort_levels", 6),
    count("failed_requests", 4),
    count("retried_requests", 2),
    count("opening_responses", 4),
    count("opening_thoughts", 4),
    count("direct_responses", 4),
    count("direct_thoughts", 4),
    count("closing_responses", 4),
    count("closing_thoughts", 4),
    count("loop_responses", 4),
    count("loop_thoughts", 4),
    count("warm_prompt_requests", 4),
    count("prompt_cache_misses", 4),
    count("warm_loop_requests", 4),
    count("loop_cache_misses", 4),
    count("known_lifetime_tokens", 4),
    count("session_starts", 4),
    count("start_tokens", 4),
    count("metered_responses", 4),
    count("replies", 4),
    count("reply_words", 4),
    count("cut_off_responses", 2),
    count("substituted_responses", 7),
    count("fast_responses", 4),
    count("short_output_tokens", 4),
    count("short_output_pace", 4),
    count("medium_output_tokens", 4),
    count("medium_output_pace", 4),
    count("long_output_tokens", 4),
    count("long_output_pace", 4),
    count("longest_output_tokens", 4),
    count("longest_output_pace", 4),
    count("fast_output_tokens", 4),
    count("fast_output_pace", 4),
    count("scripted_calls", 2),
    count("listed_starts", 3),
    count("listed_chars", 3),
    count("listed_kinds", 3),
    count("instruction_edits", 6),
    work_count("checks", 5),
    work_count("failed_checks", 5),
    work_count("first_checks", 6),
    work_count("failed_first_checks", 6),
    work_count("editing_turns", 6),
    work_count("unverified_turns", 6),
    work_count("source_edits", 6),
    work_count("edited_files", 6),
    count("shell_searches", 6),
    count("output_style_tags", 7),
    count("windowed_responses", 7),
    count("window_tokens", 7),
    count("long_thoughts", 7),
    count("stopped_thoughts", 7),
];

pub fn find(id: &str) -> Option<&'static Count> {
    COUNTS.iter().find(|count| count.id == id)
}

impl Count {
    const fn moved(self, moved_at: i64) -> Self {
        Self { moved_at, ..self }
    }

    /// Whether its values under two versions are known to differ, as they do under another list.
    pub fn is_moved_between(&self, [one, other]: [i64; 2]) -> bool {
        if self.phrases.is_some() || self.is_of_work {
            // A list's fingerprint is added to the version, and dwarfs it.
            one.abs_diff(other) > u8::MAX.into()
        } else {
            (one < self.moved_at) != (other < self.moved_at)
        }
    }

    /// A phrase list is a part of the rule.
    pub fn version_with(&self, rule: i64, list_fingerprints: &[u32]) -> i64 {
        rule + self
            .phrases
            .map_or(0, |list| list_fingerprints[list as usize].into())
    }
}

/// Names the versions that this program counts with. It is a label, and is never taken apart.
pub fn counted_by(rules: &Rules) -> String {
    let newest = COUNTS.iter().map(|count| count.version).max();
    let (phrases, checks) = (&rules.phrases.fingerprint, rules.checks.fingerprint);
    // With a new habit, the logs that remain are read again.
    let habits = HABITS.iter().map(|habit| habit.bit + 1).max().unwrap_or(0);
    format!("{}-{phrases}-{checks:08x}-{habits}", newest.unwrap_or(0))
}

/// What a `counted_by` label stands for in one agent's rows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Counting {
    pub agent: String,
    pub counted_by: String,
    /// A count that is missing here was not counted.
    pub versions: BTreeMap<String, i64>,
}

impl Counting {
    pub fn new(agent: &str, counted_by: &str, version: impl Fn(&Count) -> Option<i64>) -> Self {
        let versions = COUNTS
            .iter()
            .filter_map(|count| Some((count.id.to_owned(), version(count)?)));
        Self {
            agent: agent.to_owned(),
            counted_by: counted_by.to_owned(),
            versions: versions.collect(),
        }
    }

    pub fn current(agent: &dyn Agent, rules: &Rules) -> Self {
        Self::new(agent.id(), &counted_by(rules), |count| {
            let rule =
                count.version + i64::from(count.is_of_work) * i64::from(rules.checks.fingerprint);
            agent
                .gives(count.id)
                .then(|| count.version_with(rule, &rules.phrases.list_fingerprints))
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn each_count_is_given_by_an_agent_and_no_agent_lists_any_other() {
        let listed = crate::logs::agents::ALL.map(|agent| agent.counts().split(' '));
        let common = crate::logs::agents::COMMON_COUNTS.split(' ');
        assert_eq!(
            BTreeSet::from_iter(listed.into_iter().flatten().chain(common)),
            BTreeSet::from_iter(COUNTS.iter().map(|count| count.id))
        );
    }
}
