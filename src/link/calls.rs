//! Gives each tool call its outcome, and notes edits to files that were never looked at.

use super::ledger::{Ledger, Place};
use crate::columns::{Name, Timestamp, input_row};
use crate::keys::{KeyMap, combine};
use crate::records::shell::Access;
use crate::records::tools::{Outcome, ToolKind, ToolResult, ToolUse};
use crate::text::prompt::Task;

input_row! {
    pub(crate) struct ToolCall {
        row_key: i64,
        last_line: i64,
        source_key: i64,
        context_key: i64,
        timestamp: Timestamp,
        tool_call_key: i64,
        tool: Name,
        tool_kind: &'static str,
        outcome: &'static str,
        reads: i32,
        edits: i32,
        writes: i32,
        /// Edits to a file that this log had not read or written before.
        blind_edits: i32,
        /// The file of a blind edit, which another log of the session may have read.
        blind_file_key: Option<i64>,
    }
}

input_row! {
    /// The first time that a log read or wrote a file in a session.
    pub(crate) struct FileTouch {
        file_key: i64,
        source_key: i64,
        timestamp: Timestamp,
    }
}

#[derive(Default)]
pub(super) struct Calls {
    pub rows: Vec<ToolCall>,
    pub touches: Vec<FileTouch>,
    /// Each call's row and kind, by session and call id.
    index: KeyMap<(usize, ToolKind)>,
    /// Results written before their call.
    early: KeyMap<Outcome>,
}

fn key_in_thread(ledger: &Ledger, call_key: i64, place: Place) -> i64 {
    combine(&[
        call_key,
        ledger.sessions[place.session].key,
        place.is_subagent.into(),
    ])
}

impl Calls {
    pub(super) fn add(
        &mut self,
        ledger: &mut Ledger,
        call: ToolUse,
        context_key: i64,
        place: Place,
    ) {
        let id = key_in_thread(ledger, call.key, place);
        if self.index.contains_key(&id) {
            return;
        }
        let outcome = self.early.remove(&id).unwrap_or(Outcome::Unknown);
        let mut row = ToolCall {
            row_key: ledger.row_key(call.key, place),
            last_line: place.line(),
            context_key,
            timestamp: place.timestamp,
            tool_call_key: call.key,
            outcome: outcome.on(call.kind).name(),
            source_key: ledger.source_key,
            tool_kind: call.kind.name(),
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
            ledger.sessions[place.session].unnamed_reads +=
                u32::from(access == Access::Read && file.is_none());
            let (Some(file), session) = (file, &ledger.sessions[place.session]) else {
                continue;
            };
            if access != Access::Edit {
                self.touch(ledger, file, place);
            } else if session.seen_files.contains_key(&file) {
                continue;
            } else if session.unnamed_reads > 0 {
                ledger.sessions[place.session].unnamed_reads -= 1;
                self.touch(ledger, file, place);
            } else {
                row.blind_edits += 1;
                row.blind_file_key = Some(combine(&[session.key, file]));
            }
        }
        self.index.insert(id, (self.rows.len(), call.kind));
        self.rows.push(row);
    }

    pub(super) fn touch(&mut self, ledger: &mut Ledger, file: i64, place: Place) {
        let session = &mut ledger.sessions[place.session];
        if session.seen_files.insert(file, ()).is_none() {
            let file_key = combine(&[session.key, file]);
            self.touches.push(FileTouch {
                file_key,
                source_key: ledger.source_key,
                timestamp: place.timestamp,
            });
        }
    }

    pub(super) fn add_result(&mut self, ledger: &mut Ledger, result: &ToolResult, place: Place) {
        let id = key_in_thread(ledger, result.tool_call_key, place);
        let mut is_plan_accepted = false;
        if let Some(&(row, kind)) = self.index.get(&id) {
            let call = &mut self.rows[row];
            call.outcome = result.outcome.on(kind).name();
            call.last_line = place.line();
            is_plan_accepted = kind == ToolKind::Plan && result.outcome == Outcome::Ok;
        } else {
            self.early.insert(id, result.outcome);
        }
        if place.is_subagent {
            return;
        }
        let session = &mut ledger.sessions[place.session];
        if is_plan_accepted {
            session.turn.task = Task::Build;
        }
        let was_stopped = session.was_just_stopped;
        session.was_just_stopped |=
            matches!(result.outcome, Outcome::Rejected | Outcome::Interrupted);
        if result.outcome == Outcome::Interrupted && !was_stopped {
            ledger.add_event("interrupt", Some(result.tool_call_key), place);
        }
    }
}
