//! The rows that a log gives. Their fields are the columns of the archive.
//!
//! `row_key` is the same whenever one piece of one log is read again, and `last_line` says how
//! far that reading got.

use crate::base::columns::{Name, Timestamp, input_row};

input_row! {
    /// What a run of rows shares.
    pub struct ContextRow {
        context_key: i64,
        source_key: i64,
        agent: &'static str,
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
        provider: &'static str,
        context_band: &'static str,
        follows_tool_search: bool,
    }
}

input_row! {
    /// One API response, however many lines it took.
    #[derive(Default)]
    pub struct ResponseRow {
        row_key: i64,
        last_line: i64,
        source_key: i64,
        context_key: i64,
        timestamp: Timestamp,
        message_key: i64,
        request_key: Option<i64>,
        /// Tells apart the responses of a gateway that gives them all one id.
        usage_key: i64,
        /// Tells apart those whose input is the same too: how it began, and what it answered.
        answer_key: Option<i64>,
        is_advisor: bool,
        is_fast: bool,
        is_us_only: bool,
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
        /// Of all the lists together.
        phrases_found: i32,
        reasoning_loops: i32,
        admitted_errors: i32,
        shortcut_words: i32,
        is_premature_stop: bool,
        /// False where a subagent's lines are mixed with others, so that their order says nothing.
        is_traced: bool,
        /// It answers a prompt, and not the results of its own calls.
        is_to_prompt: bool,
        makes_call: bool,
        is_session_start: bool,
        is_substituted: bool,
        is_cut_off: bool,
        has_cache_lifetimes: bool,
        /// The cache should have held the request before it.
        is_warm: bool,
        is_cache_miss: bool,
        /// The pause before it was longer than the cache lasts.
        is_cache_expired: bool,
        /// What it could have read from the cache and did not, warm or not.
        missed_tokens: i64,
        cache_miss_reason: Option<Name>,
        /// From the line before it to its last.
        duration_ms: Option<i64>,
        /// 0 unless it ended a turn.
        reply_words: i32,
        skill: Option<Name>,
        subagent: Option<Name>,
        /// Of the tools, servers and skills that were listed before a session's start, if that is logged.
        listed_chars: Option<i64>,
        listed_kinds: i32,
        /// Empty for the standard one.
        service_tier: Option<Name>,
        /// These two are empty unless it took several requests, each of which read the context.
        passes: Option<i32>,
        first_pass_tokens: Option<i64>,
        requested_model: Option<Name>,
        context_window: Option<i64>,
        /// Stands for the name of the output style, and is 0 without one.
        output_style_tag: i32,
        /// A bit for each habit that it shows, and for each that it could have shown. Both are 0 for a subagent.
        habits: i64,
        habit_occasions: i64,
        /// It is the first of its thread, or since a prompt.
        opens_turn: bool,
    }
}

input_row! {
    #[derive(Default)]
    pub struct CallRow {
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
        /// The kind of mistake for which it was refused.
        refusal: Option<Name>,
    }
}

input_row! {
    /// The first time that a log read or wrote a file in a session.
    pub struct TouchRow {
        file_key: i64,
        path_key: i64,
        source_key: i64,
        timestamp: Timestamp,
    }
}

input_row! {
    #[derive(Default)]
    pub struct PromptRow {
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

input_row! {
    /// Something that happened between responses, such as an `interrupt` or an `api_error`.
    #[derive(Default)]
    pub struct EventRow {
        row_key: i64,
        last_line: i64,
        source_key: i64,
        context_key: i64,
        timestamp: Timestamp,
        event_key: i64,
        kind: &'static str,
        /// The level of a choice of effort, and otherwise 0.
        effort_level: i32,
        /// These four are a `LogNote`'s, and empty for any other event.
        note_name: Option<Name>,
        note_size: Option<i64>,
        note_ms: Option<i64>,
        note_plan: Option<Name>,
    }
}

input_row! {
    /// Where a tracked phrase was found.
    pub struct HitRow {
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
pub struct Rows {
    pub contexts: Vec<ContextRow>,
    pub responses: Vec<ResponseRow>,
    pub tool_calls: Vec<CallRow>,
    pub prompts: Vec<PromptRow>,
    pub events: Vec<EventRow>,
    pub file_touches: Vec<TouchRow>,
    pub phrase_hits: Vec<HitRow>,
}

impl Rows {
    pub fn count(&self) -> usize {
        self.contexts.len()
            + self.responses.len()
            + self.tool_calls.len()
            + self.prompts.len()
            + self.events.len()
            + self.file_touches.len()
            + self.phrase_hits.len()
    }

    /// A batch of very small logs would otherwise be mostly spare room.
    pub fn shrunk(mut self) -> Self {
        self.contexts.shrink_to_fit();
        self.responses.shrink_to_fit();
        self.tool_calls.shrink_to_fit();
        self.prompts.shrink_to_fit();
        self
    }
}
