//! The rows that a log is reduced to. These are also the archive's columns, so a change here
//! needs a new archive format version.
//!
//! `row_key` is the same whenever one piece of one log is read again, and `last_line` says how
//! far that reading got. Together they let the archive keep the fullest reading of each row.

use std::hash::{Hash, Hasher};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::columns::{Name, Timestamp, input_row};

input_row! {
    /// The circumstances that a run of rows shares.
    pub(crate) struct Context {
        context_key: i64,
        session_id: Name,
        /// Where this file starts the session. A subagent's file may start in a subfolder.
        project: Name,
        model: Name,
        cli_version: Name,
        effort: Name,
        task: &'static str,
        is_english: bool,
        is_subagent: bool,
        is_automated: bool,
        counted_by: Name,
        session_started: Timestamp,
        session_ended: Timestamp,
    }
}

input_row! {
    #[derive(Default)]
    pub(crate) struct Response {
        row_key: i64,
        last_line: i64,
        context_key: i64,
        timestamp: Timestamp,
        message_key: i64,
        request_key: Option<i64>,
        /// Tells apart the responses of a gateway that gives them all one id.
        usage_key: i64,
        is_advisor: bool,
        is_fast: bool,
        /// False if no line had a `stop_reason`, so the output count may be a placeholder.
        is_output_final: bool,
        input_tokens: i64,
        output_tokens: i64,
        cache_write_tokens: i64,
        cache_write_1h_tokens: i64,
        cache_read_tokens: i64,
        logged_cost_usd: Option<f64>,
        thinking_blocks: i32,
        hidden_thinking_blocks: i32,
        signed_thinking_blocks: i32,
        signature_chars: i64,
        thinking_tokens: Option<i64>,
        reasoning_loops: i32,
        admitted_errors: i32,
        shortcut_words: i32,
        is_premature_stop: bool,
    }
}

input_row! {
    pub(crate) struct ToolCall {
        row_key: i64,
        last_line: i64,
        context_key: i64,
        timestamp: Timestamp,
        tool_call_key: i64,
        tool: Name,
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
    pub(crate) struct Prompt {
        row_key: i64,
        last_line: i64,
        context_key: i64,
        timestamp: Timestamp,
        prompt_key: i64,
        words: i32,
        is_frustrated: bool,
    }
}

input_row! {
    /// An `interrupt` or an `api_error`.
    pub(crate) struct Event {
        row_key: i64,
        last_line: i64,
        context_key: i64,
        timestamp: Timestamp,
        event_key: i64,
        kind: &'static str,
    }
}

input_row! {
    /// The first time that a log read or wrote a file in a session.
    pub(crate) struct FileTouch {
        file_key: i64,
        timestamp: Timestamp,
    }
}

input_row! {
    /// Where a tracked phrase was found.
    pub(crate) struct PhraseHit {
        row_key: i64,
        last_line: i64,
        context_key: i64,
        timestamp: Timestamp,
        /// The `message_key` or `prompt_key` of the row that counted it.
        owner_key: i64,
        hit_key: i64,
        list: &'static str,
        phrase_key: i64,
        source_key: i64,
        line: i64,
        byte_offset: i64,
    }
}

#[derive(Default)]
pub(crate) struct Rows {
    pub contexts: Vec<Context>,
    pub responses: Vec<Response>,
    pub tool_calls: Vec<ToolCall>,
    pub prompts: Vec<Prompt>,
    pub events: Vec<Event>,
    pub file_touches: Vec<FileTouch>,
    pub phrase_hits: Vec<PhraseHit>,
}

impl Rows {
    pub(super) fn append(&mut self, other: Self) {
        if self.contexts.is_empty() && self.file_touches.is_empty() {
            *self = other;
            return;
        }
        self.contexts.extend(other.contexts);
        self.responses.extend(other.responses);
        self.tool_calls.extend(other.tool_calls);
        self.prompts.extend(other.prompts);
        self.events.extend(other.events);
        self.file_touches.extend(other.file_touches);
        self.phrase_hits.extend(other.phrase_hits);
    }
}

/// Stands for an id, a path or a phrase. Keys are stored, so they must never change: unlike
/// `std::hash`, this gives the same value on every platform and compiler.
pub(crate) fn key(text: &str) -> i64 {
    xxh3_64_with_seed(text.as_bytes(), 0) as i64
}

/// One key for several.
pub(crate) fn combine(keys: &[i64]) -> i64 {
    keys.iter()
        .fold(0, |seed, key| xxh3_64_with_seed(&key.to_le_bytes(), seed)) as i64
}

/// Hashes a map's `i64` keys by taking them as they are, since they are hashes already.
#[derive(Default)]
pub(crate) struct KeyHasher(u64);

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        xxh3_64_with_seed(bytes, self.0).hash(self);
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub(crate) type KeyMap<T> =
    std::collections::HashMap<i64, T, std::hash::BuildHasherDefault<KeyHasher>>;
