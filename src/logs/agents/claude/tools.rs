//! Tool calls and their results: which files they touch, and how they ended.

use std::sync::LazyLock;

use regex::Regex;

use super::{content, facts};
use crate::base::keys::key;
use crate::base::text::{is_in, opens_with_any};
use crate::logs::jsonl::Json;
use crate::logs::records::Envelope;
use crate::logs::records::checks::{CheckRules, Printout};
use crate::logs::records::listing::listed_files;
use crate::logs::records::names::Names;
use crate::logs::records::paths::resolve;
use crate::logs::records::rules::Rules;
use crate::logs::records::shell::{self, Access};
use crate::logs::records::tools::{CallOutcome, ToolKind, ToolResult, ToolUse, lookup_key};

const REJECTION_OPENING: &str = "The user doesn't want to";
/// The harness's own notices are short. In a command's long output, "Cancelled" is just a word.
const NOTICE_BYTES: usize = 300;
const WITHOUT_FILES: &str = "TodoWrite TodoRead TaskCreate TaskUpdate TaskList TaskGet TaskOutput TaskStop \
    ToolSearch Skill SlashCommand WebFetch WebSearch EnterPlanMode EnterWorktree ExitWorktree BashOutput \
    KillBash KillShell LS Monitor Workflow SendMessage SendUserFile TeamCreate TeamDelete ScheduleWakeup \
    CronCreate CronDelete CronList RemoteTrigger PushNotification StructuredOutput ListMcpResourcesTool";
const MISTAKES: [(&str, CallOutcome); 8] = [
    ("InputValidationError", CallOutcome::Malformed),
    ("modified since read", CallOutcome::Stale),
    ("changed since it was last read", CallOutcome::Stale),
    ("String to replace not found", CallOutcome::Unmatched),
    ("matches of the string to replace", CallOutcome::Ambiguous),
    ("Blocked: sleep", CallOutcome::Sleeping),
    ("Blocked: standalone sleep", CallOutcome::Sleeping),
    (" does not exist", CallOutcome::NoSuchFile),
];
/// How hooks, permission rules and auto mode word a denial.
static DENIAL: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = concat!(
        r"(?i-u)^(<tool_use_error>|error: )?(hook )?pretooluse\b|^[ -~]{0,60}(blocked|denied|stopped) by [ -~]{0,25}hook",
        r"|^(<tool_use_error>|error: )?(permission (to use|to read|to edit|for this|denied by|request)|claude requested permission",
        r"|this command requires approval|[ -~]{0,60}(denied by your permission|so auto mode cannot))",
    );
    Regex::new(pattern).unwrap()
});

pub fn kind(tool: &str) -> ToolKind {
    match tool {
        "Read" | "View" | "NotebookRead" => ToolKind::Read,
        "Edit" | "MultiEdit" | "NotebookEdit" => ToolKind::Edit,
        "Write" => ToolKind::Write,
        "Bash" | "PowerShell" => ToolKind::Shell,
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
            _ => ToolKind::Unknown,
        },
        _ if is_in(WITHOUT_FILES, tool) => ToolKind::Other,
        _ => ToolKind::Unknown,
    }
}

pub fn read_use(
    key: i64,
    block: Json,
    envelope: &Envelope,
    rules: &Rules,
    names: &mut Names,
) -> ToolUse {
    let cwd = envelope.cwd.as_deref();
    let tool = block.get("name").name();
    let input = block.get("input").unless(rules.is_for_totals);
    let paths = input.get_all([
        "notebook_path",
        "file_path",
        "path",
        "filePath",
        "relative_path",
        "file",
    ]);
    let path = paths.into_iter().find_map(Json::name);
    let file = path.map(str::to_owned);
    let (mut kind, script) = (kind(tool.unwrap_or_default()), input.get("command").str());
    if kind == ToolKind::Shell && script.is_none() {
        kind = ToolKind::Unknown;
    }
    let named = match kind {
        ToolKind::Read => vec![(Access::Read, file)],
        ToolKind::Edit if path.is_some_and(|path| is_loaded(path, envelope)) => {
            vec![(Access::Search, file.clone()), (Access::Edit, file)]
        }
        ToolKind::Edit => vec![(Access::Edit, file)],
        ToolKind::Write if path.is_some_and(is_own_note) => vec![(Access::Scratch, file)],
        ToolKind::Write => vec![(Access::Write, file)],
        // An unknown tool that names a file has most likely shown it.
        ToolKind::Search | ToolKind::Unknown => vec![(Access::Search, file)],
        ToolKind::Shell if tool == Some("PowerShell") => {
            shell::powershell_accesses(script.unwrap_or_default())
        }
        ToolKind::Shell => shell::file_accesses(script.unwrap_or_default()),
        _ => Vec::new(),
    };
    let script = script.filter(|_| kind == ToolKind::Shell);
    let mut call = rules.call(key, (names.label(tool), kind), &named, script, cwd);
    if let Some(description) = script.and(input.get("description").str()) {
        rules.describe(&mut call, description);
    }
    let only_looks = matches!(kind, ToolKind::Read | ToolKind::Search)
        || script.is_some_and(|script| shell::only_looks(script, &call.files));
    call.lookup_key = only_looks.then(|| lookup_key(tool, input, cwd));
    call.is_tool_search = tool == Some("ToolSearch");
    call
}

