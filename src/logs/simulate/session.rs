//! Plays out one session, turn by turn.

use std::path::PathBuf;

use chrono::{NaiveDate, NaiveTime, TimeDelta};
use rand::RngExt;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;

use super::filler::{self, one_of, skewed};
use super::lines::{Transcript, text_block, uuid};
use super::rates::{Rate, Rates};
use super::scenario::{Conditions, TASKS, shift_of};
use super::totals::Totals;

const TURNS_PER_SESSION: f64 = 8.0;
/// The rest are searches, builds and tests.
const FILE_CALL_SHARE: f64 = 0.5;
const LONG_CONTEXT: u64 = 80_000;
const COMMENTARY_SHARE: f64 = 0.35;
const UNKNOWN_TOOL: &str = "mcp__index__fetch";
const FAILURE: &str = "<tool_use_error>String to replace not found in file.</tool_use_error>";
const DENIAL: &str = "PreToolUse:Edit hook error: this file is protected";
const COMMANDS: [&str; 3] = [
    "go test ./... 2>&1 | tail -20",
    "git status --short",
    "grep -rn Load src | head",
];

pub struct Written {
    /// Paths under `projects/`.
    pub files: Vec<(PathBuf, String)>,
    pub totals: Totals,
    pub opening: Opening,
}

/// A session's first turn, which a session that resumes it copies under its own id.
pub struct Opening {
    session_id: String,
    project: &'static str,
    text: String,
}

pub struct Playout<'a> {
    conditions: &'a Conditions,
    main: Transcript<'a>,
    subagent: Transcript<'a>,
    seen_files: Vec<String>,
    random: &'a mut ChaCha8Rng,
}

