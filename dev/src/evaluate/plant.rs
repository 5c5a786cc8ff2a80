//! Plants a fault in the lines of real logs, as it would have been written. Codex's take only
//! the faults in thinking.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use chrono::{DateTime, SecondsFormat, Utc};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::checks::{self, Passing};
use coalmine::internals::base::files;
use coalmine::internals::base::keys::{combine, key};
use coalmine::internals::logs::agents::claude::thinking::is_narration;
use coalmine::internals::logs::jsonl::discover;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Fault {
    /// Nothing
    Nothing,
    /// 60% of the responses that would think do not
    LessThinking,
    /// Thinking is half as long
    HalfThinking,
    /// Cache writes last five minutes
    ShortCache,
    /// Responses take half as long again
    Slower,
    /// 8% of tool calls are refused
    Refusals,
    /// 10% of responses to a prompt miss the cache
    CacheMisses,
    /// The published regression
    Regression,
    /// Half of it, in logs
    HalfRegression,
    /// Twice as many first checks fail
    FailingChecks,
    /// A collapse: nothing is cached
    NoCaching,
    /// A collapse of ten standard deviations: 95% of the responses that would think do not
    AlmostNoThinking,
    /// A collapse of ten standard deviations: output comes at a third of the speed
    ThirdOfTheSpeed,
    /// The work moves to a project where half of all checks fail at random
    FlakyProject,
    /// A failing test is written and run before each round of edits
    TestFirst,
}

impl Fault {
    /// The person's own doing, which is no regression.
    pub(super) fn is_harmless(self) -> bool {
        matches!(self, Self::FlakyProject | Self::TestFirst)
    }

    pub(super) fn is_collapse(self) -> bool {
        matches!(
            self,
            Self::NoCaching | Self::AlmostNoThinking | Self::ThirdOfTheSpeed
        )
    }
}

/// Writes a copy of each log in `logs` to `out`, with the fault in all of it.
pub(super) fn copy(logs: &Path, out: &Path, fault: Fault, seed: u64) -> Result<()> {
    let checks = &match fault {
        Fault::FailingChecks | Fault::FlakyProject | Fault::TestFirst => Passing::read(logs)?,
        _ => Passing::default(),
    };
    discover::find(&[logs.to_owned()])
        .files
        .par_iter()
        .try_for_each(|file| {
            let mut planter = Planter {
                fault,
                checks,
                is_amid_edits: false,
                seed,
                asked: None,
                is_after_prompt: false,
                responses: HashMap::new(),
            };
            let text = files::read_text(&file.path)?;
            let lines = text.lines().flat_map(|text| {
                let values = serde_json::Deserializer::from_str(text).into_iter();
                values.map_while(Result::ok)
            });
            let planted: String = lines
                .filter(Value::is_object)
                .map(|line| planter.plant(line))
                .collect();
            let path = out.join(&file.relative);
            fs::create_dir_all(path.parent().unwrap_or(out))?;
            Ok(fs::write(path, planted)?)
        })
}

struct Planter<'a> {
    fault: Fault,
    checks: &'a Passing,
    is_amid_edits: bool,
    seed: u64,
    /// The time of the latest `user` line, and whether it was a prompt.
    asked: Option<DateTime<Utc>>,
    is_after_prompt: bool,
    /// Those two, as they were when each response began.
    responses: HashMap<String, (Option<DateTime<Utc>>, bool)>,
}

fn time(line: &Value) -> Option<DateTime<Utc>> {
    line["timestamp"].as_str()?.parse().ok()
}

fn scale(count: Option<&mut Value>, factor: f64) {
    if let Some(count) = count {
        *count = ((count.as_f64().unwrap_or(0.0) * factor) as u64).into();
    }
}

