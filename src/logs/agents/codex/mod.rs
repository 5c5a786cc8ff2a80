//! Codex. `docs/agents.md` says how each kind of line is counted.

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

use super::agent::{Agent, PublicNames, Reader, Wording};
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

    fn recognise(&self, log: &Found, record: Json) -> Option<LogFile> {
        let is_own = match record.is_present() {
            true => line::is_codex(record),
            false => folders::rollout_name(log).is_some(),
        };
        let subagent = record.get("payload").get("source").get("subagent");
        let stem = log.path.file_stem().filter(|_| is_own)?;
        Some(LogFile {
            session_id: stem.to_string_lossy().into_owned(),
            folder: "unknown".into(),
            is_subagent: subagent.is_present(),
            ..LogFile::default()
        })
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

impl Reader for Codex {
    fn read(
        &self,
        log: &Found,
        rules: &Rules,
        progress: &(dyn Fn(u64) + Sync),
        consume: &mut (dyn FnMut(Record, Position) + Send),
    ) -> io::Result<Tally> {
        let mut rollout = rollout::Rollout::default();
        let reader = || line::CodexReader {
            rules,
            names: <_>::default(),
        };
        let tally = jsonl::read(log, reader, progress, |item, at| {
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

    fn texts_at(&self, log: &Found, locators: &[u64]) -> io::Result<Vec<(u64, String)>> {
        jsonl::pick_at(&log.path, locators, line::spoken_texts)
    }

    fn title(&self, log: &Found) -> io::Result<Option<String>> {
        let name = |line: Json| Some(line.get("payload").get("thread_name").str()?.to_owned());
        Ok(jsonl::pick_all(&log.path, name)?.pop())
    }

    fn request_ids(&self, log: &Found) -> io::Result<Vec<String>> {
        jsonl::pick_all(&log.path, |line| {
            Some(line.get("payload").get("response_id").name()?.to_owned())
        })
    }
}
