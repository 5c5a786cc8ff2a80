//! What the lines of a log say, in terms that are the same for every agent.

pub(crate) mod names;
pub(crate) mod shell;
pub(crate) mod tools;

use crate::columns::{Name, Timestamp};
use crate::text::phrases::Match;
use crate::text::prompt::Reading;
use tools::{ToolResult, ToolUse};

/// What a log's path says, for lines that do not say it themselves.
#[derive(Default)]
pub(crate) struct LogFile {
    pub session_id: String,
    pub folder: String,
    pub is_subagent: bool,
}

#[derive(Debug)]
pub(crate) struct Record {
    pub envelope: Envelope,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub(crate) struct Envelope {
    pub session_id: Option<Name>,
    pub cwd: Option<Name>,
    pub cli_version: Name,
    pub timestamp: Timestamp,
    pub uuid: Option<i64>,
    pub parent_uuid: Option<i64>,
    pub is_subagent: bool,
    /// A subagent's message inside a line of its parent.
    pub is_nested: bool,
    pub is_from_sdk: bool,
}

#[derive(Debug)]
pub(crate) enum Body {
    Response(Box<ResponseLine>),
    ApiError,
    ToolResult(ToolResult),
    Prompt(TypedPrompt),
    Feedback(TypedPrompt),
    AutomatedPrompt,
    /// The person accepted a plan, which starts the building.
    PlanAccepted,
    Interrupt,
    /// The harness put a file in front of the model, as an `@` mention does.
    FileShown(i64),
    Other,
}

#[derive(Debug)]
pub(crate) struct TypedPrompt {
    pub key: i64,
    pub text_key: i64,
    pub reading: Reading,
    pub is_plan_mode: bool,
    pub matches: Vec<Match>,
}

#[derive(Debug)]
pub(crate) struct ResponseLine {
    pub message_key: i64,
    pub request_key: Option<i64>,
    pub model: Name,
    pub effort: Name,
    pub tokens: Tokens,
    /// A token count was there, but was no usable number.
    pub has_bad_count: bool,
    pub thinking_tokens: Option<i64>,
    pub logged_cost_usd: Option<f64>,
    pub is_fast: bool,
    pub has_stop_reason: bool,
    /// Calls to another model made within this response, and billed apart.
    pub advisors: Vec<(Name, Tokens)>,
    pub blocks: Vec<Block>,
}

/// `key` is the same when a line is written twice.
#[derive(Debug)]
pub(crate) enum Block {
    Thinking {
        key: i64,
        is_hidden: bool,
        signature_chars: i64,
    },
    Text {
        key: i64,
        matches: Vec<Match>,
    },
    ToolUse(ToolUse),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Tokens {
    pub input: i64,
    pub output: i64,
    /// All cache writes, the one-hour ones included.
    pub cache_write: i64,
    pub cache_write_1h: i64,
    pub cache_read: i64,
}