impl Planter<'_> {
    /// The same for every copy of what `id` names.
    fn chance(&self, id: &Value, purpose: &str, share: f64) -> bool {
        let drawn = combine(&[key(&id.to_string()), key(purpose), self.seed as i64]) as u64;
        (drawn as f64) < share * u64::MAX as f64
    }

    /// How many times as large the fault makes a rate that went from `good` to `bad` as published.
    fn factor(&self, good: f64, bad: f64) -> f64 {
        match self.fault {
            Fault::Regression => bad / good,
            Fault::HalfRegression => (bad / good).sqrt(),
            _ => 1.0,
        }
    }

    /// A draw for the events that such a rise adds.
    fn adds(&self, id: &Value, purpose: &str, good: f64, bad: f64) -> bool {
        self.chance(id, purpose, good * (self.factor(good, bad) - 1.0))
    }

    fn plant(&mut self, mut line: Value) -> String {
        let mut added = String::new();
        if line["payload"].is_object() && !self.codex(&mut line) {
            return added;
        }
        let test_first = self.test_first(&line);
        if let Some(for_display) = line.get_mut("toolUseResult") {
            for_display.take();
        }
        match line["type"]
            .as_str()
            .filter(|_| line["message"].is_object())
        {
            Some("assistant") => self.response(&mut line),
            Some("user") => added = self.user(&mut line),
            _ => {}
        }
        format!("{test_first}{line}\n{added}")
    }

    /// The lines that go before the first edit since a check.
    fn test_first(&mut self, line: &Value) -> String {
        let block = &line["message"]["content"][0];
        self.is_amid_edits &= !self.checks.has(&block["tool_use_id"]);
        let is_edit = self.fault == Fault::TestFirst && block["name"] == "Edit";
        if !is_edit || std::mem::replace(&mut self.is_amid_edits, true) {
            return String::new();
        }
        checks::failing_test_before(line)
    }

    fn is_thoughtless(&self, id: &Value) -> bool {
        let share = match self.fault {
            Fault::LessThinking => 0.6,
            Fault::AlmostNoThinking => 0.95,
            _ => 0.0,
        };
        self.chance(id, "thinking", share)
    }

    fn depth(&self) -> f64 {
        match self.fault {
            Fault::HalfThinking => 0.5,
            _ => self.factor(2200.0, 600.0),
        }
    }

    /// Returns whether the line stays. A response's items come before its count of tokens.
    fn codex(&mut self, line: &mut Value) -> bool {
        let id = self.asked.map(|at| at.timestamp_millis()).into();
        let is_thoughtless = self.is_thoughtless(&id);
        let depth = if is_thoughtless { 0.0 } else { self.depth() };
        for usage in ["/payload/info/last_token_usage", "/payload/usage"] {
            scale(
                line.pointer_mut(&format!("{usage}/reasoning_output_tokens")),
                depth,
            );
        }
        if line["payload"]["type"] == "token_count" {
            self.asked = time(line);
        }
        !is_thoughtless || line["payload"]["type"] != "reasoning"
    }

    /// Returns any line that is to follow.
    fn user(&mut self, line: &mut Value) -> String {
        let (id, is_result) = (
            line["uuid"].clone(),
            line["message"]["content"][0]["type"] == "tool_result",
        );
        (self.asked, self.is_after_prompt) = (time(line), !is_result);
        let content = &mut line["message"]["content"];
        if is_result && self.fault == Fault::Refusals && self.chance(&id, "refusal", 0.08) {
            content[0]["is_error"] = true.into();
            content[0]["content"] =
                "<tool_use_error>InputValidationError: a parameter is missing</tool_use_error>"
                    .into();
        }
        let chance_to_fail = match self.fault {
            _ if !is_result => 0.0,
            Fault::FailingChecks => self.checks.chance_that_doubles(&content[0]["tool_use_id"]),
            Fault::FlakyProject if self.checks.has(&content[0]["tool_use_id"]) => 0.5,
            _ => 0.0,
        };
        if self.chance(&id, "check", chance_to_fail) {
            (content[0]["is_error"], content[0]["content"]) = (true.into(), checks::FAILURE.into());
        }
        if let Some(prompt) = content
            .as_str()
            .filter(|text| !text.starts_with(['<', '[']))
            && self.adds(&id, "frustration", 0.058, 0.098)
        {
            *content = format!("{prompt}\nI already told you.").into();
        }
        if !is_result || !self.adds(&id, "interrupt", 0.0009, 0.0059) {
            return String::new();
        }
        let mut interrupt = line.clone();
        interrupt["uuid"] = format!("{id}-interrupt").into();
        interrupt["message"]["content"] = "[Request interrupted by user]".into();
        format!("{interrupt}\n")
    }

    fn response(&mut self, line: &mut Value) {
        let id = line["message"]["id"].clone();
        let now = (self.asked, std::mem::take(&mut self.is_after_prompt));
        let (asked, is_to_prompt) = *self.responses.entry(id.to_string()).or_insert(now);
        if let (Fault::Slower, Some(asked), Some(at)) = (self.fault, asked, time(line)) {
            line["timestamp"] = (at + (at - asked) / 2)
                .to_rfc3339_opts(SecondsFormat::Millis, true)
                .into();
        }
        let is_thoughtless = self.is_thoughtless(&id);
        let depth = if is_thoughtless { 0.0 } else { self.depth() };
        let usage = &mut line["message"]["usage"];
        scale(
            usage.pointer_mut("/output_tokens_details/thinking_tokens"),
            depth,
        );
        if self.fault == Fault::NoCaching && usage.is_object() {
            let inputs = [
                "input_tokens",
                "cache_creation_input_tokens",
                "cache_read_input_tokens",
            ];
            let input: u64 = inputs.iter().filter_map(|key| usage[key].as_u64()).sum();
            *usage = json!({"input_tokens": input, "output_tokens": usage["output_tokens"]});
        }
        if usage["cache_creation"].is_object() {
            let is_miss =
                self.fault == Fault::CacheMisses && is_to_prompt && self.chance(&id, "miss", 0.1);
            recache(usage, is_miss, self.fault == Fault::ShortCache);
        }
        if let Some(blocks) = line["message"]["content"].as_array_mut() {
            blocks.retain(|block| {
                !is_thoughtless
                    || !block["type"]
                        .as_str()
                        .is_some_and(|kind| kind.ends_with("thinking"))
            });
            let said: Vec<_> = blocks
                .iter_mut()
                .filter_map(|block| self.block(block, depth))
                .collect();
            blocks.extend(said);
        }
    }

    /// Returns any text that is said with it.
    fn block(&self, block: &mut Value, depth: f64) -> Option<Value> {
        if let Some(signature) = block["signature"]
            .as_str()
            .filter(|signature| !is_narration(signature))
        {
            block["signature"] = signature
                .chars()
                .take((signature.len() as f64 * depth) as usize)
                .collect::<String>()
                .into();
        }
        let id = block.get("id")?.clone();
        if block["name"] == "Read" && !self.chance(&id, "read", self.factor(6.6, 2.0)) {
            (block["name"], block["input"]) = ("Bash".into(), json!({"command": "true"}));
        } else if block["name"] == "Edit" && self.adds(&id, "write", 0.049, 0.1) {
            block["name"] = "Write".into();
        }
        self.adds(&id, "loop", 0.0082, 0.021)
            .then(|| json!({"type": "text", "text": "Oh wait."}))
    }
}

fn recache(usage: &mut Value, is_miss: bool, is_short: bool) {
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    let was_long = count(&usage["cache_creation"]["ephemeral_1h_input_tokens"]) > 0;
    let (written, read) = (
        count(&usage["cache_creation_input_tokens"]),
        count(&usage["cache_read_input_tokens"]),
    );
    if is_miss || is_short {
        let (written, read) = if is_miss {
            (written + read, 0)
        } else {
            (written, read)
        };
        let long = if was_long && !is_short { written } else { 0 };
        (
            usage["cache_creation_input_tokens"],
            usage["cache_read_input_tokens"],
        ) = (written.into(), read.into());
        usage["cache_creation"] =
            json!({"ephemeral_5m_input_tokens": written - long, "ephemeral_1h_input_tokens": long});
    }
}
