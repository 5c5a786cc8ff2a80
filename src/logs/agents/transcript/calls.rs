//! A tool call with its result. These agents name their tools' inputs nearly alike.

use crate::base::keys::{combine, key};
use crate::logs::jsonl::Json;
use crate::logs::records::checks::ends;
use crate::logs::records::listing::listed_paths;
use crate::logs::records::names::Names;
use crate::logs::records::patch::patched_files;
use crate::logs::records::paths::{file_key, resolve};
use crate::logs::records::rules::Rules;
use crate::logs::records::shell::{self, Access};
use crate::logs::records::tools::{CallOutcome, ToolKind, ToolResult, ToolUse, lookup_key};

pub struct Call {
    /// Some providers give the same ids again in each response.
    pub id: i64,
    pub kind: ToolKind,
    pub files: Vec<(Access, Option<String>)>,
    pub result: Option<CallResult>,
    tool: String,
    command: Option<String>,
    description: Option<String>,
    folder: Option<String>,
    lookup_key: i64,
}

pub struct CallResult {
    pub at: Option<i64>,
    pub outcome: CallOutcome,
    /// What the person typed when they rejected the call.
    pub feedback: Option<String>,
    listed: Vec<String>,
    ends: String,
}

impl CallResult {
    pub fn new(at: Option<i64>, outcome: CallOutcome, output: &str) -> Self {
        Self {
            at,
            outcome,
            feedback: None,
            listed: listed_paths(output).into_iter().map(Into::into).collect(),
            ends: ends(output),
        }
    }
}

impl Call {
    pub fn new(id: &str, tool: &str, mut kind: ToolKind, input: Json) -> Self {
        let first = |names| input.get_all::<4>(names).into_iter().find_map(Json::name);
        let file = first(["file_path", "filePath", "path", "absolute_path"]).map(str::to_owned);
        let [command, patch, description] = input.get_all(["command", "patchText", "description"]);
        if kind == ToolKind::Shell && command.str().is_none() {
            kind = ToolKind::Unknown;
        }
        let files = match kind {
            ToolKind::Read => vec![(Access::Read, file)],
            ToolKind::Edit if patch.is_present() => patched_files(patch.text(), None),
            ToolKind::Edit => vec![(Access::Edit, file)],
            ToolKind::Write => vec![(Access::Write, file)],
            // An unknown tool that names a file has most likely shown it.
            ToolKind::Search | ToolKind::Unknown => vec![(Access::Search, file)],
            ToolKind::Shell if tool == "powershell" => shell::powershell_accesses(command.text()),
            ToolKind::Shell => shell::file_accesses(command.text()),
            _ => Vec::new(),
        };
        let of_shell =
            |text: Option<&str>| Some(text.filter(|_| kind == ToolKind::Shell)?.to_owned());
        Self {
            id: key(id),
            kind,
            files,
            result: None,
            tool: tool.to_owned(),
            command: of_shell(command.str()),
            description: of_shell(description.str()),
            folder: of_shell(first(["workdir", "dir_path", "directory", "cwd"])),
            lookup_key: lookup_key(Some(tool), input, None),
        }
    }

    /// An error from this tool, as the first of `signs` in its `notice` says. An edit has no way to
    /// fail but by being refused.
    pub fn outcome_of_error(&self, notice: &str, signs: &[(&str, CallOutcome)]) -> CallOutcome {
        let opening = notice.lines().next().unwrap_or_default();
        match (CallOutcome::refused(opening, signs), self.kind) {
            (CallOutcome::Refused, ToolKind::Edit | ToolKind::Write) => CallOutcome::Refused,
            (CallOutcome::Refused, _) => CallOutcome::Failed,
            (named, _) => named,
        }
    }

    /// The call, and its result. `place` is its response's key, and its own number in that.
    pub(super) fn records(
        &self,
        place: [i64; 2],
        cwd: Option<&str>,
        (rules, names): (&Rules, &mut Names),
    ) -> (ToolUse, Option<ToolResult>) {
        let folder = self
            .folder
            .as_ref()
            .map(|own| resolve(cwd.unwrap_or_default(), own));
        let (cwd, command) = (folder.as_deref().or(cwd), self.command.as_deref());
        let tool = (names.label(Some(&self.tool)), self.kind);
        let mut call = rules.call(combine(&place), tool, &self.files, command, cwd);
        if let Some(description) = &self.description {
            rules.describe(&mut call, description);
        }
        let only_looks = matches!(self.kind, ToolKind::Read | ToolKind::Search)
            || command.is_some_and(|command| shell::only_looks(command, &call.files));
        call.lookup_key = only_looks.then_some(self.lookup_key);
        let result = self.result.as_ref().map(|result| {
            let summary = call.work.check.map(|_| rules.checks.summary(&result.ends));
            ToolResult {
                tool_call_key: call.key,
                outcome: result.outcome,
                listed_files: result
                    .listed
                    .iter()
                    .map(|path| file_key(cwd, path))
                    .collect(),
                summary: summary.unwrap_or_default(),
            }
        });
        (call, result)
    }
}
