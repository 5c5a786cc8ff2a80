//! Gemini CLI. `docs/agents.md` says how its messages are counted.

mod chat;
mod folders;
mod message;
mod tools;

use std::io;
use std::path::PathBuf;

use memchr::memmem;

use super::agent::{Agent, PublicNames, Wording};
use super::transcript::{self, Transcriber, Transcript};
use crate::logs::jsonl::Json;
use crate::logs::jsonl::discover::Found;
use crate::logs::records::{Conventions, LogFile};

/// A file is named after this much of its session's id.
const NAMED_CHARS: usize = 8;

pub struct Gemini;

impl Agent for Gemini {
    fn id(&self) -> &'static str {
        "gemini"
    }

    fn wording(&self) -> Wording {
        Wording {
            name: "Gemini CLI",
            folder_variable: folders::HOME_VARIABLE,
            retention: "Gemini CLI deletes its logs after 30 days",
            resume: "gemini --resume",
            terms: include_str!("terms.txt"),
        }
    }

    fn conventions(&self) -> Conventions {
        Conventions {
            inner_worktrees: Some("/.gemini/worktrees/"),
            ..transcript::CONVENTIONS
        }
    }

    fn default_logs(&self) -> Vec<PathBuf> {
        folders::default_logs()
    }

    fn pass_over(&self, files: &mut Vec<Found>) {
        files.retain(|file| !file.is_named("oauth_creds.json mcp-oauth-tokens.json"));
    }

    fn list(&self, file: &Found, opening: &[u8]) -> io::Result<Vec<Found>> {
        let has = |name: &str| memmem::find(opening, name.as_bytes()).is_some();
        let is_chat =
            has("\"messages\"") && (has("\"projectHash\"") || has("\"type\": \"gemini\""));
        Ok(Vec::from_iter(is_chat.then(|| file.clone())))
    }

    fn recognise(&self, log: &Found, record: Json) -> Option<LogFile> {
        let is_own = log.listed_by.is_some()
            || record.get("projectHash").is_present()
            || record.get("type").is("gemini");
        is_own.then(|| LogFile {
            folder: folders::project_name(&log.path),
            ..transcript::log_file(log)
        })
    }

    fn is_named_after(&self, log: &Found, session_id: &str) -> bool {
        let stem = log.path.file_stem().and_then(|stem| stem.to_str());
        let both = stem.zip(session_id.get(..NAMED_CHARS));
        both.is_some_and(|(stem, start)| stem.starts_with("session-") && stem.ends_with(start))
    }

    fn counts(&self) -> &'static str {
        "unmeasured_thoughts denied_calls"
    }

    /// As Google's lists and gateways spell them.
    fn model_key(&self, name: &str) -> Option<String> {
        let own = name.rsplit('/').next()?;
        own.starts_with("gemini-").then(|| own.to_owned())
    }

    fn public_names(&self) -> PublicNames {
        PublicNames {
            tools: tools::NAMES,
            ..PublicNames::default()
        }
    }
}

impl Transcriber for Gemini {
    fn transcript(&self, log: &Found) -> io::Result<Transcript> {
        chat::read(log)
    }
}
