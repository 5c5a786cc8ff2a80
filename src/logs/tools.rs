//! Tool calls and their results: which files they touch, and how they ended.

use super::names::{self, Names};
use super::rows::key;
use super::shell::{self, Access};
use super::user;
use crate::columns::Name;
use crate::jsonl::Json;

const REJECTION_OPENING: &str = "The user doesn't want to";
/// The harness's own notices are short. In a command's long output, "Cancelled" is just a word.
const NOTICE_BYTES: usize = 300;

#[derive(Debug)]
pub(super) struct ToolUse {
    pub key: i64,
    pub tool: Name,
    /// A file's key is `None` when the call does not say plainly which file it is.
    pub files: Vec<(Access, Option<i64>)>,
}

#[derive(Debug)]
pub(super) struct ToolResult {
    pub tool_call_key: i64,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Outcome {
    Unknown,
    Ok,
    Failed,
    Rejected,
    /// A plan or a question was turned down, which is ordinary review.
    Declined,
    /// Stopped because of another call.
    Cancelled,
    Interrupted,
}

impl Outcome {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Unknown => "unknown",
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Rejected => "rejected",
            Self::Declined => "declined",
            Self::Cancelled | Self::Interrupted => "cancelled",
        }
    }

    pub(super) fn on(self, tool: &str) -> Self {
        let is_review = matches!(tool, "ExitPlanMode" | "AskUserQuestion");
        if self == Self::Rejected && is_review {
            Self::Declined
        } else {
            self
        }
    }
}

pub(super) fn file_key(cwd: Option<&str>, path: &str) -> i64 {
    key(&names::resolve(cwd.unwrap_or_default(), path))
}

pub(super) fn read_use(key: i64, block: Json, cwd: Option<&str>, names: &mut Names) -> ToolUse {
    let (tool, input) = (block.get("name").name(), block.get("input"));
    let named = |access, field| {
        vec![(
            access,
            input
                .get(field)
                .name()
                .or_else(|| input.get("file_path").name())
                .map(|path| file_key(cwd, path)),
        )]
    };
    let files = match tool.unwrap_or_default() {
        "Read" | "View" => named(Access::Read, "file_path"),
        "NotebookRead" => named(Access::Read, "notebook_path"),
        "Edit" | "MultiEdit" => named(Access::Edit, "file_path"),
        "NotebookEdit" => named(Access::Edit, "notebook_path"),
        "Write" => named(Access::Write, "file_path"),
        "Bash" => shell::file_accesses(input.get("command").str().unwrap_or_default())
            .into_iter()
            .map(|(access, path)| (access, path.map(|path| file_key(cwd, &path))))
            .collect(),
        // File servers agree on these names.
        tool if tool.starts_with("mcp__") => match tool.rsplit("__").next() {
            Some("read_file" | "read_text_file") => named(Access::Read, "path"),
            Some("edit_file") => named(Access::Edit, "path"),
            Some("write_file") => named(Access::Write, "path"),
            _ => Vec::new(),
        },
        _ => Vec::new(),
    };
    ToolUse {
        key,
        tool: names.label(tool),
        files,
    }
}

pub(super) fn result_blocks(line: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    let blocks = line.get("message").get("content").items();
    blocks.filter(|block| block.get("type").str() == Some("tool_result"))
}

fn error_text(block: Json<'_>) -> Option<&str> {
    let text = || {
        user::texts(block.get("content"))
            .next()
            .unwrap_or_default()
            .trim_start()
    };
    block.get("is_error").is_true().then(text)
}

pub(super) fn read_result(block: Json) -> ToolResult {
    let is_cancelled = |text: &str| {
        let is_notice = text.len() <= NOTICE_BYTES || text.starts_with("<tool_use_error>");
        is_notice && (text.contains("Sibling tool call errored") || text.contains("Cancelled"))
    };
    let outcome = match error_text(block) {
        None => Outcome::Ok,
        Some(text) if text.starts_with(REJECTION_OPENING) => Outcome::Rejected,
        Some(text) if text.starts_with(user::INTERRUPT_MARKER) => Outcome::Interrupted,
        Some(text) if is_cancelled(text) => Outcome::Cancelled,
        Some(_) => Outcome::Failed,
    };
    ToolResult {
        tool_call_key: key(block.get("tool_use_id").str().unwrap_or_default()),
        outcome,
    }
}

/// What the person typed when they rejected a call.
pub(super) fn rejection_feedback(block: Json<'_>) -> Option<&str> {
    let text = error_text(block).filter(|text| text.starts_with(REJECTION_OPENING))?;
    Some(text.split_once("the user said:")?.1.trim()).filter(|said| !said.is_empty())
}
