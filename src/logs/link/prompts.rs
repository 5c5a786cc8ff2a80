//! Starts a turn at each prompt.

use super::session::{Turn, Unanswered};
use super::{Linker, Place};
use crate::logs::record::TypedPrompt;
use crate::logs::rows::Prompt;
use crate::text::phrases::List;
use crate::text::prompt::Task;

impl Linker {
    pub(super) fn add_prompt(&mut self, prompt: &TypedPrompt, place: Place) {
        let session = &mut self.sessions[place.session];
        let task = if prompt.is_plan_mode {
            Some(Task::Review)
        } else {
            prompt.reading.task
        };
        let turn = Turn {
            task: task.unwrap_or(session.turn.task),
            is_english: prompt.reading.is_english.unwrap_or(session.turn.is_english),
            is_automated: Some(false),
        };
        let row = self.rows.prompts.len();
        session.start_turn(turn);
        session.latest_prompt = Some(row);
        // Until a response says which model took it up, it goes with the one that last answered.
        let context_key = self.current_context(place);
        self.rows.prompts.push(Prompt {
            row_key: self.row_key(prompt.key, place),
            last_line: place.line(),
            context_key,
            timestamp: place.timestamp,
            prompt_key: prompt.key,
            words: 0,
            is_frustrated: false,
        });
        let first_hit = self.rows.phrase_hits.len();
        self.add_to_latest_prompt(prompt, place);
        let hits = first_hit..self.rows.phrase_hits.len();
        self.sessions[place.session]
            .unanswered
            .push(Unanswered { row, hits, turn });
    }

    pub(super) fn add_to_latest_prompt(&mut self, said: &TypedPrompt, place: Place) {
        let Some(row) = self.sessions[place.session].latest_prompt else {
            return;
        };
        let prompt = &mut self.rows.prompts[row];
        prompt.last_line = place.line();
        prompt.words = prompt.words.saturating_add(said.reading.words);
        prompt.is_frustrated |= said
            .matches
            .iter()
            .any(|found| found.list == List::Frustration);
        let (prompt_key, context_key) = (prompt.prompt_key, prompt.context_key);
        for found in &said.matches {
            let hit = self.hit(found, prompt_key, said.text_key, context_key, place);
            self.rows.phrase_hits.push(hit);
        }
    }
}
