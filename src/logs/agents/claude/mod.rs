//! Claude Code. `docs/logs.md` says how each kind of line is counted.

mod abridge;
mod assistant;
mod content;
mod cowork;
mod facts;
mod folders;
pub mod hooks;
mod limits;
mod line;
mod models;
mod setup;
pub mod status_line;
pub mod thinking;
mod tools;
mod usage;
mod user;

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use super::agent::{Agent, PublicNames, Wording};
use crate::logs::jsonl::discover::Found;
use crate::logs::jsonl::{self, Json, Position, Tally};
use crate::logs::records::rules::Rules;
use crate::logs::records::{Conventions, LogFile, Record};
pub use folders::config_folders;
pub use tools::kind as tool_kind;

pub struct ClaudeCode;

impl Agent for ClaudeCode {
    fn id(&self) -> &'static str {
        "claude"
    }

    fn wording(&self) -> Wording {
        Wording {
            name: "Claude Code",
            folder_variable: folders::CONFIG_VARIABLE,
            retention: "Claude Code deletes its logs after 30 days",
            resume: "claude --resume",
            terms: include_str!("terms.txt"),
        }
    }

    fn conventions(&self) -> Conventions {
        facts::CONVENTIONS
    }

    fn default_logs(&self) -> Vec<PathBuf> {
        folders::default_logs()
    }

    fn pass_over(&self, files: &mut Vec<Found>) {
        files.retain(|file| !cowork::is_beside_transcripts(&file.path));
    }

    fn changelogs(&self, roots: &[PathBuf]) -> Vec<PathBuf> {
        let folders = roots.iter().cloned().chain(config_folders());
        let config = |folder: PathBuf| {
            if folder.ends_with("projects") {
                folder.with_file_name("")
            } else {
                folder
            }
        };
        folders
            .map(|folder| config(folder).join("cache").join("changelog.md"))
            .collect()
    }

    /// Its logs open with no header, so it takes every file, and finds no record in the wrong ones.
    fn recognise(&self, file: &Found) -> Option<LogFile> {
        let text = |part: Option<&OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
        let stem = text(file.path.file_stem());
        Some(LogFile {
            is_subagent: stem.starts_with("agent-")
                || file.relative.iter().any(|part| part == "subagents"),
            folder: text(file.path.parent().and_then(Path::file_name)),
            session_id: stem,
            project: cowork::project(&file.path),
        })
    }

    fn read(
        &self,
        file: &Found,
        rules: &Rules,
        progress: &(dyn Fn(u64) + Sync),
        consume: &mut (dyn FnMut(Record, Position) + Send),
    ) -> io::Result<Tally> {
        jsonl::read(file, || line::ClaudeReader::new(rules), progress, consume)
    }

    fn spoken_texts(&self, line: Json) -> Vec<String> {
        line::spoken_texts(line)
    }

    fn request_id<'a>(&self, line: Json<'a>) -> Option<&'a str> {
        line.get("requestId").name()
    }

    fn title<'a>(&self, line: Json<'a>) -> Option<(usize, &'a str)> {
        let kinds = [
            ("summary", "summary"),
            ("ai-title", "aiTitle"),
            ("custom-title", "customTitle"),
        ];
        let place = kinds
            .iter()
            .position(|(kind, _)| line.get("type").is(kind))?;
        Some((place, line.get(kinds[place].1).str()?))
    }

    fn counts(&self) -> &'static str {
        facts::COUNTS
    }

    fn model_key(&self, name: &str) -> Option<String> {
        models::key(name)
    }

    fn is_unattended(&self, input: Option<&serde_json::Value>) -> bool {
        user::is_run_by_program() || input.is_some_and(|input| input["source"] == "compact")
    }

    fn public_names(&self) -> PublicNames {
        facts::PUBLIC_NAMES
    }
}
