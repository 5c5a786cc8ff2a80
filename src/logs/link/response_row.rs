//! One API response, however many lines it took.

use super::ledger::Place;
use crate::base::columns::{Name, Timestamp, input_row};
use crate::logs::records::{ResponseLine, Tier, Tokens};

input_row! {
    #[derive(Default)]
    pub struct Response {
        row_key: i64,
        last_line: i64,
        source_key: i64,
        context_key: i64,
        timestamp: Timestamp,
        message_key: i64,
        request_key: Option<i64>,
        /// Tells apart the responses of a gateway that gives them all one id.
        usage_key: i64,
        /// Tells apart those whose input is the same too: how it began, and what it answered.
        answer_key: Option<i64>,
        is_advisor: bool,
        is_fast: bool,
        is_us_only: bool,
        /// False if no line had a `stop_reason`, so the output count may be a placeholder.
        is_output_final: bool,
        input_tokens: i64,
        output_tokens: i64,
        cache_write_tokens: i64,
        cache_write_1h_tokens: i64,
        cache_read_tokens: i64,
        logged_cost_usd: Option<f64>,
        thinking_blocks: i32,
        hidden_thinking_blocks: i32,
        signed_thinking_blocks: i32,
        signature_chars: i64,
        thinking_tokens: Option<i64>,
        /// Of all the lists together.
        phrases_found: i32,
        reasoning_loops: i32,
        admitted_errors: i32,
        shortcut_words: i32,
        is_premature_stop: bool,
        /// False where a subagent's lines are mixed with others, so that their order says nothing.
        is_traced: bool,
        /// It answers a prompt, and not the results of its own calls.
        is_to_prompt: bool,
        makes_call: bool,
        is_session_start: bool,
        is_substituted: bool,
        is_cut_off: bool,
        has_cache_lifetimes: bool,
        /// The cache should have held the request before it.
        is_warm: bool,
        is_cache_miss: bool,
        /// The pause before it was longer than the cache lasts.
        is_cache_expired: bool,
        /// What it could have read from the cache and did not, warm or not.
        missed_tokens: i64,
        cache_miss_reason: Option<Name>,
        /// From the line before it to its last.
        duration_ms: Option<i64>,
        /// 0 unless it ended a turn.
        reply_words: i32,
        skill: Option<Name>,
        subagent: Option<Name>,
        /// Of the tools, servers and skills that were listed before a session's start, if that is logged.
        listed_chars: Option<i64>,
        listed_kinds: i32,
        /// Empty for the standard one.
        service_tier: Option<Name>,
        /// These two are empty unless it took several requests, each of which read the context.
        passes: Option<i32>,
        first_pass_tokens: Option<i64>,
    }
}

impl Response {
    pub fn tokens(&self) -> Tokens {
        Tokens {
            input: self.input_tokens,
            output: self.output_tokens,
            cache_write: self.cache_write_tokens,
            cache_write_1h: self.cache_write_1h_tokens,
            cache_read: self.cache_read_tokens,
        }
    }

    /// What any one of its lines may say of the whole.
    pub fn note(&mut self, line: &ResponseLine) {
        self.is_us_only |= line.is_us_only;
        if line.tier != Tier::Standard {
            self.is_fast = line.tier != Tier::Flex;
            self.service_tier = Some(line.tier.name().into());
        }
        if let Some(first) = line.passes.first() {
            self.passes = Some(line.passes.len() as i32);
            self.first_pass_tokens = Some(first.context());
        }
        self.is_output_final |= line.has_stop_reason;
        self.is_cut_off |= line.is_cut_off;
        self.is_substituted |= line.is_fallback;
        self.has_cache_lifetimes |= line.has_cache_lifetimes;
        self.thinking_tokens = self.thinking_tokens.max(line.thinking_tokens);
        if line.logged_cost_usd > self.logged_cost_usd {
            self.logged_cost_usd = line.logged_cost_usd;
        }
        for (own, logged) in [
            (&mut self.cache_miss_reason, &line.cache_miss_reason),
            (&mut self.skill, &line.skill),
            (&mut self.subagent, &line.subagent),
        ] {
            if own.is_none() {
                own.clone_from(logged);
            }
        }
    }

    /// Every line repeats the usage so far, and the last one is not always the largest.
    /// A gateway may open with a guess at the input, so a finished line outranks the others there.
    pub fn absorb(&mut self, tokens: Tokens, is_finished: bool, place: Place) {
        self.last_line = self.last_line.max(place.line());
        self.timestamp = self.timestamp.min(place.timestamp);
        self.output_tokens = self.output_tokens.max(tokens.output);
        let is_known = self.is_output_final && self.tokens().context() > 0;
        if is_known && !is_finished {
            return;
        }
        let replaces = is_finished && !is_known && tokens.context() > 0;
        for (own, logged) in [
            (&mut self.input_tokens, tokens.input),
            (&mut self.cache_write_tokens, tokens.cache_write),
            (&mut self.cache_write_1h_tokens, tokens.cache_write_1h),
            (&mut self.cache_read_tokens, tokens.cache_read),
        ] {
            *own = if replaces { logged } else { logged.max(*own) };
        }
    }
}
