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

use super::agent::{Agent, PublicNames, Reader, Wording};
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
        let is_private = |file: &Found| file.is_named(".credentials.json .claude.json");
        files.retain(|file| !is_private(file) && !cowork::is_beside_transcripts(&file.path));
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

    /// What has no record to go by is taken for its own, so that a pipe is read and damage is told.
    fn recognise(&self, log: &Found, record: Json) -> Option<LogFile> {
        let text = |part: Option<&OsStr>| part.unwrap_or_default().to_string_lossy().into_owned();
        let stem = text(log.path.file_stem());
        let is_among_subagents = log.relative.iter().any(|part| part == "subagents");
        let is_own = !record.is_present()
            || line::is_claude(record)
            || (is_among_subagents && log.is_named("journal.jsonl"));
        is_own.then(|| LogFile {
            is_subagent: stem.starts_with("agent-") || is_among_subagents,
            folder: text(log.path.parent().and_then(Path::file_name)),
            session_id: stem,
            project: cowork::project(&log.path),
            is_of_one_thread: false,
        })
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

impl Reader for ClaudeCode {
    fn read(
        &self,
        log: &Found,
        rules: &Rules,
        progress: &(dyn Fn(u64) + Sync),
        consume: &mut (dyn FnMut(Record, Position) + Send),
    ) -> io::Result<Tally> {
        jsonl::read(log, || line::ClaudeReader::new(rules), progress, consume)
    }

    fn texts_at(&self, log: &Found, locators: &[u64]) -> io::Result<Vec<(u64, String)>> {
        jsonl::pick_at(&log.path, locators, line::spoken_texts)
    }

    fn title(&self, log: &Found) -> io::Result<Option<String>> {
        // Each kind outranks those before it.
        let kinds = [
            ("summary", "summary"),
            ("ai-title", "aiTitle"),
            ("custom-title", "customTitle"),
        ];
        let titles = jsonl::pick_all(&log.path, |line| {
            let rank = kinds
                .iter()
                .position(|(kind, _)| line.get("type").is(kind))?;
            Some((rank, line.get(kinds[rank].1).str()?.to_owned()))
        })?;
        let best = titles.into_iter().max_by_key(|(rank, _)| *rank);
        Ok(best.map(|(_, title)| title))
    }

    fn request_ids(&self, log: &Found) -> io::Result<Vec<String>> {
        jsonl::pick_all(&log.path, |line| {
            Some(line.get("requestId").name()?.to_owned())
        })
    }
}
