//! Tool calls and how they ended.

use std::sync::LazyLock;

use regex::Regex;

use super::checks::{Summary, Work};
use super::names;
use super::shell::Access;
use crate::base::columns::Name;
use crate::base::keys::key;

/// What a tool is for, whatever an agent calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ToolKind {
    Read,
    Edit,
    Write,
    Shell,
    Search,
    /// Starts a subagent.
    Delegate,
    /// The same, under a name that the agent has since dropped.
    OldDelegate,
    /// Asks the person to approve a plan.
    Plan,
    Question,
    /// Known to touch no file.
    Other,
    /// It may read or edit files in a way that is not seen.
    Unknown,
}

impl ToolKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Edit => "edit",
            Self::Write => "write",
            Self::Shell => "shell",
            Self::Search => "search",
            Self::Delegate => "delegate",
            Self::OldDelegate => "old_delegate",
            Self::Plan => "plan",
            Self::Question => "question",
            Self::Other => "other",
            Self::Unknown => "unknown",
        }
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
    pub work: Work,
}

#[derive(Debug)]
pub struct ToolResult {
    pub tool_call_key: i64,
    pub outcome: Outcome,
    /// The files whose lines it lists, as a search does.
    pub listed_files: Vec<i64>,
    /// Read only where the call may be a check.
    pub summary: Summary,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Unknown,
    /// It ran, and the log does not say how it ended.
    Ran,
    Ok,
    Failed,
    /// The harness refused it as the model's mistake.
    Refused,
    /// The harness refused an edit because the file had not been read.
    Unread,
    /// A hook, a permission rule or auto mode kept it from running.
    Denied,
    Rejected,
    /// A plan or a question was turned down, which is ordinary review.
    Declined,
    /// Stopped because of another call.
    Cancelled,
    Interrupted,
}

impl Outcome {
    pub fn name(self) -> &'static str {
        match self {
            Self::Unknown | Self::Ran => "unknown",
            Self::Ok => "ok",
            Self::Failed | Self::Refused | Self::Unread => "failed",
            Self::Denied => "denied",
            Self::Rejected => "rejected",
            Self::Declined => "declined",
            Self::Cancelled | Self::Interrupted => "cancelled",
        }
    }

    pub fn is_refusal(self) -> bool {
        matches!(self, Self::Refused | Self::Unread)
    }

    pub fn on(self, kind: ToolKind) -> Self {
        let is_review = matches!(kind, ToolKind::Plan | ToolKind::Question);
        if self == Self::Rejected && is_review {
            Self::Declined
        } else {
            self
        }
    }
}

pub fn file_key(cwd: Option<&str>, path: &str) -> i64 {
    key(&names::resolve(cwd.unwrap_or_default(), path))
}

/// An access as it is counted, with its file's key.
pub fn keyed(access: Access, path: Option<&str>, cwd: Option<&str>) -> (Access, Option<i64>) {
    let is_aside = access == Access::Write && path.is_some_and(|path| is_scratch(path, cwd));
    let access = if is_aside { Access::Scratch } else { access };
    (access, path.map(|path| file_key(cwd, path)))
}

/// The folders above the project say nothing of a file.
pub fn within_project(path: &str, cwd: Option<&str>) -> String {
    let path = path.replace('\\', "/");
    let root = cwd.unwrap_or_default().replace('\\', "/") + "/";
    let inner = path.strip_prefix(&root).filter(|_| root.len() > 1);
    inner.unwrap_or(&path).to_owned()
}

/// Whether a file is only there for a moment, as a trial script or a commit message is.
pub fn is_scratch(path: &str, cwd: Option<&str>) -> bool {
    static SCRATCH: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = concat!(
            r"(?i-u)^(\./)?\.?(te?mp|scratch)/|^[/~]([ -~]*/)?tmp/|/var/folders/|/appdata/local/temp/",
            r"|(^|/)\.git/|\.(tmp|log)$|(^|/)scratch\.\w+$",
            r"|(^|/)\.?((commit|pr|issue)[-_]?(edit)?(msg|message|body|description)|msg)(\.txt|\.md)?$",
        );
        Regex::new(pattern).unwrap()
    });
    SCRATCH.is_match(&within_project(path, cwd))
}
