//! Gemini CLI's tools, and how it words what became of a call.

use crate::base::text::is_in;
use crate::logs::agents::transcript::{Call, CallResult};
use crate::logs::jsonl::Json;
use crate::logs::records::shell::Access;
use crate::logs::records::tools::{CallOutcome, ToolKind};

pub const NAMES: &str = "activate_skill ask_user cli_help codebase_investigator complete_task delegate_to_agent \
    enter_plan_mode exit_plan_mode generalist get_internal_docs glob google_web_search grep_search invoke_agent \
    list_background_processes list_directory list_mcp_resources read_background_output read_file read_many_files \
    read_mcp_resource replace run_shell_command save_memory search_file_content update_topic web_fetch write_file \
    write_todos";
const SIGNS: [(&str, CallOutcome); 10] = [
    ("denied by policy", CallOutcome::Denied),
    ("Tool execution blocked", CallOutcome::Denied),
    ("not found in registry", CallOutcome::Malformed),
    ("Could not find an exact match", CallOutcome::Unmatched),
    (" 0 occurrences found", CallOutcome::Unmatched),
    (" but found ", CallOutcome::Ambiguous),
    ("File not found", CallOutcome::NoSuchFile),
    ("ENOENT", CallOutcome::NoSuchFile),
    ("params must ", CallOutcome::Malformed),
    ("params/", CallOutcome::Malformed),
];
/// The lines that the CLI puts after a command's own output.
const TRAILERS: [&str; 5] = [
    "Error: (none)",
    "Exit Code: ",
    "Signal: ",
    "Background PIDs: ",
    "Process Group PGID: ",
];

fn kind(tool: &str) -> ToolKind {
    match tool {
        "read_file" | "read_many_files" => ToolKind::Read,
        "replace" => ToolKind::Edit,
        "write_file" => ToolKind::Write,
        "run_shell_command" => ToolKind::Shell,
        "glob" | "grep_search" | "search_file_content" => ToolKind::Search,
        "invoke_agent" | "delegate_to_agent" | "codebase_investigator" | "generalist" => {
            ToolKind::Delegate
        }
        "exit_plan_mode" => ToolKind::Plan,
        "ask_user" => ToolKind::Question,
        _ if is_in(NAMES, tool) => ToolKind::Other,
        _ => ToolKind::Unknown,
    }
}

pub fn read(logged: Json) -> Call {
    let [tool, input, status, result] = logged.get_all(["name", "args", "status", "result"]);
    let mut call = Call::new("", tool.text(), kind(tool.text()), input);
    if tool.is("read_many_files") {
        let patterns = input
            .get_all(["include", "paths"])
            .into_iter()
            .flat_map(Json::items);
        let path = |pattern: Json| {
            pattern
                .str()
                .filter(|path| !path.contains('*'))
                .map(Into::into)
        };
        call.files = patterns
            .map(|pattern| (Access::Read, path(pattern)))
            .collect();
    }
    let first = result.items().next().unwrap_or(result);
    let response = first.get("functionResponse").get("response");
    let [output, notice] = response.get_all(["output", "error"]).map(Json::text);
    let (outcome, shown) = match (status.text(), call.kind) {
        ("cancelled", _) if notice.contains("User denied") || notice.contains("did not allow") => {
            (CallOutcome::Rejected, String::new())
        }
        ("cancelled", _) => (CallOutcome::Cancelled, String::new()),
        ("error", _) => (call.outcome_of_error(notice, &SIGNS), String::new()),
        ("success", ToolKind::Shell) => command_result(output),
        ("success", _) => {
            let files = output
                .lines()
                .filter_map(|line| line.strip_prefix("File: "));
            (
                CallOutcome::Ok,
                files.flat_map(|path| [path, ":\n"]).collect(),
            )
        }
        _ => return call,
    };
    call.result = Some(CallResult::new(
        logged.get("timestamp").timestamp_ms(),
        outcome,
        &shown,
    ));
    call
}

/// How a command ended, and what it printed. An exit code of 0 goes unsaid.
fn command_result(output: &str) -> (CallOutcome, String) {
    let notice = output
        .lines()
        .find(|line| !line.starts_with('<'))
        .unwrap_or_default();
    let printed = match output.split_once("Output: ") {
        _ if notice.contains("cancelled by user") => {
            return (CallOutcome::Cancelled, String::new());
        }
        _ if notice.contains("exceeded the timeout") => {
            return (CallOutcome::Failed, String::new());
        }
        Some((_, printed)) => printed,
        // It was left running, or the log has lost its end.
        None => return (CallOutcome::Unknown, String::new()),
    };
    // A long output is cut down later, in the log too.
    let masked = printed.rsplit_once("\n\nOutput too large.");
    let printed = masked.map_or(printed, |(kept, _)| kept).trim_end();
    let mut printed = printed.trim_end_matches("</untrusted_context>").trim_end();
    let mut outcome = if masked.is_some() {
        CallOutcome::Ran
    } else {
        CallOutcome::Ok
    };
    while let Some((before, last)) = printed.rsplit_once('\n')
        && let Some(trailer) = TRAILERS.iter().find(|trailer| last.starts_with(**trailer))
    {
        let is_trouble = matches!(*trailer, "Exit Code: " | "Signal: ");
        if is_trouble && !matches!(&last[trailer.len()..], "0" | "(none)") {
            outcome = CallOutcome::Failed;
        }
        printed = before;
    }
    (outcome, printed.to_owned())
}