/// Instructions in the working directory or above it, and the person's own, are loaded unasked.
fn is_loaded(path: &str, envelope: &Envelope) -> bool {
    if !path.ends_with(".md") {
        return false;
    }
    let cwd = envelope.cwd.as_deref().unwrap_or_default();
    let file = resolve(cwd, path).to_lowercase();
    let is_instructions = |(_, name): &(&str, &str)| {
        let mut known = facts::instruction_files(&envelope.cli_version).iter();
        known.any(|known| known.eq_ignore_ascii_case(name))
    };
    let folder = file.rsplit_once('/').filter(is_instructions);
    let folder = folder.map(|(folder, _)| folder.trim_end_matches("/.claude"));
    let is_above = |folder: &str| {
        format!("{}/", resolve(cwd, cwd).to_lowercase()).starts_with(&format!("{folder}/"))
    };
    folder.is_some_and(|folder| folder == "~" || is_above(folder))
        || file.ends_with("/memory/memory.md")
}

/// The agent keeps its plans and memories as files, which are no part of the work.
fn is_own_note(path: &str) -> bool {
    let path = path.replace('\\', "/");
    path.contains("/.claude/plans/") || path.contains("/.claude/projects/")
}

fn error_text(block: Json<'_>) -> Option<&str> {
    block.get("is_error").is_true().then_some(())?;
    let text = content::texts(block.get("content")).next();
    Some(text.unwrap_or_default().trim_start())
}

pub fn call_key(result: Json) -> i64 {
    key(result.get("tool_use_id").text())
}

/// `denial` is the `toolDenialKind` of its line, which outranks its text. `checks` are given where the call may be one.
pub fn read_result(
    block: Json,
    denial: Option<&str>,
    cwd: Option<&str>,
    checks: Option<&CheckRules>,
) -> ToolResult {
    let output = content::texts(block.get("content")).next();
    let outcome = match denial {
        Some("user-rejected") => CallOutcome::Rejected,
        Some("interrupted" | "cancelled") => CallOutcome::Cancelled,
        Some(_) => CallOutcome::Denied,
        None => (output.and_then(outcome_of_notice))
            .or_else(|| error_text(block).map(outcome_of_error))
            .unwrap_or(CallOutcome::Ok),
    };
    let output = output.unwrap_or_default();
    ToolResult {
        tool_call_key: call_key(block),
        summary: checks.map_or(Printout::default(), |checks| checks.summary(output)),
        outcome,
        listed_files: listed_files(
            if outcome == CallOutcome::Ok {
                output
            } else {
                ""
            },
            cwd,
        ),
    }
}

/// The harness does not always mark its notices as errors.
fn outcome_of_notice(text: &str) -> Option<CallOutcome> {
    let text = text.trim_start();
    let text = text.strip_prefix("<tool_use_error>").unwrap_or(text);
    match text.strip_prefix(content::CALL_NOTICE) {
        Some(what) if what.starts_with("refused by user") => Some(CallOutcome::Rejected),
        Some(what) if what.starts_with("result not in") => Some(CallOutcome::Unknown),
        Some(_) => Some(CallOutcome::Cancelled),
        None => opens_with_any(text, &content::STOP_NOTICES).then_some(CallOutcome::Cancelled),
    }
}

fn outcome_of_error(text: &str) -> CallOutcome {
    let notice = text.strip_prefix("<tool_use_error>");
    let said = notice.unwrap_or(text);
    let is_short = text.len() <= NOTICE_BYTES && !text.starts_with("Exit code");
    let is_cancelled = said.starts_with("Cancelled")
        || said.starts_with("Sibling tool call errored")
        || (is_short
            && notice.is_none()
            && (said.contains("Sibling tool call errored") || said.contains("Cancelled")));
    if text.starts_with(REJECTION_OPENING) {
        CallOutcome::Rejected
    } else if text.starts_with(content::INTERRUPT_MARKER) {
        CallOutcome::Interrupted
    } else if is_cancelled {
        CallOutcome::Cancelled
    } else if said.starts_with("File has not been read yet") {
        CallOutcome::Unread
    } else if !text.starts_with("Exit code") && DENIAL.is_match(text) {
        CallOutcome::Denied
    } else if notice.is_some() {
        CallOutcome::refused(said.lines().next().unwrap_or(said), &MISTAKES)
    } else {
        CallOutcome::Failed
    }
}

/// What the person typed when they rejected a call.
pub fn rejection_feedback(block: Json<'_>) -> Option<&str> {
    let text = error_text(block).filter(|text| text.starts_with(REJECTION_OPENING))?;
    Some(text.split_once("the user said:")?.1.trim()).filter(|said| !said.is_empty())
}
