//! Joins the records of one file, in order, into rows that hold counts and ids but no text: a
//! response's lines to each other, results to their calls, and everything to its turn.
//!
//! What spans files, such as dedupe, is left to the queries.

mod cache;
mod calls;
mod ledger;
mod notes;
mod prompts;
mod responses;
mod rows;
mod session;
mod thread;
mod verification;

use crate::base::keys::{combine, key};
use crate::logs::agents::Agent;
use crate::logs::jsonl::Position;
use crate::logs::records::{
    Block, Choice, Envelope, LogFile, Payload, Record, ResponseLine, TypedPrompt,
};
use crate::logs::text::prompt::Task;
pub use cache::NO_CACHING;
pub use calls::CARRIED_MS;
use calls::Calls;
pub use ledger::hit_key;
use ledger::{Ledger, Locus};
use notes::Notes;
use responses::Responses;
pub use rows::Rows;
use session::{Intent, Serving};

#[derive(Default)]
pub struct Linker {
    ledger: Ledger,
    responses: Responses,
    calls: Calls,
    notes: Notes,
    /// A command that is waiting to learn who answers it.
    command: Option<(TypedPrompt, Locus)>,
    /// The lines since the last record were of a conversation held elsewhere.
    follows_import: bool,
}

impl Linker {
    pub fn new(agent: &dyn Agent, file: LogFile, source_key: i64, counted_by: &str) -> Self {
        Self {
            ledger: Ledger::new(agent, file, source_key, counted_by),
            ..Self::default()
        }
    }

    pub fn saw_a_record(&self) -> bool {
        !self.ledger.sessions.is_empty()
    }

    pub fn add(&mut self, Record { envelope, body }: Record, position: Position) {
        if matches!(body, Payload::Imported) {
            self.follows_import = true;
            return;
        }
        let ledger = &mut self.ledger;
        let place = Locus {
            session: ledger.enter_session(&envelope),
            position,
            timestamp: envelope.timestamp,
            is_subagent: envelope.is_subagent || ledger.file.is_subagent,
            is_nested: envelope.is_nested,
        };
        if body.takes_up_a_command()
            && let Some((prompt, place)) = self.command.take()
        {
            prompts::add(ledger, &prompt, place);
        }
        let mut is_first_failure = true;
        if let Some(thread) = ledger.thread(place) {
            is_first_failure = !thread.is_retrying;
            thread.observe(&body, place.timestamp);
            self.calls.reach(place);
            // A prompt that was typed in the middle of a turn ends none.
            if body.stops_turn() || (body.starts_turn() && thread.has_finished()) {
                self.calls.end_turn(place.session, !body.stops_turn());
            }
        }
        let session = &mut ledger.sessions[place.session];
        session.is_continuation |=
            std::mem::take(&mut self.follows_import) && !session.has_answered;
        // One line can hold several events.
        let id = |kind| envelope.uuid.map(|uuid| combine(&[uuid, key(kind)]));
        match body {
            Payload::Response(line) => self.add_response(*line, &envelope, place),
            Payload::Call(call) => {
                let context = ledger.current_context(place);
                self.calls.add(ledger, call, context, place);
            }
            Payload::ToolResult(result) => self.calls.add_result(ledger, &result, place),
            Payload::ApiError { is_service_fault } => {
                ledger.add_event("api_error", envelope.uuid, place);
                if is_service_fault && is_first_failure {
                    ledger.add_event("failed_request", id("failed_request"), place);
                }
            }
            Payload::Retry if is_first_failure => {
                ledger.add_event("retried_request", envelope.uuid, place);
            }
            Payload::FellBack(fallback) => self.responses.fall_back(ledger, fallback, place),
            Payload::FileShown(file) => calls::touch(ledger, file, place),
            Payload::Noted(notes) => self.notes.add(ledger, notes, envelope.uuid, place),
            Payload::Retry | Payload::Compacted | Payload::Imported | Payload::Other => {}
            _ if place.is_subagent => {}
            Payload::Prompt(prompt) => prompts::add(ledger, &prompt, place),
            Payload::Command(prompt) => self.command = Some((prompt, place)),
            Payload::CommandAnswered => self.command = None,
            Payload::Chose(choice) => {
                let (kind, level) = match choice {
                    Choice::Model => ("model_choice", 0),
                    Choice::Effort(level) => ("effort_choice", level),
                    Choice::Speed => ("speed_choice", 0),
                };
                ledger.add_event(kind, id(kind), place).effort_level = level;
            }
            Payload::OutputStyle(tag) => session.output_style_tag = tag,
            Payload::DrivenByApp => session.is_driven_by_app = true,
            Payload::Continued => session.is_continuation |= !session.has_answered,
            Payload::Relayed => session.start_turn(Intent {
                is_automated: session.turn.is_automated.or(Some(true)),
                ..session.turn
            }),
            Payload::Feedback(said) => {
                session.was_stopped = true;
                prompts::add_to_latest(ledger, &said, place);
            }
            Payload::Interrupt => {
                session.was_stopped = true;
                if !std::mem::take(&mut session.was_just_stopped) {
                    ledger.add_event("interrupt", envelope.uuid, place);
                }
            }
            Payload::AutomatedPrompt => session.start_turn(Intent {
                is_automated: Some(true),
                ..session.turn
            }),
            Payload::PlanAccepted => {
                let is_by_a_person = !envelope.is_from_sdk || session.is_driven_by_app;
                let is_automated = is_by_a_person
                    .then_some(false)
                    .or(session.turn.is_automated);
                session.start_turn(Intent {
                    task: Task::Build,
                    is_automated,
                    ..session.turn
                });
                if is_by_a_person {
                    ledger.add_event("plan", id("plan"), place);
                }
            }
        }
    }

