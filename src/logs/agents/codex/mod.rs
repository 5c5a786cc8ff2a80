//! Codex. `docs/codex.md` says how each kind of line is counted.

mod abridge;
mod calls;
mod facts;
mod folders;
mod limits;
mod line;
mod models;
mod outputs;
mod replay;
mod rollout;
pub mod script;
mod tiers;
mod tools;

use std::io;
use std::path::PathBuf;

use super::agent::{Agent, PublicNames, Wording};
use crate::logs::jsonl::discover::Found;
use crate::logs::jsonl::{self, Json, Position, Tally};
use crate::logs::records::rules::Rules;
use crate::logs::records::{Conventions, LogFile, Record};

pub struct Codex;

impl Agent for Codex {
    fn id(&self) -> &'static str {
        "codex"
    }

    fn wording(&self) -> Wording {
        Wording {
            name: "Codex",
            folder_variable: "CODEX_HOME",
            retention: "logs get deleted",
            resume: "codex resume",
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
        folders::pass_over(files);
    }

    fn changelogs(&self, _roots: &[PathBuf]) -> Vec<PathBuf> {
        Vec::new()
    }

    /// By its first record, or by its name if that is damaged.
    fn recognise(&self, file: &Found) -> Option<LogFile> {
        let mut first = None;
        // A pipe has no size, and can be read only once.
        if file.bytes > 0 {
            let mut look = |line: Json| {
                let subagent = line.get("payload").get("source").get("subagent");
                first.get_or_insert((line::is_codex(line), subagent.is_present()));
            };
            jsonl::read_line_at(&file.path, 0, &mut look).ok()?;
        }
        let (is_codex, is_subagent) =
            first.unwrap_or((folders::rollout_name(file).is_some(), false));
        let session_id = file.path.file_stem()?.to_string_lossy().into_owned();
        is_codex.then(|| LogFile {
            session_id,
            folder: "unknown".into(),
            is_subagent,
            project: None,
        })
    }

    fn read(
        &self,
        file: &Found,
        rules: &Rules,
        progress: &(dyn Fn(u64) + Sync),
        consume: &mut (dyn FnMut(Record, Position) + Send),
    ) -> io::Result<Tally> {
        let mut rollout = rollout::Rollout::default();
        let reader = || line::CodexReader {
            rules,
            names: <_>::default(),
        };
        let tally = jsonl::read(file, reader, progress, |item, at| {
            rollout.add(item, at, rules);
            rollout
                .tiers
                .ready()
                .for_each(|(record, at)| consume(record, at));
        })?;
        rollout.finish();
        rollout
            .tiers
            .ready()
            .for_each(|(record, at)| consume(record, at));
        Ok(tally)
    }

    fn spoken_texts(&self, line: Json) -> Vec<String> {
        line::spoken_texts(line)
    }

    fn request_id<'a>(&self, line: Json<'a>) -> Option<&'a str> {
        line.get("payload").get("response_id").name()
    }

    fn title<'a>(&self, line: Json<'a>) -> Option<(usize, &'a str)> {
        Some((0, line.get("payload").get("thread_name").str()?))
    }

    fn counts(&self) -> &'static str {
        facts::COUNTS
    }

    fn model_key(&self, name: &str) -> Option<String> {
        models::key(name)
    }

    fn public_names(&self) -> PublicNames {
        facts::PUBLIC_NAMES
    }
}
