//! Tool calls: which files each touches, by paths that the thread has yet to resolve.

use serde_json::Value;

use super::outputs::Handle;
use super::script::{self, PATCH_OPENING};
use crate::base::keys::key;
use crate::base::text::{has_any, is_in};
use crate::logs::jsonl::Json;
use crate::logs::records::patch::patched_files;
use crate::logs::records::shell::{self, Access};
use crate::logs::records::tools::ToolKind;

const SHELLS: [&str; 5] = [
    "exec_command",
    "shell_command",
    "shell",
    "local_shell",
    "container.exec",
];
const POLLS: [&str; 2] = ["write_stdin", "wait"];
const WITHOUT_FILES: &str = "update_plan view_image web_search tool_search tool_suggest send_input send_message wait_agent \
    close_agent resume_agent list_agents followup_task list_mcp_resources list_mcp_resource_templates exec";

pub struct LoggedCall {
    pub key: Option<i64>,
    /// One, or as many as a script makes. A poll has none.
    pub uses: Vec<Use>,
    pub is_script: bool,
    pub polls: Option<Handle>,
    /// It has no output of its own to wait for.
    pub is_done: bool,
}

pub struct Use {
    pub tool: String,
    pub kind: ToolKind,
    pub command: Option<String>,
    pub folder: Option<String>,
    pub files: Vec<(Access, Option<String>)>,
}

fn kind_of(tool: &str) -> ToolKind {
    match tool {
        "spawn_agent" => ToolKind::Delegate,
        "request_user_input" => ToolKind::Question,
        _ if is_in(WITHOUT_FILES, tool) => ToolKind::Other,
        _ => ToolKind::Unknown,
    }
}

/// A command as one string, or as the words of one, such as `["bash", "-lc", SCRIPT]`.
pub fn script_of(command: Json) -> Option<String> {
    let words = || script_of_words(command.items().filter_map(Json::str).collect());
    command.str().map(str::to_owned).or_else(words)
}

fn script_of_words(words: Vec<&str>) -> Option<String> {
    match words.as_slice() {
        [] => None,
        [.., "-lc" | "-c" | "-Command", script] => Some((*script).to_owned()),
        [program, patch] if patch.starts_with(PATCH_OPENING) => Some(format!("{program}\n{patch}")),
        words => {
            let quoted = |word: &&str| format!("'{}'", word.replace('\'', ""));
            Some(Vec::from_iter(words.iter().map(quoted)).join(" "))
        }
    }
}

/// For totals, only the tools are told, and not what they were given.
pub fn read(kind: &str, payload: Json, is_for_totals: bool) -> LoggedCall {
    let [name, arguments, action] = payload.get_all(["name", "arguments", "action"]);
    let tool = name.name().unwrap_or(kind.trim_end_matches("_call"));
    let arguments = arguments.unless(is_for_totals).str();
    let arguments = arguments.and_then(|text| serde_json::from_str(text).ok());
    let arguments: Value = arguments.unwrap_or_default();
    let input = payload.get("input").str().or(arguments["input"].as_str());
    let id = |field: &str| {
        arguments[field]
            .as_i64()
            .or_else(|| arguments[field].as_str()?.parse().ok())
    };
    let is_script = tool == "exec" && kind == "custom_tool_call";
    let uses = if is_script {
        in_script(input.unwrap_or_default(), is_for_totals)
    } else if POLLS.contains(&tool) {
        Vec::new()
    } else {
        let command = arguments.get("cmd").unwrap_or(&arguments["command"]);
        let words = command.as_array().into_iter().flatten();
        let words = || script_of_words(words.filter_map(Value::as_str).collect());
        let text = command
            .as_str()
            .or(input.filter(|_| !is_for_totals))
            .map(str::to_owned)
            .or_else(words)
            .or_else(|| script_of(action.get("command")));
        let folder = arguments["workdir"]
            .as_str()
            .or(action.get("working_directory").str());
        vec![describe(tool, text, folder.map(str::to_owned))]
    };
    LoggedCall {
        key: payload.get("call_id").name().map(key),
        polls: id("session_id")
            .map(Handle::Session)
            .or(id("cell_id").map(Handle::Cell))
            .filter(|_| POLLS.contains(&tool)),
        is_done: kind == "web_search_call" && payload.get("status").is("completed"),
        uses,
        is_script,
    }
}

fn in_script(source: &str, is_for_totals: bool) -> Vec<Use> {
    let mut calls = script::calls(source);
    if calls.is_empty() {
        return vec![describe("exec", None, None)];
    }
    calls.retain(|call| !POLLS.contains(&&*call.tool));
    let each = calls.into_iter().map(|call| {
        let text = call.text.filter(|_| !is_for_totals);
        describe(&call.tool, text, call.folder)
    });
    each.collect()
}

/// `text` is a shell's command, or a patch.
fn describe(tool: &str, text: Option<String>, folder: Option<String>) -> Use {
    let (is_shell, mut command) = (SHELLS.contains(&tool), None);
    let patch = text.as_deref().and_then(|text| {
        let (before, patch) = text.split_once(PATCH_OPENING)?;
        (tool == "apply_patch" || (is_shell && before.contains("apply_patch")))
            .then_some((before, patch))
    });
    let (kind, files) = match (patch, &text) {
        (Some((before, patch)), _) => {
            let entered = before.trim().strip_prefix("cd ");
            let entered = entered.and_then(|rest| rest.split_once("&&"));
            let entered = entered.map(|(folder, _)| folder.trim().trim_matches(['"', '\'']));
            (ToolKind::Edit, patched_files(patch, entered))
        }
        (None, Some(script)) if is_shell => {
            command = Some(script.clone());
            match has_any(script, &["Get-Content", "Set-Content", "Select-String"]) {
                true => (ToolKind::Shell, shell::powershell_accesses(script)),
                false => (ToolKind::Shell, shell::file_accesses(script)),
            }
        }
        _ => (kind_of(tool), Vec::new()),
    };
    Use {
        tool: tool.to_owned(),
        kind,
        command,
        folder,
        files,
    }
}
