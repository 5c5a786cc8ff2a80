//! One tool call, and the first touch of a file.

use crate::base::columns::{Name, Timestamp, input_row};

input_row! {
    pub struct ToolCall {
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
        /// Searches, scripts and unknown programs in a shell call, each of which may have shown a file.
        shell_searches: i32,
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
        /// `passed` or `failed`. Empty where it is no check, or its result cannot be told.
        check_result: Option<Name>,
        /// The first check since the source changed, unless it was meant to fail or proved flaky.
        is_first_check: bool,
        /// The source files that it changed, and those of them that were new to its turn.
        source_edits: i32,
        edited_files: i32,
        /// On a finished turn's last change to the source: `passed`, `failed` or `unchecked`.
        turn_end: Option<Name>,
    }
}

input_row! {
    /// The first time that a log read or wrote a file in a session.
    pub struct FileTouch {
        file_key: i64,
        path_key: i64,
        source_key: i64,
        timestamp: Timestamp,
    }
}
