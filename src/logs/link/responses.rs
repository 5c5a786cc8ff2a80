//! Merges the lines of each response into one row.

use std::collections::HashMap;

use super::cache;
use super::ledger::{Ledger, Locus};
use super::rows::{HitRow, ResponseRow};
use super::session::Serving;
use super::thread::Occasion;
use crate::base::keys::{KeyMap, KeySet, combine, key};
use crate::logs::records::{Block, Fallback, ResponseLine, Tier, Tokens};
use crate::logs::text::habits::{Among, Shown};
use crate::logs::text::phrases::{List, PhraseMatch};
use crate::logs::text::pushback::ReplyEnding;

/// What is known of a row until the lines after it settle its columns.
#[derive(Default)]
struct Draft {
    /// Something followed it within its turn, so it did not end that.
    is_followed: bool,
    /// The service marked it as a fallback's first response.
    opens_fallback: bool,
    /// `None` for a subagent's, since most of those answer in a set form.
    shown: Option<Shown>,
    calls: u32,
}

#[derive(Default)]
pub struct Responses {
    pub rows: Vec<ResponseRow>,
    /// By message id with its request id, or with its input usage where there is none.
    exact: KeyMap<usize>,
    /// The latest row of each message id, for a response with the request id on some lines only.
    by_message: KeyMap<usize>,
    blocks: KeySet,
    drafts: Vec<Draft>,
    requests: Vec<Occasion>,
    /// The first and the last request of each row that took several.
    passes: HashMap<usize, [Tokens; 2]>,
    /// Stop phrases with their rows. They count only if the row turns out to end its turn.
    possible_stops: Vec<(usize, HitRow)>,
}

impl Responses {
    /// Takes all of a line but its blocks. Returns its row, and whether that is new.
    pub fn add(
        &mut self,
        ledger: &mut Ledger,
        line: &ResponseLine,
        serving: &Serving,
        place: Locus,
    ) -> (usize, bool) {
        let (row, is_new) = self.response_row(ledger, line.message_key, line, serving, place);
        if is_new {
            self.begin(ledger, row, line, serving, place);
        }
        if line.is_fallback && !std::mem::replace(&mut self.drafts[row].opens_fallback, true) {
            let (model, is_local) = (line.bare_model.clone(), false);
            self.fall_back(ledger, Fallback { model, is_local }, place);
        }
        let response = &mut self.rows[row];
        response.absorb(line.tokens, line.has_stop_reason, place);
        response.note(line);
        if let Some((&first, &last)) = line.passes.first().zip(line.passes.last()) {
            self.passes.insert(row, [first, last]);
        }
        let taken = self.requests[row]
            .sent
            .map(|sent| place.timestamp.0 - sent.0);
        response.duration_ms = response.duration_ms.max(taken);
        for (index, (model, tokens)) in (0..).zip(&line.advisors) {
            let message_key = combine(&[line.message_key, key("advisor"), index]);
            let serving = Serving {
                model: model.clone(),
                ..serving.clone()
            };
            let (row, _) = self.response_row(ledger, message_key, line, &serving, place);
            self.rows[row].is_advisor = true;
            self.rows[row].is_us_only = line.is_us_only;
            self.rows[row].absorb(*tokens, false, place);
        }
        (row, is_new)
    }

    pub fn fall_back(&mut self, ledger: &mut Ledger, fallback: Fallback, place: Locus) {
        let latest = ledger.sessions[place.session].latest_response;
        let latest = latest.filter(|_| !place.is_subagent);
        let is_marked = latest.is_some_and(|row| self.drafts[row].opens_fallback);
        if let Some(thread) = ledger.thread(place)
            && thread.fall_back(fallback, is_marked)
            && let Some(row) = latest
        {
            (self.rows[row].is_substituted, self.rows[row].last_line) = (true, place.line());
        }
    }

    fn first_and_last_pass(&self, row: usize) -> [Tokens; 2] {
        let only = || [self.rows[row].tokens(); 2];
        self.passes.get(&row).copied().unwrap_or_else(only)
    }

    pub fn last_pass(&self, row: usize) -> Tokens {
        self.first_and_last_pass(row)[1]
    }

