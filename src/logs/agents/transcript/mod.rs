//! What the agents share that log each message whole. Each reads a log into entries, and its
//! records, texts and title all come from those.

mod calls;
mod entry;
mod records;

use std::io;

use super::agent::Reader;
use crate::logs::jsonl::discover::Found;
use crate::logs::jsonl::{self, Damage, Dialect, Extract, Json, Position, Tally};
use crate::logs::records::rules::Rules;
use crate::logs::records::{CacheRules, Conventions, LogFile, Record};
pub use calls::{Call, CallResult};
pub use entry::{Entry, Opening, Part, Reply, Said, provider};

/// Five minutes is the shortest time for which any of the large makers keeps a cache.
pub const CONVENTIONS: Conventions = Conventions {
    cache: CacheRules {
        lifetime_ms: 5 * 60_000,
        long_lifetime_ms: 60 * 60_000,
        fewest_tokens: 1024,
    },
    inner_worktrees: None,
    outer_worktrees: None,
    infers_windows: false,
    is_fast_on_credits: false,
};

pub struct Transcript<T = Entry> {
    pub entries: Vec<(T, Position)>,
    pub tally: Tally,
}

pub trait Transcriber {
    fn transcript(&self, log: &Found) -> io::Result<Transcript>;
}

impl<T> Transcript<T> {
    pub fn empty() -> Self {
        Self {
            entries: Vec::new(),
            tally: Tally::default(),
        }
    }

    /// Adds what `read` finds in the next message of a log that is not of lines.
    pub fn add_message(&mut self, read: impl FnOnce(&mut Vec<T>) -> Result<(), Damage>) {
        self.tally.records += 1;
        let (line, mut found) = (self.tally.records, Vec::new());
        if let Err(damage) = read(&mut found) {
            self.tally.skipped.add(damage, 1, line);
        }
        let position = Position { line, byte: line };
        self.entries
            .extend(found.into_iter().map(|one| (one, position)));
    }
}

type ReadLine<T> = fn(Json, &mut Vec<T>) -> Result<(), Damage>;

impl<T: Send> Extract for ReadLine<T> {
    type Item = T;

    fn dialect(&self) -> Dialect {
        Dialect::PLAIN
    }

    fn extract(&mut self, line: Json, items: &mut Vec<T>) -> Result<(), Damage> {
        self(line, items)
    }
}

pub fn of_lines<T: Send>(log: &Found, read: ReadLine<T>) -> io::Result<Transcript<T>> {
    let mut entries = Vec::new();
    let tally = jsonl::read(log, || read, &|_| {}, |one, at| entries.push((one, at)))?;
    Ok(Transcript { entries, tally })
}

/// For a log whose opening entry says the rest.
pub fn log_file(log: &Found) -> LogFile {
    let stem = log.path.file_stem().unwrap_or_default();
    LogFile {
        session_id: stem.to_string_lossy().into_owned(),
        folder: "unknown".into(),
        is_of_one_thread: true,
        ..LogFile::default()
    }
}

/// The text of a message, which is a string or a list of parts.
pub fn text(content: Json) -> String {
    let parts = content
        .items()
        .filter(|part| !part.get("thought").is_true());
    let parts = parts.filter_map(|part| part.get("text").str());
    Vec::from_iter(content.str().into_iter().chain(parts)).join("\n")
}

impl<T: Transcriber> Reader for T {
    fn read(
        &self,
        log: &Found,
        rules: &Rules,
        progress: &(dyn Fn(u64) + Sync),
        consume: &mut (dyn FnMut(Record, Position) + Send),
    ) -> io::Result<Tally> {
        let transcript = self.transcript(log)?;
        records::hand_over(transcript.entries, rules, consume);
        progress(log.bytes);
        Ok(transcript.tally)
    }

    fn texts_at(&self, log: &Found, locators: &[u64]) -> io::Result<Vec<(u64, String)>> {
        let mut entries = self.transcript(log)?.entries;
        entries.retain(|(_, at)| locators.contains(&at.byte));
        let each = entries.into_iter().flat_map(|(entry, at)| {
            let texts = entry.said.into_texts().into_iter();
            texts.map(move |text| (at.byte, text))
        });
        Ok(each.collect())
    }

    fn title(&self, log: &Found) -> io::Result<Option<String>> {
        let mut entries = self.transcript(log)?.entries.into_iter().rev();
        Ok(entries.find_map(|(entry, _)| match entry.said {
            Said::Title(title) => Some(title),
            _ => None,
        }))
    }

    fn request_ids(&self, log: &Found) -> io::Result<Vec<String>> {
        let entries = self.transcript(log)?.entries.into_iter();
        let ids = entries.filter_map(|(entry, _)| match entry.said {
            Said::Reply(reply) => reply.request_id,
            _ => None,
        });
        Ok(ids.collect())
    }
}
