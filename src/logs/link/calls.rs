//! Gives each tool call its outcome, and notes edits to files that were never looked at.

use super::{Linker, Place};
use crate::logs::rows::{FileTouch, KeyMap, ToolCall, combine};
use crate::logs::shell::Access;
use crate::logs::tools::{Outcome, ToolResult, ToolUse};
use crate::text::prompt::Task;

#[derive(Default)]
pub(super) struct Index {
    /// By session and call id.
    rows: KeyMap<usize>,
    /// Results written before their call.
    early: KeyMap<Outcome>,
}

impl Linker {
    fn call_slot(&self, call_key: i64, place: Place) -> i64 {
        combine(&[
            call_key,
            self.sessions[place.session].key,
            place.is_subagent.into(),
        ])
    }

    pub(super) fn add_call(&mut self, call: ToolUse, context_key: i64, place: Place) {
        let slot = self.call_slot(call.key, place);
        if self.calls.rows.contains_key(&slot) {
            return;
        }
        let outcome = self.calls.early.remove(&slot).unwrap_or(Outcome::Unknown);
        let mut row = ToolCall {
            row_key: self.row_key(call.key, place),
            last_line: place.line(),
            context_key,
            timestamp: place.timestamp,
            tool_call_key: call.key,
            outcome: outcome.on(&call.tool).name(),
            tool: call.tool,
            reads: 0,
            edits: 0,
            writes: 0,
            blind_edits: 0,
            blind_file_key: None,
        };
        for (access, file) in call.files {
            match access {
                Access::Read => row.reads += 1,
                Access::Edit => row.edits += 1,
                Access::Write => row.writes += 1,
                Access::Search => {}
            }
            self.sessions[place.session].unnamed_reads +=
                u32::from(access == Access::Read && file.is_none());
            let (Some(file), session) = (file, &self.sessions[place.session]) else {
                continue;
            };
            if access != Access::Edit {
                self.touch(file, place);
            } else if session.seen_files.contains_key(&file) {
                continue;
            } else if session.unnamed_reads > 0 {
                self.sessions[place.session].unnamed_reads -= 1;
                self.touch(file, place);
            } else {
                row.blind_edits += 1;
                row.blind_file_key = Some(combine(&[session.key, file]));
            }
        }
        self.calls.rows.insert(slot, self.rows.tool_calls.len());
        self.rows.tool_calls.push(row);
    }

    pub(super) fn touch(&mut self, file: i64, place: Place) {
        let session = &mut self.sessions[place.session];
        if session.seen_files.insert(file, ()).is_none() {
            let file_key = combine(&[session.key, file]);
            self.rows.file_touches.push(FileTouch {
                file_key,
                timestamp: place.timestamp,
            });
        }
    }

    pub(super) fn add_result(&mut self, result: &ToolResult, place: Place) {
        let slot = self.call_slot(result.tool_call_key, place);
        let mut is_plan_accepted = false;
        if let Some(&row) = self.calls.rows.get(&slot) {
            let call = &mut self.rows.tool_calls[row];
            call.outcome = result.outcome.on(&call.tool).name();
            call.last_line = place.line();
            is_plan_accepted = &*call.tool == "ExitPlanMode" && result.outcome == Outcome::Ok;
        } else {
            self.calls.early.insert(slot, result.outcome);
        }
        if place.is_subagent {
            return;
        }
        let session = &mut self.sessions[place.session];
        if is_plan_accepted {
            session.turn.task = Task::Build;
        }
        let was_stopped = session.was_just_stopped;
        session.was_just_stopped |=
            matches!(result.outcome, Outcome::Rejected | Outcome::Interrupted);
        if result.outcome == Outcome::Interrupted && !was_stopped {
            self.add_event("interrupt", Some(result.tool_call_key), place);
        }
    }
}
