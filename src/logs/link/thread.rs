//! What follows from the order of one thread's lines: what a request answers, how long it took,
//! what it should have found in the cache, and whether a lookup was needed.

use crate::base::columns::{Name, Timestamp};
use crate::base::keys::KeyMap;
use crate::logs::records::tools::{ToolKind, ToolUse};
use crate::logs::records::{Choice, Fallback, Payload, ResponseLine};

#[derive(Default)]
pub struct Thread {
    /// The row of its latest response.
    previous: Option<usize>,
    /// That response made a call, and no prompt has come since.
    pub is_in_loop: bool,
    /// That response made a call, whatever has come since.
    has_called: bool,
    /// The time of the latest line since that response.
    latest_input: Option<Timestamp>,
    was_compacted: bool,
    was_prompted: bool,
    /// The person changed a setting, which may change the model and empties the cache.
    has_new_setting: bool,
    /// Its request is being tried again.
    pub is_retrying: bool,
    /// Its latest response searched for tools.
    pub has_searched_tools: bool,
    /// A plan or a skill may bring a model of its own.
    may_switch_model: bool,
    chosen_model: Option<Name>,
    latest_model: Option<Name>,
    /// It lasts until the model changes again.
    fallback: Option<Fallback>,
    /// Of its latest response, as in `ResponseLine::bare_model`.
    bare_model: Name,
    /// The lookups whose answers still hold, each with its file if it reads just one.
    lookups: KeyMap<Option<i64>>,
}

/// The state of its thread when a response began.
#[derive(Clone, Copy, Default)]
pub struct Occasion {
    pub is_to_prompt: bool,
    pub opens_turn: bool,
    pub sent: Option<Timestamp>,
    /// The response whose context this one carries on.
    pub previous: Option<usize>,
    /// Nothing but time or a fault can have emptied the cache since then.
    pub has_same_setting: bool,
    pub is_substituted: bool,
}

impl Thread {
    /// Takes note of any record but a response.
    pub fn observe(&mut self, body: &Payload, at: Timestamp) {
        match body {
            Payload::Response(_)
            | Payload::Noted(_)
            | Payload::FellBack(_)
            | Payload::OutputStyle(_) => return,
            Payload::Retry => self.is_retrying = true,
            Payload::ApiError { .. } | Payload::Interrupt => self.is_retrying = false,
            Payload::Chose(choice) => {
                self.has_new_setting = true;
                self.fallback.take_if(|_| *choice == Choice::Model);
            }
            Payload::FileShown(file) => self.change(Some(*file)),
            Payload::Compacted => {
                self.was_compacted = true;
                self.lookups.clear();
            }
            _ => self.was_prompted |= body.starts_turn(),
        }
        self.latest_input = self.latest_input.max(Some(at));
    }

    /// For each line of a response. A result before its last line does not start the next one's clock.
    pub fn speak(&mut self) {
        self.latest_input = None;
    }

    /// Its latest response made no call, and so ended a turn.
    pub fn has_finished(&self) -> bool {
        self.previous.is_some() && !self.has_called
    }

    /// Nothing has come since the latest line of a response.
    pub fn is_speaking(&self) -> bool {
        self.latest_input.is_none()
    }

    /// The row of the response whose context the next one carries on.
    pub fn carried(&self) -> Option<usize> {
        self.previous.filter(|_| !self.was_compacted)
    }

    pub fn start_turn(&mut self) {
        self.is_in_loop = false;
        self.fallback.take_if(|fallback| fallback.is_local);
    }

    /// The service's own fallback marks its first response, and its notice comes after that. The
    /// agent's has the notice first. Returns whether the latest response is on that model.
    pub fn fall_back(&mut self, mut fallback: Fallback, follows_marked_response: bool) -> bool {
        if follows_marked_response {
            fallback.model = self.bare_model.clone();
        }
        self.fallback.insert(fallback).model == self.bare_model
    }

    pub fn begin_response(&mut self, row: usize, line: &ResponseLine) -> Occasion {
        let model = &line.model;
        let is_switch = self.latest_model.replace(model.clone()).as_ref() != Some(model);
        let ended = self.fallback.take_if(|own| own.model != line.bare_model);
        // Apps and shortcuts change the model between turns, and leave no trace in the log.
        let may_be_chosen = !self.is_in_loop
            || self.may_switch_model
            || ended.is_some_and(|own| own.model == self.bare_model);
        if self.fallback.is_none() && (self.has_new_setting || (is_switch && may_be_chosen)) {
            self.chosen_model = Some(model.clone());
        }
        let request = Occasion {
            is_to_prompt: !self.is_in_loop,
            opens_turn: self.was_prompted || self.previous.is_none(),
            sent: self.latest_input.filter(|_| !self.is_retrying),
            previous: self.carried(),
            has_same_setting: !is_switch && !self.has_new_setting,
            is_substituted: self.fallback.is_some() || self.chosen_model.as_ref() != Some(model),
        };
        *self = Self {
            previous: Some(row),
            chosen_model: self.chosen_model.take(),
            latest_model: self.latest_model.take(),
            fallback: self.fallback.take(),
            bare_model: line.bare_model.clone(),
            lookups: std::mem::take(&mut self.lookups),
            ..Self::default()
        };
        request
    }

    pub fn go_on(&mut self) {
        (self.is_in_loop, self.has_called) = (true, true);
    }

    /// Returns whether the call repeats a lookup whose answer still holds.
    pub fn call(&mut self, call: &ToolUse) -> bool {
        self.go_on();
        self.has_searched_tools |= call.is_tool_search;
        self.may_switch_model |= matches!(call.kind, ToolKind::Plan | ToolKind::Other);
        match (call.lookup_key, call.kind) {
            (Some(lookup), kind) => {
                let file = call.files.first().filter(|_| kind == ToolKind::Read);
                return self
                    .lookups
                    .insert(lookup, file.and_then(|file| file.1))
                    .is_some();
            }
            (_, ToolKind::Edit | ToolKind::Write) => {
                call.files.iter().for_each(|(_, file)| self.change(*file));
            }
            (_, ToolKind::Plan | ToolKind::Question | ToolKind::Read | ToolKind::Search) => {}
            // A command, a subagent or a wait may have changed anything.
            _ => self.lookups.clear(),
        }
        false
    }

    fn change(&mut self, file: Option<i64>) {
        self.lookups
            .retain(|_, read| file.is_some() && read.is_some() && *read != file);
    }

    /// A lookup that gave no answer is worth another try.
    pub fn forget(&mut self, lookup: i64) {
        self.lookups.remove(&lookup);
    }
}
