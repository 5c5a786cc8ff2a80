//! Merges the lines of each response into one row.

use super::ledger::{Ledger, PhraseHit, Place};
use super::session::Setting;
use crate::columns::{Timestamp, input_row};
use crate::keys::{KeyMap, combine, key};
use crate::records::{Block, ResponseLine, Tokens};
use crate::text::phrases::{List, Match};

input_row! {
    #[derive(Default)]
    pub(crate) struct Response {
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
    }
}

#[derive(Default)]
pub(super) struct Responses {
    pub rows: Vec<Response>,
    /// By message id with its request id, or with its input usage where there is none.
    exact: KeyMap<usize>,
    /// The latest row of each message id, for a response with the request id on some lines only.
    by_message: KeyMap<usize>,
    blocks: KeyMap<()>,
    /// Rows that something followed within their turn, so they did not end it.
    followed: Vec<bool>,
    /// Stop phrases with their rows. They count only if the row turns out to end its turn.
    possible_stops: Vec<(usize, PhraseHit)>,
}

impl Responses {
    /// Takes all of a line but its blocks. Returns its row, and whether that is new.
    pub(super) fn add(
        &mut self,
        ledger: &mut Ledger,
        line: &ResponseLine,
        setting: &Setting,
        place: Place,
    ) -> (usize, bool) {
        let (row, is_new) = self.response_row(ledger, line.message_key, line, setting, place);
        if is_new && !place.is_subagent {
            self.take_the_floor(ledger, row, setting, place);
        }
        let response = &mut self.rows[row];
        response.absorb(line.tokens, place);
        response.is_us_only |= line.is_us_only;
        response.is_fast |= line.is_fast;
        response.is_output_final |= line.has_stop_reason;
        response.thinking_tokens = response.thinking_tokens.max(line.thinking_tokens);
        if line.logged_cost_usd > response.logged_cost_usd {
            response.logged_cost_usd = line.logged_cost_usd;
        }
        for (index, (model, tokens)) in (0..).zip(&line.advisors) {
            let message_key = combine(&[line.message_key, key("advisor"), index]);
            let setting = Setting {
                model: model.clone(),
                ..setting.clone()
            };
            let (row, _) = self.response_row(ledger, message_key, line, &setting, place);
            self.rows[row].is_advisor = true;
            self.rows[row].is_us_only = line.is_us_only;
            self.rows[row].absorb(*tokens, place);
        }
        (row, is_new)
    }

    /// The row that this line belongs to, and whether it is new.
    fn response_row(
        &mut self,
        ledger: &mut Ledger,
        message_key: i64,
        line: &ResponseLine,
        setting: &Setting,
        place: Place,
    ) -> (usize, bool) {
        let session = &ledger.sessions[place.session];
        let usage_key = combine(&[
            line.tokens.input,
            line.tokens.cache_write,
            line.tokens.cache_read,
        ]);
        let call_key = line.request_key.unwrap_or(usage_key);
        let message = combine(&[message_key, session.key, place.is_subagent.into()]);
        // An id that every response may share says nothing across turns.
        let turn = if line.has_unique_id || line.request_key.is_some() {
            0
        } else {
            session.prompt_key
        };
        let exact = combine(&[message, call_key, turn]);
        let half_named = || {
            let row = *self.by_message.get(&message)?;
            let known = &self.rows[row];
            // Some gateways report no usage until a response's last line.
            let is_unmetered = line.request_key.is_none()
                && [known.usage_key, usage_key].contains(&combine(&[0; 3]));
            (is_unmetered || known.request_key.is_some() != line.request_key.is_some())
                .then_some(row)
        };
        if let Some(row) = self.exact.get(&exact).copied().or_else(half_named) {
            self.exact.insert(exact, row);
            let known = &mut self.rows[row];
            known.request_key = known.request_key.or(line.request_key);
            if known.usage_key == combine(&[0; 3]) {
                known.usage_key = usage_key;
            }
            return (row, false);
        }
        let row = self.rows.len();
        let context_key =
            ledger.context_key(place.session, session.turn, setting, place.is_subagent);
        self.rows.push(Response {
            row_key: ledger.row_key(combine(&[message_key, call_key]), place),
            context_key,
            timestamp: place.timestamp,
            message_key,
            source_key: ledger.source_key,
            request_key: line.request_key,
            usage_key,
            answer_key: line
                .request_key
                .is_none()
                .then(|| combine(&[turn, line.blocks.first().map_or(0, Block::key)])),
            ..Response::default()
        });
        self.exact.insert(exact, row);
        self.by_message.insert(message, row);
        self.followed.push(false);
        (row, true)
    }

