//! Merges the lines of each response into one row.

use super::session::Setting;
use super::{Linker, Place};
use crate::logs::assistant::{Block, ResponseLine};
use crate::logs::record::Envelope;
use crate::logs::rows::{KeyMap, PhraseHit, Response, combine, key};
use crate::pricing::Tokens;
use crate::text::phrases::{List, Match};

#[derive(Default)]
pub(super) struct Index {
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

impl Linker {
    pub(super) fn add_response(&mut self, line: ResponseLine, envelope: &Envelope, place: Place) {
        let setting = Setting {
            model: line.model.clone(),
            effort: line.effort.clone(),
            cli_version: envelope.cli_version.clone(),
            is_from_sdk: envelope.is_from_sdk,
        };
        let (row, is_new) = self.response_row(line.message_key, &line, &setting, place);
        if is_new && !place.is_subagent {
            self.take_the_floor(row, &setting, place);
        }
        let response = &mut self.rows.responses[row];
        response.absorb(line.tokens, place);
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
            let (row, _) = self.response_row(message_key, &line, &setting, place);
            self.rows.responses[row].is_advisor = true;
            self.rows.responses[row].absorb(*tokens, place);
        }
        for block in line.blocks {
            self.add_block(row, block, place);
        }
    }

    /// The row that this line belongs to, and whether it is new.
    fn response_row(
        &mut self,
        message_key: i64,
        line: &ResponseLine,
        setting: &Setting,
        place: Place,
    ) -> (usize, bool) {
        let session = &self.sessions[place.session];
        let usage_key = combine(&[
            line.tokens.input,
            line.tokens.cache_write,
            line.tokens.cache_read,
        ]);
        let call_key = line.request_key.unwrap_or(usage_key);
        let message = combine(&[message_key, session.key, place.is_subagent.into()]);
        let exact = combine(&[message, call_key]);
        let half_named = || {
            let row = *self.responses.by_message.get(&message)?;
            let known = &self.rows.responses[row];
            // Some gateways report no usage until a response's last line.
            let is_unmetered = line.request_key.is_none()
                && [known.usage_key, usage_key].contains(&combine(&[0; 3]));
            (is_unmetered || known.request_key.is_some() != line.request_key.is_some())
                .then_some(row)
        };
        if let Some(row) = self
            .responses
            .exact
            .get(&exact)
            .copied()
            .or_else(half_named)
        {
            self.responses.exact.insert(exact, row);
            let known = &mut self.rows.responses[row];
            known.request_key = known.request_key.or(line.request_key);
            if known.usage_key == combine(&[0; 3]) {
                known.usage_key = usage_key;
            }
            return (row, false);
        }
        let row = self.rows.responses.len();
        let context_key = self.context_key(place.session, session.turn, setting, place.is_subagent);
        self.rows.responses.push(Response {
            row_key: self.row_key(combine(&[message_key, call_key]), place),
            context_key,
            timestamp: place.timestamp,
            message_key,
            request_key: line.request_key,
            usage_key,
            ..Response::default()
        });
        self.responses.exact.insert(exact, row);
        self.responses.by_message.insert(message, row);
        self.responses.followed.push(false);
        (row, true)
    }

    /// A new response on the main thread answers the waiting prompts, and follows the last response.
    fn take_the_floor(&mut self, row: usize, setting: &Setting, place: Place) {
        let session = &mut self.sessions[place.session];
        session.setting = setting.clone();
        session.was_just_stopped = false;
        if let Some(previous) = session.latest_response.replace(row) {
            self.responses.followed[previous] = true;
            self.rows.responses[previous].last_line = place.line();
        }
        for prompt in std::mem::take(&mut session.unanswered) {
            let context_key = self.context_key(place.session, prompt.turn, setting, false);
            self.rows.prompts[prompt.row].context_key = context_key;
            self.rows.prompts[prompt.row].last_line = place.line();
            for hit in &mut self.rows.phrase_hits[prompt.hits] {
                hit.context_key = context_key;
                hit.row_key = combine(&[hit.row_key, context_key]);
            }
        }
    }

    fn add_block(&mut self, row: usize, block: Block, place: Place) {
        let mut is_new = |key| {
            self.responses
                .blocks
                .insert(combine(&[row as i64, key]), ())
                .is_none()
        };
        match block {
            Block::Thinking {
                key,
                is_hidden,
                signature_chars,
            } if is_new(key) => {
                let response = &mut self.rows.responses[row];
                response.thinking_blocks += 1;
                response.hidden_thinking_blocks += i32::from(is_hidden);
                response.signed_thinking_blocks += i32::from(signature_chars > 0);
                response.signature_chars += signature_chars;
            }
            Block::Text { key, matches } if !matches.is_empty() && is_new(key) => {
                matches
                    .iter()
                    .for_each(|found| self.add_match(row, found, key, place));
            }
            Block::ToolUse(call) => {
                self.responses.followed[row] = true;
                self.add_call(call, self.rows.responses[row].context_key, place);
            }
            _ => {}
        }
    }

    fn add_match(&mut self, row: usize, found: &Match, text_key: i64, place: Place) {
        let response = &self.rows.responses[row];
        let hit = self.hit(
            found,
            response.message_key,
            text_key,
            response.context_key,
            place,
        );
        let response = &mut self.rows.responses[row];
        match found.list {
            List::ReasoningLoops => response.reasoning_loops += 1,
            List::AdmittedErrors => response.admitted_errors += 1,
            List::ShortcutWords => response.shortcut_words += 1,
            List::PrematureStops if !place.is_subagent => {
                return self.responses.possible_stops.push((row, hit));
            }
            _ => return,
        }
        self.rows.phrase_hits.push(hit);
    }

    pub(super) fn keep_stops_that_ended_a_turn(&mut self) {
        for (row, hit) in std::mem::take(&mut self.responses.possible_stops) {
            let response = &mut self.rows.responses[row];
            if !self.responses.followed[row] && !response.is_premature_stop {
                response.is_premature_stop = true;
                self.rows.phrase_hits.push(hit);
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
