//! Tool calls and how they ended.

use super::checks::{CheckRun, Printout, WorkEffect};
use super::shell::Access;
use crate::base::columns::{Name, named_enum};
use crate::base::keys::{combine, key};
use crate::logs::jsonl::Json;
use crate::logs::text::habits::Shown;

named_enum! {
    /// What a tool is for, whatever an agent calls it.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum ToolKind {
        Read = "read",
        Edit = "edit",
        Write = "write",
        Shell = "shell",
        Search = "search",
        /// Starts a subagent.
        Delegate = "delegate",
        /// The same, under a name that the agent has since dropped.
        OldDelegate = "old_delegate",
        /// Asks the person to approve a plan.
        Plan = "plan",
        Question = "question",
        /// Known to touch no file.
        Other = "other",
        /// It may read or edit files in a way that is not seen.
        Unknown = "unknown",
    }
}

#[derive(Debug)]
pub struct ToolUse {
    pub key: i64,
    pub tool: Name,
    pub kind: ToolKind,
    /// A file's key is `None` when the call does not say plainly which file it is.
    pub files: Vec<(Access, Option<i64>)>,
    /// For a call that only reads or searches, the same whenever it asks the same.
    pub lookup_key: Option<i64>,
    /// It was made from inside a script that the model wrote.
    pub is_scripted: bool,
    /// It adds tools to those that the model can call.
    pub is_tool_search: bool,
    pub work: WorkEffect,
    /// The habits of its shell command.
    pub shown: Shown,
}

#[derive(Debug)]
pub struct ToolResult {
    pub tool_call_key: i64,
    pub outcome: CallOutcome,
    /// The files whose lines it lists, as a search does.
    pub listed_files: Vec<i64>,
    /// Read only where the call may be a check.
    pub summary: Printout,
}

named_enum! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum CallOutcome {
        Unknown = "unknown",
        /// It ran, and the log does not say how it ended.
        Ran = "unknown",
        Ok = "ok",
        Failed = "failed",
        /// The harness refused it as the model's mistake.
        Refused = "failed",
        /// The harness refused an edit because the file had not been read.
        Unread = "failed",
        /// The file had changed since it was read.
        Stale = "failed",
        /// The text that an edit was to replace is not there, or is there several times.
        Unmatched = "failed",
        Ambiguous = "failed",
        NoSuchFile = "failed",
        /// Its input does not fit the tool.
        Malformed = "failed",
        /// It would have slept to wait for something.
        Sleeping = "failed",
        /// A hook, a permission rule or auto mode kept it from running.
        Denied = "denied",
        Rejected = "rejected",
        /// A plan or a question was turned down, which is ordinary review.
        Declined = "declined",
        /// Stopped because of another call.
        Cancelled = "cancelled",
        Interrupted = "cancelled",
    }
}

pub const UNNAMED_MISTAKE: &str = "other";

impl CallOutcome {
    pub fn of_exit(code: i64) -> Self {
        if code == 0 { Self::Ok } else { Self::Failed }
    }

    /// The kind of mistake for which the harness refused it.
    pub fn refusal(self) -> Option<&'static str> {
        Some(match self {
            Self::Refused => UNNAMED_MISTAKE,
            Self::Unread => "unread_file",
            Self::Stale => "stale_file",
            Self::Unmatched => "text_not_found",
            Self::Ambiguous => "ambiguous_text",
            Self::NoSuchFile => "no_such_file",
            Self::Malformed => "bad_input",
            Self::Sleeping => "sleep",
            _ => return None,
        })
    }

    /// A refusal, of the kind whose sign is first found in its `notice`.
    pub fn refused(notice: &str, kinds: &[(&str, Self)]) -> Self {
        let named = kinds.iter().find(|(sign, _)| notice.contains(sign));
        named.map_or(Self::Refused, |(_, kind)| *kind)
    }

    /// What it means for a call of this kind.
    pub fn on(self, kind: ToolKind) -> Self {
        let is_review = matches!(kind, ToolKind::Plan | ToolKind::Question);
        if self == Self::Rejected && is_review {
            Self::Declined
        } else {
            self
        }
    }
}

impl CheckRun {
    /// `None` where it cannot be told.
    pub fn has_passed(&self, outcome: CallOutcome, summary: Printout) -> Option<bool> {
        let has_run = matches!(
            outcome,
            CallOutcome::Ok | CallOutcome::Failed | CallOutcome::Ran
        );
        let is_known = self.is_certain || matches!(summary, Printout::Passed | Printout::Failed);
        match (outcome, summary) {
            _ if !has_run || !is_known => None,
            (_, Printout::Unfinished) => None,
            (CallOutcome::Ok, _) if self.zero_is_a_pass => Some(true),
            (CallOutcome::Failed, _) if self.nonzero_is_a_failure => Some(false),
            (_, Printout::Failed) => Some(false),
            (_, Printout::Passed) => Some(true),
            (CallOutcome::Ok | CallOutcome::Ran, Printout::Quiet) => Some(true),
            _ => None,
        }
    }
}

/// The same in whatever order the input's fields come.
pub fn lookup_key(tool: Option<&str>, input: Json, cwd: Option<&str>) -> i64 {
    let asked = input.fields().filter(|(name, _)| *name != "description");
    let each = asked.map(|(name, value)| {
        let number = value
            .number()
            .map_or(value.is_true().into(), |number| number as i64);
        combine(&[key(name), value.str().map_or(number, key)])
    });
    combine(&[
        tool.map_or(0, key),
        cwd.map_or(0, key),
        each.fold(0, i64::wrapping_add),
    ])
}