    /// The row that this line belongs to, and whether it is new.
    fn response_row(
        &mut self,
        ledger: &mut Ledger,
        message_key: i64,
        line: &ResponseLine,
        serving: &Serving,
        place: Locus,
    ) -> (usize, bool) {
        let is_speaking = ledger.thread(place).is_some_and(|own| own.is_speaking());
        let session = &ledger.sessions[place.session];
        let tokens = line.tokens;
        let usage_key = combine(&[tokens.input, tokens.cache_write, tokens.cache_read]);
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
            // Others open with a guess at the usage. If a result came in between, this line is of
            // the same response only if that has a unique id and has had no real output count.
            let is_placeholder = line.has_unique_id && known.output_tokens <= 1;
            let was_guessed = line.request_key.is_none()
                && line.has_stop_reason
                && !known.is_output_final
                && (is_speaking || is_placeholder);
            (is_unmetered
                || was_guessed
                || known.request_key.is_some() != line.request_key.is_some())
            .then_some(row)
        };
        if let Some(row) = self.exact.get(&exact).copied().or_else(half_named) {
            self.exact.insert(exact, row);
            let known = &mut self.rows[row];
            known.request_key = known.request_key.or(line.request_key);
            let is_first_truth = line.has_stop_reason && !known.is_output_final;
            if known.usage_key == combine(&[0; 3]) || (is_first_truth && line.tokens.context() > 0)
            {
                known.usage_key = usage_key;
            }
            return (row, false);
        }
        let row = self.rows.len();
        let context_key =
            ledger.context_key(place.session, session.turn, serving, place.is_subagent);
        self.rows.push(ResponseRow {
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
            ..ResponseRow::default()
        });
        self.exact.insert(exact, row);
        self.by_message.insert(message, row);
        self.drafts.push(Draft::default());
        self.requests.push(Occasion::default());
        (row, true)
    }

    /// A new response follows the last one of its thread.
    fn begin(
        &mut self,
        ledger: &mut Ledger,
        row: usize,
        line: &ResponseLine,
        serving: &Serving,
        place: Locus,
    ) {
        let response = &mut self.rows[row];
        if let Some(thread) = ledger.thread(place) {
            self.requests[row] = thread.begin_response(row, line);
            response.is_traced = true;
            response.is_to_prompt = self.requests[row].is_to_prompt;
            response.opens_turn = self.requests[row].opens_turn;
        }
        if place.is_subagent {
            return;
        }
        let session = &mut ledger.sessions[place.session];
        response.is_substituted = self.requests[row].is_substituted;
        response.output_style_tag = session.output_style_tag;
        self.drafts[row].shown = Some(Shown::default());
        response.is_session_start = !session.has_answered && !session.is_continuation;
        session.was_stopped = false;
        session.last_reply = ReplyEnding::Plain;
        session.serving = serving.clone();
        session.was_just_stopped = false;
        session.has_answered = true;
        if let Some(previous) = session.latest_response.replace(row) {
            self.drafts[previous].is_followed = true;
            self.rows[previous].last_line = place.line();
        }
    }

    pub fn add_block(&mut self, ledger: &mut Ledger, row: usize, block: &Block, place: Locus) {
        let mut is_new = |key| self.blocks.insert(combine(&[row as i64, key]));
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
            Block::Text {
                key,
                words,
                shown,
                ending,
                ref matches,
                ..
            } if is_new(key) => {
                if let Some(own) = &mut self.drafts[row].shown {
                    own.add(shown);
                    ledger.sessions[place.session].last_reply = ending;
                    self.rows[row].reply_words = self.rows[row].reply_words.saturating_add(words);
                }
                matches
                    .iter()
                    .for_each(|found| self.add_match(ledger, row, found, key, place));
            }
            Block::ToolUse(_) | Block::Poll => {
                let draft = &mut self.drafts[row];
                (draft.is_followed, self.rows[row].makes_call) = (true, true);
                if let Block::ToolUse(call) = block
                    && is_new(call.key)
                {
                    draft.calls += 1;
                    let is_first = |own: &&mut Shown| own.occasions & Among::Command.bits() == 0;
                    if let Some(own) = draft.shown.as_mut().filter(is_first) {
                        own.add(call.shown);
                    }
                }
            }
            _ => {}
        }
    }

    fn add_match(
        &mut self,
        ledger: &mut Ledger,
        row: usize,
        found: &PhraseMatch,
        text_key: i64,
        place: Locus,
    ) {
        let response = &mut self.rows[row];
        let (owner, context) = (response.message_key, response.context_key);
        let hit = ledger.hit(found, owner, text_key, context, place);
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
        ledger.rows.phrase_hits.push(hit);
    }

    /// Settles what depends on the lines after a response.
    pub fn finish(&mut self, ledger: &mut Ledger) {
        let passes = Vec::from_iter((0..self.rows.len()).map(|row| self.first_and_last_pass(row)));
        let rules = ledger.conventions.cache;
        cache::mark_misses(&mut self.rows, &self.requests, &passes, rules);
        for (response, draft) in self.rows.iter_mut().zip(&self.drafts) {
            if draft.is_followed {
                response.reply_words = 0;
            }
            let has_thought = response.thinking_blocks > 0 || response.thinking_tokens > Some(0);
            let settled = |own: Shown| own.settled(has_thought, draft.calls, !draft.is_followed);
            let shown = draft.shown.map(settled).unwrap_or_default();
            (response.habits, response.habit_occasions) = (shown.habits, shown.occasions);
        }
        for (row, hit) in std::mem::take(&mut self.possible_stops) {
            let response = &mut self.rows[row];
            if !self.drafts[row].is_followed && !response.is_premature_stop {
                response.is_premature_stop = true;
                ledger.rows.phrase_hits.push(hit);
            }
        }
    }
}

impl ResponseRow {
    fn tokens(&self) -> Tokens {
        Tokens {
            input: self.input_tokens,
            output: self.output_tokens,
            cache_write: self.cache_write_tokens,
            cache_write_1h: self.cache_write_1h_tokens,
            cache_read: self.cache_read_tokens,
        }
    }

    /// What any one of its lines may say of the whole.
    fn note(&mut self, line: &ResponseLine) {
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
        self.is_substituted |= line.is_fallback || line.is_rerouted;
        self.context_window = self.context_window.or(line.context_window);
        self.has_cache_lifetimes |= line.has_cache_lifetimes;
        self.thinking_tokens = self.thinking_tokens.max(line.thinking_tokens);
        if line.logged_cost_usd > self.logged_cost_usd {
            self.logged_cost_usd = line.logged_cost_usd;
        }
        for (own, logged) in [
            (&mut self.cache_miss_reason, &line.cache_miss_reason),
            (&mut self.requested_model, &line.requested_model),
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
    fn absorb(&mut self, tokens: Tokens, is_finished: bool, place: Locus) {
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
