//! Starts a turn at each prompt.

use super::ledger::{Ledger, Locus};
use super::rows::PromptRow;
use super::session::{Intent, Serving, Unanswered};
use crate::base::keys::combine;
use crate::logs::records::TypedPrompt;
use crate::logs::text::phrases::List;
use crate::logs::text::prompt::Task;
use crate::logs::text::pushback::is_pushback;

pub fn add(ledger: &mut Ledger, prompt: &TypedPrompt, place: Locus) {
    let session = &mut ledger.sessions[place.session];
    let task = (prompt.is_plan_mode.then_some(Task::Review)).or(prompt.reading.task);
    let is_automated = prompt.is_from_program && !session.is_driven_by_app;
    session.prompt_key = prompt.key;
    let turn = Intent {
        task: task.unwrap_or(session.turn.task),
        is_english: prompt.reading.is_english.unwrap_or(session.turn.is_english),
        is_automated: Some(is_automated),
    };
    let row = ledger.rows.prompts.len();
    session.start_turn(turn);
    session.latest_prompt = Some(row);
    // Until a response says which model took it up, it goes with the one that last answered.
    let context_key = ledger.current_context(place);
    ledger.rows.prompts.push(PromptRow {
        row_key: ledger.row_key(prompt.key, place),
        last_line: place.line(),
        context_key,
        timestamp: place.timestamp,
        prompt_key: prompt.key,
        source_key: ledger.source_key,
        is_automated,
        ..PromptRow::default()
    });
    let first_hit = ledger.rows.phrase_hits.len();
    add_to_latest(ledger, prompt, place);
    let hits = first_hit..ledger.rows.phrase_hits.len();
    ledger.sessions[place.session]
        .unanswered
        .push(Unanswered { row, hits, turn });
}

pub fn add_to_latest(ledger: &mut Ledger, said: &TypedPrompt, place: Locus) {
    let session = &ledger.sessions[place.session];
    let Some(row) = session.latest_prompt else {
        return;
    };
    let prompt = &mut ledger.rows.prompts[row];
    prompt.last_line = place.line();
    prompt.words = prompt.words.saturating_add(said.reading.words);
    // With no work done yet, a complaint is about someone else's.
    let points = said.reading.pushback_points;
    prompt.is_pushback |=
        session.has_answered && is_pushback(points, session.last_reply, session.was_stopped);
    let mut lists = said.matches.iter().map(|found| found.list);
    prompt.is_frustrated |= lists.any(|list| list == List::Frustration);
    let (prompt_key, context_key) = (prompt.prompt_key, prompt.context_key);
    for found in &said.matches {
        let hit = ledger.hit(found, prompt_key, said.text_key, context_key, place);
        ledger.rows.phrase_hits.push(hit);
    }
}

/// The waiting prompts go with the model that has just answered.
pub fn answer(ledger: &mut Ledger, serving: &Serving, place: Locus) {
    for prompt in std::mem::take(&mut ledger.sessions[place.session].unanswered) {
        let context_key = ledger.context_key(place.session, prompt.turn, serving, false);
        ledger.rows.prompts[prompt.row].context_key = context_key;
        ledger.rows.prompts[prompt.row].last_line = place.line();
        for hit in &mut ledger.rows.phrase_hits[prompt.hits] {
            hit.context_key = context_key;
            hit.row_key = combine(&[hit.row_key, context_key]);
        }
    }
}