    fn add_response(&mut self, line: ResponseLine, envelope: &Envelope, place: Locus) {
        let ledger = &mut self.ledger;
        // A response's own counts may not be whole on its first line.
        let carried = ledger.thread(place).and_then(|thread| thread.carried());
        let context = carried.map_or(*line.passes.first().unwrap_or(&line.tokens), |row| {
            self.responses.last_pass(row)
        });
        let serving = Serving {
            model: line.model.clone(),
            effort: line.effort.clone(),
            cli_version: envelope.cli_version.clone(),
            is_from_sdk: envelope.is_from_sdk,
            provider: line.provider,
            context_band: session::context_band(context.context()),
            follows_tool_search: ledger
                .thread(place)
                .is_some_and(|thread| thread.has_searched_tools),
        };
        let (row, is_new) = self.responses.add(ledger, &line, &serving, place);
        if let Some(thread) = ledger.thread(place) {
            thread.speak();
        }
        let response = &mut self.responses.rows[row];
        let listed = self.notes.settle(ledger, response.context_key, place);
        if is_new && response.is_session_start {
            response.listed_chars = listed.map(|listed| listed.chars);
            response.listed_kinds = listed.map_or(0, |listed| listed.kinds);
        }
        if is_new && !place.is_subagent {
            prompts::answer(ledger, &serving, place);
        }
        for block in line.blocks {
            self.responses.add_block(ledger, row, &block, place);
            let context = self.responses.rows[row].context_key;
            match (block, ledger.thread(place)) {
                (Block::ToolUse(call), _) => self.calls.add(ledger, call, context, place),
                (Block::Poll, Some(thread)) => thread.go_on(),
                (
                    Block::Text {
                        expects_failure, ..
                    },
                    Some(_),
                ) => self.calls.announce(expects_failure, place),
                _ => {}
            }
        }
    }

    pub fn finish(mut self) -> Rows {
        if let Some((prompt, place)) = self.command {
            prompts::add(&mut self.ledger, &prompt, place);
        }
        for (index, session) in self.ledger.sessions.iter().enumerate() {
            self.calls.end_turn(index, session.thread.has_finished());
        }
        self.notes.finish(&mut self.ledger);
        self.ledger.end_sessions();
        self.responses.finish(&mut self.ledger);
        Rows {
            responses: self.responses.rows,
            tool_calls: self.calls.rows,
            ..self.ledger.rows
        }
    }
}

#[cfg(test)]
mod tests;
