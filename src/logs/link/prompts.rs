//! Starts a turn at each prompt.

use super::ledger::{Ledger, Place};
use super::session::{Setting, Turn, Unanswered};
use crate::base::columns::{Timestamp, input_row};
use crate::base::keys::combine;
use crate::logs::records::TypedPrompt;
use crate::logs::text::phrases::List;
use crate::logs::text::prompt::Task;
use crate::logs::text::pushback::is_pushback;

input_row! {
    pub struct Prompt {
        row_key: i64,
        last_line: i64,
        source_key: i64,
        context_key: i64,
        timestamp: Timestamp,
        prompt_key: i64,
        words: i32,
        is_frustrated: bool,
        is_pushback: bool,
        /// Such a row is read only on request.
        is_automated: bool,
    }
}

#[derive(Default)]
pub struct Prompts {
    pub rows: Vec<Prompt>,
}

impl Prompts {
    pub fn add(&mut self, ledger: &mut Ledger, prompt: &TypedPrompt, place: Place) {
        let session = &mut ledger.sessions[place.session];
        let task = if prompt.is_plan_mode {
            Some(Task::Review)
        } else {
            prompt.reading.task
        };
        let is_automated = prompt.is_from_program && !session.is_driven_by_app;
        session.prompt_key = prompt.key;
        let turn = Turn {
            task: task.unwrap_or(session.turn.task),
            is_english: prompt.reading.is_english.unwrap_or(session.turn.is_english),
            is_automated: Some(is_automated),
        };
        let row = self.rows.len();
        session.start_turn(turn);
        session.latest_prompt = Some(row);
        // Until a response says which model took it up, it goes with the one that last answered.
        let context_key = ledger.current_context(place);
        self.rows.push(Prompt {
            row_key: ledger.row_key(prompt.key, place),
            last_line: place.line(),
            context_key,
            timestamp: place.timestamp,
            prompt_key: prompt.key,
            source_key: ledger.source_key,
            words: 0,
            is_frustrated: false,
            is_pushback: false,
            is_automated,
        });
        let first_hit = ledger.phrase_hits.len();
        self.add_to_latest(ledger, prompt, place);
        let hits = first_hit..ledger.phrase_hits.len();
        ledger.sessions[place.session]
            .unanswered
            .push(Unanswered { row, hits, turn });
    }

    pub fn add_to_latest(&mut self, ledger: &mut Ledger, said: &TypedPrompt, place: Place) {
        let session = &ledger.sessions[place.session];
        let Some(row) = session.latest_prompt else {
            return;
        };
        let prompt = &mut self.rows[row];
        prompt.last_line = place.line();
        prompt.words = prompt.words.saturating_add(said.reading.words);
        // With no work done yet, a complaint is about someone else's.
        prompt.is_pushback |= session.has_answered
            && is_pushback(
                said.reading.pushback_points,
                session.last_reply,
                session.was_stopped,
            );
        prompt.is_frustrated |= said
            .matches
            .iter()
            .any(|found| found.list == List::Frustration);
        let (prompt_key, context_key) = (prompt.prompt_key, prompt.context_key);
        for found in &said.matches {
            let hit = ledger.hit(found, prompt_key, said.text_key, context_key, place);
            ledger.phrase_hits.push(hit);
        }
    }

    /// The waiting prompts go with the model that has just answered.
    pub fn answer(&mut self, ledger: &mut Ledger, setting: &Setting, place: Place) {
        for prompt in std::mem::take(&mut ledger.sessions[place.session].unanswered) {
            let context_key = ledger.context_key(place.session, prompt.turn, setting, false);
            self.rows[prompt.row].context_key = context_key;
            self.rows[prompt.row].last_line = place.line();
            for hit in &mut ledger.phrase_hits[prompt.hits] {
                hit.context_key = context_key;
                hit.row_key = combine(&[hit.row_key, context_key]);
            }
        }
    }
}