    /// A new response on the main thread follows the last one.
    fn take_the_floor(&mut self, ledger: &mut Ledger, row: usize, setting: &Setting, place: Place) {
        let session = &mut ledger.sessions[place.session];
        session.setting = setting.clone();
        session.was_just_stopped = false;
        session.has_answered = true;
        if let Some(previous) = session.latest_response.replace(row) {
            self.followed[previous] = true;
            self.rows[previous].last_line = place.line();
        }
    }

    pub(super) fn add_block(
        &mut self,
        ledger: &mut Ledger,
        row: usize,
        block: &Block,
        place: Place,
    ) {
        let mut is_new = |key| {
            self.blocks
                .insert(combine(&[row as i64, key]), ())
                .is_none()
        };
        match *block {
            Block::Thinking {
                key,
                is_hidden,
                signature_chars,
            } if is_new(key) => {
                let response = &mut self.rows[row];
                response.thinking_blocks += 1;
                response.hidden_thinking_blocks += i32::from(is_hidden);
                response.signed_thinking_blocks += i32::from(signature_chars > 0);
                response.signature_chars += signature_chars;
            }
            Block::Text { key, ref matches } if !matches.is_empty() && is_new(key) => {
                matches
                    .iter()
                    .for_each(|found| self.add_match(ledger, row, found, key, place));
            }
            Block::ToolUse(_) => self.followed[row] = true,
            _ => {}
        }
    }

    fn add_match(
        &mut self,
        ledger: &mut Ledger,
        row: usize,
        found: &Match,
        text_key: i64,
        place: Place,
    ) {
        let response = &self.rows[row];
        let hit = ledger.hit(
            found,
            response.message_key,
            text_key,
            response.context_key,
            place,
        );
        let response = &mut self.rows[row];
        match found.list {
            List::ReasoningLoops => response.reasoning_loops += 1,
            List::AdmittedErrors => response.admitted_errors += 1,
            List::ShortcutWords => response.shortcut_words += 1,
            List::PrematureStops if !place.is_subagent => {
                return self.possible_stops.push((row, hit));
            }
            _ => return,
        }
        response.phrases_found += 1;
        ledger.phrase_hits.push(hit);
    }

    pub(super) fn keep_stops_that_ended_a_turn(&mut self, ledger: &mut Ledger) {
        for (row, hit) in std::mem::take(&mut self.possible_stops) {
            let response = &mut self.rows[row];
            if !self.followed[row] && !response.is_premature_stop {
                response.is_premature_stop = true;
                ledger.phrase_hits.push(hit);
            }
        }
    }
}

impl Response {
    /// Every line repeats the usage so far, and the last one is not always the largest.
    fn absorb(&mut self, tokens: Tokens, place: Place) {
        self.last_line = self.last_line.max(place.line());
        self.timestamp = self.timestamp.min(place.timestamp);
        self.input_tokens = self.input_tokens.max(tokens.input);
        self.output_tokens = self.output_tokens.max(tokens.output);
        self.cache_write_tokens = self.cache_write_tokens.max(tokens.cache_write);
        self.cache_write_1h_tokens = self.cache_write_1h_tokens.max(tokens.cache_write_1h);
        self.cache_read_tokens = self.cache_read_tokens.max(tokens.cache_read);
    }
}
