//! Writes log lines in the shape, key order and sizes that Claude Code does.

use chrono::{NaiveDateTime, TimeDelta};
use rand::{Rng, RngExt};

use super::filler::{self, skewed};
use super::scenario::Conditions;
use super::totals::Totals;

/// Mean bytes for each tool call. They give the mix of real logs: `toolUseResult` is 36% of all
/// bytes, progress lines are 20%, and the median line is about 1.1 KB.
const RESULT_BYTES: f64 = 1500.0;
const UI_RESULT_BYTES: f64 = 4100.0;
const PROGRESS_BYTES: f64 = 1400.0;
const PROGRESS_LINES: f64 = 1.2;

/// One file being written.
pub struct Transcript<'a> {
    conditions: &'a Conditions,
    pub session_id: String,
    is_subagent: bool,
    is_padded: bool,
    pub clock: NaiveDateTime,
    parent: String,
    pub context_tokens: u64,
    pub is_cache_lost: bool,
    pub text: String,
    pub totals: Totals,
}

pub fn uuid(random: &mut impl Rng) -> String {
    let hex = format!("{:032x}", random.random::<u128>());
    let groups = [0..8, 8..12, 12..16, 16..20, 20..32];
    groups.map(|digits| &hex[digits]).join("-")
}

pub fn text_block(text: &str) -> String {
    format!(r#"{{"type":"text","text":"{text}"}}"#)
}

impl<'a> Transcript<'a> {
    pub fn new(
        conditions: &'a Conditions,
        session_id: String,
        clock: NaiveDateTime,
        is_padded: bool,
    ) -> Self {
        Self {
            conditions,
            session_id,
            is_subagent: false,
            is_padded,
            clock,
            parent: "null".into(),
            context_tokens: conditions.start_tokens,
            is_cache_lost: false,
            text: String::new(),
            totals: Totals::default(),
        }
    }

    pub fn subagent(&self) -> Self {
        let id = self.session_id.clone();
        Self {
            is_subagent: true,
            ..Self::new(self.conditions, id, self.clock, self.is_padded)
        }
    }

    /// A size in padded logs, and next to nothing otherwise. It draws the same numbers either way.
    pub fn bulk(&self, mean: f64, random: &mut impl Rng) -> usize {
        let bytes = skewed(mean, 1.3, random);
        if self.is_padded { bytes } else { bytes.min(12) }
    }

    fn line(&mut self, body: &str, after: &str, random: &mut impl Rng) -> String {
        self.clock += TimeDelta::milliseconds(random.random_range(300..6000));
        let id = uuid(random);
        let line = format!(
            concat!(
                r#"{{"parentUuid":{},"isSidechain":{},{},"uuid":"{}","timestamp":"{:?}Z"{},"userType":"external","#,
                r#""entrypoint":"cli","cwd":"{}","sessionId":"{}","version":"{}","gitBranch":"main"}}"#,
                "\n"
            ),
            self.parent,
            self.is_subagent,
            body,
            id,
            self.clock,
            after,
            self.conditions.cwd,
            self.session_id,
            self.conditions.cli_version,
        );
        self.parent = format!("\"{id}\"");
        line
    }

    /// `content` is JSON.
    pub fn user(&mut self, content: &str, after: &str, random: &mut impl Rng) {
        let body = format!(r#""type":"user","message":{{"role":"user","content":{content}}}"#);
        let line = self.line(&body, after, random);
        self.text += &line;
    }

    pub fn attachment(&mut self, json: &str, random: &mut impl Rng) {
        let body = format!(r#""attachment":{json},"type":"attachment""#);
        let line = self.line(&body, "", random);
        self.text += &line;
    }

    pub fn thinking_block(&self, chars: usize) -> String {
        let shown = if self.conditions.is_thinking_hidden {
            0
        } else if self.is_padded {
            chars / 2 + 1
        } else {
            12
        };
        format!(
            r#"{{"type":"thinking","thinking":"{}","signature":"{}"}}"#,
            filler::prose(shown),
            filler::signature(chars.max(1))
        )
    }

    /// One line for each block, each repeating the usage.
    pub fn response(&mut self, blocks: &[String], stop_reason: &str, random: &mut impl Rng) {
        let (id, [growth, longest]) = (random.random::<u128>() >> 32, self.conditions.growth);
        let input = random.random_range(1..40);
        let (written, read) = (skewed(growth, 1.0, random) as u64, self.context_tokens);
        let whole_output = 20 + skewed(300.0, 1.0, random) as u64;
        let output = if self.conditions.are_counts_final {
            whole_output
        } else {
            9
        };
        self.context_tokens = if read as f64 > longest {
            20_000
        } else {
            read + written
        };
        let (input, written, read, request) = if self.conditions.is_gateway {
            (input + written + read, 0, 0, String::new())
        } else {
            let lost = read * u64::from(std::mem::take(&mut self.is_cache_lost));
            let request = format!(r#""requestId":"req_{id:024x}","#);
            (input, written + lost, read - lost, request)
        };
        self.totals.responses += 1;
        self.totals.input_tokens += input;
        self.totals.output_tokens += output;
        self.totals.cache_write_tokens += written;
        self.totals.cache_read_tokens += read;
        for (index, block) in blocks.iter().enumerate() {
            let is_final = index + 1 == blocks.len() && self.conditions.are_counts_final;
            let (stop_reason, output) = if is_final {
                (format!("\"{stop_reason}\""), output)
            } else {
                ("null".into(), 9)
            };
            let body = format!(
                concat!(
                    r#""message":{{"model":"{}","id":"msg_{:024x}","type":"message","role":"assistant","content":[{}],"#,
                    r#""stop_reason":{},"stop_sequence":null,"usage":{{"input_tokens":{},"cache_creation_input_tokens":{written},"#,
                    r#""cache_read_input_tokens":{},"cache_creation":{{"ephemeral_5m_input_tokens":0,"ephemeral_1h_input_tokens":{written}}},"#,
                    r#""output_tokens":{},"service_tier":"standard"}}}},{}"type":"assistant""#
                ),
                self.conditions.model,
                id,
                block,
                stop_reason,
                input,
                read,
                output,
                request,
                written = written,
            );
            let line = self.line(&body, "", random);
            self.text += &line;
        }
    }

    /// `error` is the text of a call that failed.
    pub fn result(&mut self, call_id: &str, error: Option<&str>, random: &mut impl Rng) {
        for _ in 0..skewed(PROGRESS_LINES, 0.8, random) {
            let output = filler::code(self.bulk(PROGRESS_BYTES, random));
            let body = format!(
                r#""type":"progress","data":{{"type":"bash_progress","fullOutput":"{output}","elapsedTimeSeconds":2}},"parentToolUseID":"{call_id}""#
            );
            let line = self.line(&body, "", random);
            if self.is_padded {
                self.text += &line;
            }
        }
        let content = error.unwrap_or(filler::code(self.bulk(RESULT_BYTES, random)));
        let block = format!(
            r#"[{{"tool_use_id":"{call_id}","type":"tool_result","content":"{content}","is_error":{}}}]"#,
            error.is_some()
        );
        let for_display = filler::code(self.bulk(UI_RESULT_BYTES, random));
        self.user(&block, &format!(r#","toolUseResult":{{"type":"text","file":{{"content":"{for_display}","numLines":40}}}}"#), random);
    }
}
