//! Gives each tool call its outcome, and notes edits to files that were never looked at.

use super::ledger::{Ledger, Place};
use crate::columns::{Name, Timestamp, input_row};
use crate::keys::{KeyMap, combine};
use crate::records::shell::Access;
use crate::records::tools::{Outcome, ToolKind, ToolResult, ToolUse};
use crate::text::prompt::Task;

/// Logs do not always say which session one continues, so the files of the day before it count.
pub(crate) const CARRIED_MS: i64 = 24 * 3_600_000;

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
        /// The same for a session that continues another: any that touched it since `carried_since`.
        carried_path_key: Option<i64>,
        carried_since: Timestamp,
        is_answered: bool,
        is_scripted: bool,
        is_refused: bool,
        is_refused_as_unread: bool,
        /// It only reads or searches, in a thread whose order is known.
        is_lookup: bool,
        is_repeat: bool,
    }
}

input_row! {
    /// The first time that a log read or wrote a file in a session.
    pub(crate) struct FileTouch {
        file_key: i64,
        path_key: i64,
        source_key: i64,
        timestamp: Timestamp,
    }
}

#[derive(Clone, Copy)]
struct Made {
    row: usize,
    kind: ToolKind,
    is_search: bool,
    changed_file: Option<i64>,
    lookup_key: Option<i64>,
}

#[derive(Default)]
pub(super) struct Calls {
    pub rows: Vec<ToolCall>,
    pub touches: Vec<FileTouch>,
    /// By session and call id.
    index: KeyMap<Made>,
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
        let is_repeat = ledger.thread(place).map(|thread| thread.call(&call));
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
            carried_path_key: None,
            carried_since: Timestamp(ledger.sessions[place.session].started.0 - CARRIED_MS),
            is_answered: outcome != Outcome::Unknown,
            is_scripted: call.is_scripted,
            is_refused: outcome.is_refusal(),
            is_refused_as_unread: outcome == Outcome::Unread,
            is_lookup: is_repeat.is_some() && call.lookup_key.is_some(),
            is_repeat: is_repeat == Some(true),
        };
        let mut made = Made {
            row: self.rows.len(),
            kind: call.kind,
            is_search: false,
            changed_file: None,
            lookup_key: call.lookup_key,
        };
        let mut is_moved_file_seen = false;
        for (access, file) in call.files {
            let session = &mut ledger.sessions[place.session];
            let is_seen = file.is_some_and(|file| session.seen_files.contains_key(&file));
            row.reads += i32::from(access == Access::Read);
            row.edits += i32::from(access == Access::Edit);
            row.writes += i32::from(access == Access::Write);
            made.is_search |= access == Access::Search;
            match (access, file) {
                (Access::MovedFrom, _) => is_moved_file_seen = is_seen,
                (Access::MovedTo, _) if !is_moved_file_seen => {}
                (Access::Read, None) => session.unnamed_reads += 1,
                (_, None) => {}
                (Access::Edit, _) if is_seen => {}
                (Access::Edit, Some(file)) if session.unnamed_reads == 0 => {
                    row.blind_edits += 1;
                    row.blind_file_key = Some(combine(&[session.key, file]));
                    row.carried_path_key = session.is_continuation.then_some(file);
                }
                (_, Some(file)) => {
                    session.unnamed_reads -= u32::from(access == Access::Edit);
                    self.touch(ledger, file, place);
                }
            }
            if let (Access::Edit | Access::Write, Some(file)) = (access, file) {
                made.changed_file = Some(file);
                // A second try at an edit that never ran is the same edit.
                if let Some(denied) = ledger.sessions[place.session].denied_edits.remove(&file) {
                    let denied = &mut self.rows[denied];
                    (denied.edits, denied.writes, denied.blind_edits) = (0, 0, 0);
                    denied.last_line = place.line();
                }
            }
        }
        self.index.insert(id, made);
        self.rows.push(row);
    }

    pub(super) fn touch(&mut self, ledger: &mut Ledger, file: i64, place: Place) {
        let session = &mut ledger.sessions[place.session];
        if session.seen_files.insert(file, ()).is_none() {
            let file_key = combine(&[session.key, file]);
            self.touches.push(FileTouch {
                file_key,
                path_key: file,
                source_key: ledger.source_key,
                timestamp: place.timestamp,
            });
        }
    }

    pub(super) fn add_result(&mut self, ledger: &mut Ledger, result: &ToolResult, place: Place) {
        let id = key_in_thread(ledger, result.tool_call_key, place);
        let made = self.index.get(&id).copied();
        let session = &mut ledger.sessions[place.session];
        let mut outcome = made.map_or(result.outcome, |made| result.outcome.on(made.kind));
        if !place.is_subagent && matches!(result.outcome, Outcome::Rejected | Outcome::Interrupted)
        {
            // One Escape stops every call that is waiting.
            let was_stopped = std::mem::replace(&mut session.was_just_stopped, true);
            if was_stopped && outcome != Outcome::Declined {
                outcome = Outcome::Cancelled;
            }
        }
        if let Some(made) = made {
            let call = &mut self.rows[made.row];
            call.outcome = outcome.name();
            call.is_answered = outcome != Outcome::Unknown;
            call.is_refused = outcome.is_refusal();
            call.is_refused_as_unread = outcome == Outcome::Unread;
            call.last_line = place.line();
            if let (Outcome::Denied | Outcome::Cancelled, Some(file)) = (outcome, made.changed_file)
            {
                session.denied_edits.insert(file, made.row);
            }
            if made.kind == ToolKind::Plan && outcome == Outcome::Ok && !place.is_subagent {
                session.turn.task = Task::Build;
            }
            if let Some(lookup) = made
                .lookup_key
                .filter(|_| !matches!(outcome, Outcome::Ok | Outcome::Ran))
                && let Some(thread) = ledger.thread(place)
            {
                thread.forget(lookup);
            }
            for &file in result.listed_files.iter().filter(|_| made.is_search) {
                self.touch(ledger, file, place);
            }
        } else {
            self.early.insert(id, outcome);
        }
        if outcome == Outcome::Interrupted && !place.is_subagent {
            ledger.add_event("interrupt", Some(result.tool_call_key), place);
        }
    }
}
