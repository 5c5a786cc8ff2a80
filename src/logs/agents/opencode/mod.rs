//! OpenCode. `docs/agents.md` says how its messages are counted.

mod database;
mod export;
mod message;
mod tools;
mod usage;

use std::io;
use std::path::PathBuf;

use super::agent::{Agent, PublicNames, Wording};
use super::transcript::{self, Transcriber, Transcript};
use crate::logs::jsonl::Json;
use crate::logs::jsonl::discover::Found;
use crate::logs::records::{Conventions, LogFile};

pub struct OpenCode;

impl Agent for OpenCode {
    fn id(&self) -> &'static str {
        "opencode"
    }

    fn wording(&self) -> Wording {
        Wording {
            name: "OpenCode",
            folder_variable: database::VARIABLE,
            retention: "sessions get deleted",
            resume: "opencode --session",
            terms: include_str!("terms.txt"),
        }
    }

    fn conventions(&self) -> Conventions {
        transcript::CONVENTIONS
    }

    fn default_logs(&self) -> Vec<PathBuf> {
        database::default_files()
    }

    fn pass_over(&self, files: &mut Vec<Found>) {
        files.retain(|file| !file.is_named("auth.json mcp-auth.json"));
    }

    fn list(&self, file: &Found, opening: &[u8]) -> io::Result<Vec<Found>> {
        match opening.starts_with(b"SQLite format 3") {
            true => database::sessions(file).map_err(io::Error::other),
            false => Ok(Vec::from_iter(export::listed(file, opening))),
        }
    }

    fn recognise(&self, log: &Found, record: Json) -> Option<LogFile> {
        let is_own = log.listed_by.is_some() || export::is_export(record);
        is_own.then(|| transcript::log_file(log))
    }

    fn counts(&self) -> &'static str {
        "signed_thoughts signature_chars unmeasured_thoughts denied_calls effort_choices \
        chosen_effort_levels model_choices cut_off_responses"
    }

    fn public_names(&self) -> PublicNames {
        PublicNames {
            tools: tools::NAMES,
            ..PublicNames::default()
        }
    }
}

impl Transcriber for OpenCode {
    fn transcript(&self, log: &Found) -> io::Result<Transcript> {
        match log.entry.as_deref().and_then(database::session_of) {
            Some((layout, id)) => database::read(&log.path, layout, id).map_err(io::Error::other),
            None => export::read(log),
        }
    }
}
