//! What is known about a session at the line being linked.

use std::ops::Range;

use super::thread::Thread;
use crate::base::columns::{Name, Timestamp};
use crate::base::keys::{KeyMap, KeySet, key};
use crate::logs::records::{Envelope, Provider};
use crate::logs::text::prompt::Task;
use crate::logs::text::pushback::ReplyEnding;

#[derive(Default)]
pub struct OpenSession {
    pub id: Name,
    pub key: i64,
    pub project: Option<Name>,
    pub started: Timestamp,
    pub ended: Timestamp,
    pub turn: Intent,
    pub serving: Serving,
    pub unanswered: Vec<Unanswered>,
    pub latest_prompt: Option<usize>,
    /// The row of the main thread's latest response in this turn.
    pub latest_response: Option<usize>,
    /// A call was just rejected or interrupted, so an interrupt marker now is the same act.
    pub was_just_stopped: bool,
    /// The person stopped its latest response, in whatever way.
    pub was_stopped: bool,
    pub last_reply: ReplyEnding,
    /// The thread that this file is the log of.
    pub thread: Thread,
    pub seen_files: KeySet,
    /// Reads whose path was a variable or a pattern. Each may have been of a file edited later.
    pub unnamed_reads: u32,
    pub is_driven_by_app: bool,
    pub output_style_tag: i32,
    /// It opened with the plan or the summary of another session.
    pub is_continuation: bool,
    pub has_answered: bool,
    /// The key of the latest prompt.
    pub prompt_key: i64,
    /// The row of each file's latest edit, if that never ran.
    pub denied_edits: KeyMap<usize>,
}

/// What the person asked for. It never depends on what the model then did.
#[derive(Clone, Copy, Default)]
pub struct Intent {
    pub task: Task,
    pub is_english: bool,
    /// `None` until a prompt has said.
    pub is_automated: Option<bool>,
}

/// What answered a request, and under which conditions.
#[derive(Clone, Default)]
pub struct Serving {
    pub model: Name,
    pub effort: Name,
    pub cli_version: Name,
    pub is_from_sdk: bool,
    pub provider: Provider,
    pub context_band: &'static str,
    /// The response before this one searched for tools.
    pub follows_tool_search: bool,
}

/// Each band is twice the last, since the effect of a longer context goes with the ratio of sizes.
pub fn context_band(tokens: i64) -> &'static str {
    match tokens {
        ..=0 => "unknown",
        1..40_000 => "0-40K",
        40_000..80_000 => "40-80K",
        80_000..160_000 => "80-160K",
        160_000..320_000 => "160-320K",
        _ => "320K+",
    }
}

/// A prompt that is waiting to learn which model answers it.
pub struct Unanswered {
    pub row: usize,
    pub hits: Range<usize>,
    pub turn: Intent,
}

impl OpenSession {
    pub fn new(id: String, first: &Envelope) -> Self {
        Self {
            key: key(&id),
            id: id.into(),
            started: first.timestamp,
            ended: first.timestamp,
            turn: Intent {
                is_english: true,
                ..Intent::default()
            },
            serving: Serving {
                model: "unknown".into(),
                effort: "unknown".into(),
                cli_version: first.cli_version.clone(),
                is_from_sdk: first.is_from_sdk,
                context_band: context_band(0),
                ..Serving::default()
            },
            ..Self::default()
        }
    }

    pub fn carry_on_from(&mut self, earlier: &Self) {
        self.turn = earlier.turn;
        self.has_answered = earlier.has_answered;
        self.is_driven_by_app = earlier.is_driven_by_app;
        self.project = earlier.project.clone();
        self.seen_files = earlier.seen_files.clone();
    }

    pub fn start_turn(&mut self, turn: Intent) {
        self.turn = turn;
        self.latest_response = None;
        self.thread.start_turn();
    }
}