impl Playout<'_> {
    pub fn simulate(
        conditions: Conditions,
        day: NaiveDate,
        is_padded: bool,
        resumes: Option<Opening>,
        random: &mut ChaCha8Rng,
    ) -> Written {
        let start =
            day.and_time(NaiveTime::MIN) + TimeDelta::minutes(random.random_range(7 * 60..19 * 60));
        let id = uuid(random);
        let main = Transcript::new(&conditions, id.clone(), start, is_padded);
        let mut session = Playout {
            conditions: &conditions,
            subagent: main.subagent(),
            main,
            seen_files: Vec::new(),
            random,
        };
        session.open();
        session.turn();
        let opening = Opening {
            session_id: id.clone(),
            project: conditions.project,
            text: session.main.text.clone(),
        };
        for _ in 1..skewed(TURNS_PER_SESSION, 0.7, session.random) {
            session.turn();
        }

        let Playout { main, subagent, .. } = session;
        let folder = PathBuf::from(conditions.project.replace('/', "-"));
        let copied = resumes.filter(|earlier| earlier.project == conditions.project);
        let copied = copied.map_or(String::new(), |earlier| {
            earlier.text.replace(&earlier.session_id, &id)
        });
        let mut files = vec![(folder.join(format!("{id}.jsonl")), copied + &main.text)];
        let mut totals = main.totals;
        totals += subagent.totals;
        if !subagent.text.is_empty() {
            let name = format!("agent-{}.jsonl", &id[..7]);
            files.push((folder.join(&id).join("subagents").join(name), subagent.text));
        }
        Written {
            files,
            totals,
            opening,
        }
    }

    /// What comes before the first prompt.
    fn open(&mut self) {
        if let Some(tools) = self.conditions.listed_tools {
            let names = (0..tools)
                .map(|tool| format!("\"mcp__server_{}__look_up_a_record_{tool}\"", tool / 100));
            let names = Vec::from_iter(names).join(",");
            self.main.attachment(
                &format!(r#"{{"type":"deferred_tools_delta","addedNames":[{names}]}}"#),
                self.random,
            );
        }
        if self.conditions.lowers_effort {
            let answer = "\"<local-command-stdout>Set effort level to low</local-command-stdout>\"";
            self.main.user(answer, "", self.random);
        }
    }

    fn chance(&mut self, share: f64) -> bool {
        self.random.random_bool(share.clamp(0.0, 1.0))
    }

    /// Draws no number for what never happens, so that it leaves other scenarios as they were.
    fn sometimes(&mut self, share: f64) -> bool {
        share > 0.0 && self.chance(share)
    }

    fn turn(&mut self) {
        let weighted = Vec::from_iter(TASKS.into_iter().zip(self.conditions.task_weights));
        let chosen = weighted.choose_weighted(self.random, |(_, weight)| *weight);
        let task = chosen.map(|(task, _)| *task).unwrap_or_default();
        let rates = self.conditions.shift.and(&shift_of(task)).rates();
        let mut prompt = filler::prompt(task, self.random);
        if self.chance(rates[Rate::Frustration]) {
            prompt = format!("{} {prompt}", one_of(filler::FRUSTRATION, self.random));
        }
        self.main.clock += TimeDelta::seconds(self.random.random_range(10..200));
        let mode = r#","permissionMode":"default""#;
        self.main.user(&format!("\"{prompt}\""), mode, self.random);
        self.main.totals.prompts += 1;

        for _ in 0..skewed(rates[Rate::CallsPerTurn], 0.8, self.random) {
            self.step(&rates);
            if self.chance(rates[Rate::Interrupts]) {
                let marker = format!("[{}]", text_block("[Request interrupted by user]"));
                return self.main.user(&marker, "", self.random);
            }
        }
        let ending = if self.chance(rates[Rate::Stops]) {
            one_of(filler::STOPS, self.random)
        } else {
            "All done."
        };
        let summary = filler::prose(self.main.bulk(700.0, self.random));
        let reply = text_block(&format!("{summary}\\n\\n{ending}"));
        self.main.response(&[reply], "end_turn", self.random);
    }

    /// One response with one tool call, and its result.
    fn step(&mut self, rates: &Rates) {
        let mut blocks = Vec::new();
        let is_long = self.main.context_tokens >= LONG_CONTEXT;
        if self.chance(self.conditions.thinking_shares[usize::from(is_long)]) {
            let chars = skewed(rates[Rate::ThinkingChars], 0.8, self.random);
            blocks.push(self.main.thinking_block(chars));
        }
        let mut said = Vec::new();
        for (rate, sentences) in [
            (Rate::Loops, filler::LOOPS),
            (Rate::AdmittedErrors, filler::ADMISSIONS),
            (Rate::Shortcuts, filler::SHORTCUTS),
        ] {
            if self.chance(rates[rate]) {
                said.push(one_of(sentences, self.random));
            }
        }
        if self.chance(COMMENTARY_SHARE) {
            said.push("I'll check how the handler uses it next.");
        }
        if !said.is_empty() {
            blocks.push(text_block(&said.join(" ")));
        }

        let (tool, input) = self.choose_call(rates);
        let is_read = matches!(tool, "Read" | UNKNOWN_TOOL) || input.contains("sed -n");
        let id = format!("toolu_{:024x}", self.random.random::<u128>() >> 32);
        blocks.push(format!(
            r#"{{"type":"tool_use","id":"{id}","name":"{tool}","input":{{{input}}}}}"#
        ));
        let has_failed = tool == "Edit" && self.chance(rates[Rate::FailedEdits]);
        let is_denied = tool == "Edit" && self.sometimes(self.conditions.denied_edit_share);
        let error = is_denied
            .then_some(DENIAL)
            .or(has_failed.then_some(FAILURE));
        let is_delegated = is_read && self.chance(self.conditions.delegated_read_share);
        let clock = self.main.clock.max(self.subagent.clock);
        let thread = if is_delegated {
            &mut self.subagent
        } else {
            &mut self.main
        };
        thread.clock = clock;
        thread.response(&blocks, "tool_use", self.random);
        thread.result(&id, error, self.random);
        thread.is_cache_lost = tool == "ToolSearch";
        thread.totals.tool_calls += 1;
        if is_delegated {
            self.main.clock = self.subagent.clock;
            let notice = "\"<task-notification>Done</task-notification>\"";
            self.main.user(notice, "", self.random);
        }
    }

    /// A tool, and the fields of its input.
    fn choose_call(&mut self, rates: &Rates) -> (&'static str, String) {
        if self.sometimes(self.conditions.tool_search_share) {
            return ("ToolSearch", r#""query":"records""#.into());
        }
        let instructions = format!("{}/CLAUDE.md", self.conditions.cwd);
        if self.conditions.edits_instructions
            && self.seen_files.is_empty()
            && self.main.totals.tool_calls == 0
        {
            return ("Edit", format!(r#""file_path":"{instructions}""#));
        }
        let through_bash = self.chance(self.conditions.bash_read_share);
        if !self.chance(FILE_CALL_SHARE) {
            return if !through_bash && self.chance(0.3) {
                ("Grep", r#""pattern":"func Load""#.into())
            } else {
                let command = one_of(&COMMANDS, self.random);
                let input = format!(r#""command":"{command}","description":"Run a check""#);
                ("Bash", input)
            };
        }
        let reads = rates[Rate::ReadsPerEdit];
        let is_read = self.chance(reads / (reads + 1.0));
        let is_write = !is_read && self.chance(rates[Rate::WriteShare]);
        let is_blind = self.chance(rates[Rate::BlindEdits]);
        let code = filler::code(self.main.bulk(500.0, self.random));
        let number = self.random.random::<u32>();
        let fresh = format!("{}/src/unit_{number:08x}.go", self.conditions.cwd);
        if !is_read && !is_write {
            let known = if is_blind {
                Some(&fresh)
            } else {
                self.seen_files.choose(self.random)
            };
            if let Some(path) = known {
                return (
                    "Edit",
                    format!(r#""file_path":"{path}","old_string":"{code}","new_string":"{code}""#),
                );
            }
        }
        self.seen_files.push(fresh.clone());
        match (is_write, through_bash) {
            (true, _) => (
                "Write",
                format!(r#""file_path":"{fresh}","content":"{code}""#),
            ),
            _ if self.sometimes(self.conditions.unknown_read_share) => {
                (UNKNOWN_TOOL, format!(r#""target":"{fresh}""#))
            }
            (_, true) => ("Bash", format!(r#""command":"sed -n '1,120p' {fresh}""#)),
            _ => ("Read", format!(r#""file_path":"{fresh}""#)),
        }
    }
}
