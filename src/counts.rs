//! Every count, with the version of its rule. A count is a column of its name in the rows, or in
//! a query between them and `cells`.
//!
//! When a count is added or its rule changes, give it the highest version here plus one. Logs that
//! remain are then read again, and its old and new values are never compared with each other.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::agents::Agent;
use crate::text::phrases::{List, Phrases};

pub(crate) struct Count {
    pub id: &'static str,
    version: i64,
    pub phrases: Option<List>,
}

const fn count(id: &'static str, version: i64) -> Count {
    Count {
        id,
        version,
        phrases: None,
    }
}

const fn phrase_count(id: &'static str, version: i64, list: List) -> Count {
    Count {
        id,
        version,
        phrases: Some(list),
    }
}

/// In the order of the columns of `sums`, so new ones go last.
pub(crate) const COUNTS: &[Count] = &[
    count("sessions", 1),
    count("responses", 1),
    count("unfinished_responses", 1),
    count("input_tokens", 1),
    count("output_tokens", 1),
    count("cache_write_tokens", 1),
    count("cache_write_1h_tokens", 1),
    count("cache_read_tokens", 1),
    count("thinking_blocks", 1),
    count("hidden_thinking_blocks", 1),
    count("token_counted_thoughts", 1),
    count("thinking_tokens", 1),
    count("signed_thoughts", 1),
    count("signature_chars", 1),
    phrase_count("reasoning_loops", 1, List::ReasoningLoops),
    phrase_count("admitted_errors", 1, List::AdmittedErrors),
    phrase_count("shortcut_words", 1, List::ShortcutWords),
    phrase_count("premature_stops", 1, List::PrematureStops),
    count("tool_calls", 1),
    count("reads", 2),
    count("edits", 2),
    count("writes", 2),
    count("blind_edits", 2),
    count("shell_reads", 2),
    count("search_calls", 1),
    count("task_calls", 1),
    count("agent_calls", 1),
    count("settled_edits", 2),
    count("failed_edits", 2),
    count("rejections", 2),
    count("prompts", 2),
    count("prompt_words", 2),
    phrase_count("frustrated_prompts", 2, List::Frustration),
    count("interrupts", 2),
    count("api_errors", 1),
    count("subagent_reads", 2),
    count("unknown_calls", 2),
    count("unanswered_calls", 2),
    count("denied_calls", 2),
    count("unmetered_responses", 2),
    count("unmeasured_thoughts", 2),
    count("accepted_plans", 2),
    count("model_choices", 2),
    count("effort_choices", 2),
    count("speed_choices", 2),
    count("answered_changes", 2),
    count("refused_changes", 2),
    count("answered_other_calls", 2),
    count("refused_other_calls", 2),
    count("read_lookups", 2),
    count("repeated_reads", 2),
    count("search_lookups", 2),
    count("repeated_searches", 2),
    count("pushback_prompts", 2),
    count("chosen_effort_levels", 2),
    count("failed_requests", 2),
    count("retried_requests", 2),
    count("opening_responses", 2),
    count("opening_thoughts", 2),
    count("direct_responses", 2),
    count("direct_thoughts", 2),
    count("closing_responses", 2),
    count("closing_thoughts", 2),
    count("loop_responses", 2),
    count("loop_thoughts", 2),
    count("warm_prompt_requests", 2),
    count("prompt_cache_misses", 2),
    count("warm_loop_requests", 2),
    count("loop_cache_misses", 2),
    count("known_lifetime_tokens", 2),
    count("session_starts", 2),
    count("start_tokens", 2),
    count("metered_responses", 2),
    count("replies", 2),
    count("reply_words", 2),
    count("cut_off_responses", 2),
    count("substituted_responses", 2),
    count("fast_responses", 2),
    count("short_output_tokens", 2),
    count("short_output_pace", 2),
    count("medium_output_tokens", 2),
    count("medium_output_pace", 2),
    count("long_output_tokens", 2),
    count("long_output_pace", 2),
    count("longest_output_tokens", 2),
    count("longest_output_pace", 2),
    count("fast_output_tokens", 2),
    count("fast_output_pace", 2),
    count("scripted_calls", 2),
    count("listed_starts", 3),
    count("listed_chars", 3),
    count("listed_kinds", 3),
    count("instruction_edits", 3),
];

impl Count {
    /// A phrase list is a part of the rule.
    pub(crate) fn version_with(&self, rule: i64, list_fingerprints: &[u32]) -> i64 {
        rule + self
            .phrases
            .map_or(0, |list| list_fingerprints[list as usize].into())
    }
}

/// Names the versions that this program counts with. It is a label, and is never taken apart.
pub(crate) fn counted_by(phrases: &Phrases) -> String {
    let newest = COUNTS.iter().map(|count| count.version).max();
    format!("{}-{}", newest.unwrap_or(0), phrases.fingerprint)
}

/// What a `counted_by` label stands for in one agent's rows.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Counting {
    pub agent: String,
    pub counted_by: String,
    /// A count that is missing here was not counted.
    pub versions: BTreeMap<String, i64>,
}

impl Counting {
    pub(crate) fn new(
        agent: &str,
        counted_by: &str,
        version: impl Fn(&Count) -> Option<i64>,
    ) -> Self {
        let versions = COUNTS
            .iter()
            .filter_map(|count| Some((count.id.to_owned(), version(count)?)));
        Self {
            agent: agent.to_owned(),
            counted_by: counted_by.to_owned(),
            versions: versions.collect(),
        }
    }

    pub(crate) fn current(agent: &dyn Agent, phrases: &Phrases) -> Self {
        Self::new(agent.id(), &counted_by(phrases), |count| {
            agent
                .gives(count.id)
                .then(|| count.version_with(count.version, &phrases.list_fingerprints))
        })
    }
}
