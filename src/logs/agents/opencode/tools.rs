//! OpenCode's tools, and how it words what became of a call.

use crate::base::text::is_in;
use crate::logs::agents::transcript::{self, Call, CallResult};
use crate::logs::jsonl::Json;
use crate::logs::records::tools::{CallOutcome, ToolKind};

pub const NAMES: &str = "apply_patch bash batch codesearch edit execute glob grep invalid list lsp multiedit \
    patch plan_enter plan_exit question read shell skill subagent task todoread todowrite webfetch websearch write";
const FEEDBACK: &str = "with the following feedback: ";
const SIGNS: [(&str, CallOutcome); 16] = [
    ("The user rejected permission", CallOutcome::Rejected),
    ("The user dismissed", CallOutcome::Rejected),
    ("has specified a rule", CallOutcome::Denied),
    ("Permission denied: ", CallOutcome::Denied),
    ("Tool execution aborted", CallOutcome::Cancelled),
    ("Tool execution interrupted", CallOutcome::Cancelled),
    ("with invalid arguments", CallOutcome::Malformed),
    ("You must read", CallOutcome::Unread),
    ("has been modified since", CallOutcome::Stale),
    ("Could not find oldString", CallOutcome::Unmatched),
    ("oldString not found", CallOutcome::Unmatched),
    ("Failed to find expected lines", CallOutcome::Unmatched),
    ("matches for oldString", CallOutcome::Ambiguous),
    ("oldString found multiple times", CallOutcome::Ambiguous),
    ("File not found", CallOutcome::NoSuchFile),
    ("no such file", CallOutcome::NoSuchFile),
];

fn kind(tool: &str) -> ToolKind {
    match tool {
        "read" => ToolKind::Read,
        "edit" | "multiedit" | "patch" | "apply_patch" => ToolKind::Edit,
        "write" => ToolKind::Write,
        "bash" | "shell" => ToolKind::Shell,
        "grep" | "glob" => ToolKind::Search,
        "task" | "subagent" => ToolKind::Delegate,
        "plan_exit" => ToolKind::Plan,
        "question" => ToolKind::Question,
        // These two call other tools.
        "batch" | "execute" => ToolKind::Unknown,
        _ if is_in(NAMES, tool) => ToolKind::Other,
        _ => ToolKind::Unknown,
    }
}

pub fn read(part: Json) -> Call {
    let [tool, name, state] = part.get_all(["tool", "name", "state"]);
    let tool = tool.str().or(name.str()).unwrap_or_default();
    let mut call = Call::new("", tool, kind(tool), state.get("input"));
    let [status, output, content, error, metadata] =
        state.get_all(["status", "output", "content", "error", "metadata"]);
    let output = transcript::text(if output.is_present() { output } else { content });
    let notice = error.str().unwrap_or(error.get("message").text());
    let is_rejected = error.get("type").is("permission.rejected");
    let outcome = match status.text() {
        "error" if is_rejected => CallOutcome::Rejected,
        "error" => call.outcome_of_error(notice, &SIGNS),
        // A call that fits no tool is given to this one.
        "completed" if tool == "invalid" => CallOutcome::Malformed,
        "completed" if call.kind != ToolKind::Shell => CallOutcome::Ok,
        "completed" => match metadata.get("exit").number() {
            Some(code) => CallOutcome::of_exit(code as i64),
            None if output.contains("User aborted the command") => CallOutcome::Cancelled,
            None if output.contains("exceeding timeout") => CallOutcome::Failed,
            // It was killed, or is still running.
            None if metadata.get("exit").is_present() || metadata.get("status").is("running") => {
                CallOutcome::Unknown
            }
            None => CallOutcome::Ran,
        },
        _ => return call,
    };
    let ended = [
        state.get("time").get("end"),
        part.get("time").get("completed"),
    ];
    // A search opens with the number of its matches.
    let found = output.split_once('\n').filter(|_| tool == "grep");
    let shown = found.map_or(&*output, |(_, matches)| matches);
    let mut result = CallResult::new(ended.into_iter().find_map(Json::epoch_ms), outcome, shown);
    result.feedback = notice.split_once(FEEDBACK).map(|(_, said)| said.to_owned());
    call.result = Some(result);
    call
}
