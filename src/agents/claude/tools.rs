//! Tool calls and their results: which files they touch, and how they ended.

use super::content;
use crate::jsonl::Json;
use crate::keys::key;
use crate::records::names::Names;
use crate::records::shell::{self, Access};
use crate::records::tools::{Outcome, ToolKind, ToolResult, ToolUse, file_key};

const REJECTION_OPENING: &str = "The user doesn't want to";
/// The harness's own notices are short. In a command's long output, "Cancelled" is just a word.
const NOTICE_BYTES: usize = 300;

pub(crate) fn kind(tool: &str) -> ToolKind {
    match tool {
        "Read" | "View" | "NotebookRead" => ToolKind::Read,
        "Edit" | "MultiEdit" | "NotebookEdit" => ToolKind::Edit,
        "Write" => ToolKind::Write,
        "Bash" => ToolKind::Shell,
        "Grep" | "Glob" => ToolKind::Search,
        "Agent" => ToolKind::Delegate,
        "Task" => ToolKind::OldDelegate,
        "ExitPlanMode" => ToolKind::Plan,
        "AskUserQuestion" => ToolKind::Question,
        // File servers agree on these names.
        _ if tool.starts_with("mcp__") => match tool.rsplit("__").next() {
            Some("read_file" | "read_text_file") => ToolKind::Read,
            Some("edit_file") => ToolKind::Edit,
            Some("write_file") => ToolKind::Write,
            _ => ToolKind::Other,
        },
        _ => ToolKind::Other,
    }
}

pub(super) fn read_use(key: i64, block: Json, cwd: Option<&str>, names: &mut Names) -> ToolUse {
    let (tool, input) = (block.get("name").name(), block.get("input"));
    let named = |access| {
        let own = if tool.is_some_and(|tool| tool.starts_with("mcp__")) {
            "path"
        } else {
            "notebook_path"
        };
        let paths = input.get_all([own, "file_path"]);
        let path = paths.into_iter().find_map(Json::name);
        vec![(access, path.map(|path| file_key(cwd, path)))]
    };
    let kind = kind(tool.unwrap_or_default());
    let files = match kind {
        ToolKind::Read => named(Access::Read),
        ToolKind::Edit => named(Access::Edit),
        ToolKind::Write => named(Access::Write),
        ToolKind::Shell => shell::file_accesses(input.get("command").str().unwrap_or_default())
            .into_iter()
            .map(|(access, path)| (access, path.map(|path| file_key(cwd, &path))))
            .collect(),
        _ => Vec::new(),
    };
    ToolUse {
        key,
        tool: names.label(tool),
        kind,
        files,
    }
}

fn error_text(block: Json<'_>) -> Option<&str> {
    let text = || {
        content::texts(block.get("content"))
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
        Some(text) if text.starts_with(content::INTERRUPT_MARKER) => Outcome::Interrupted,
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
