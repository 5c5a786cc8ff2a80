//! Which logs there are, and whose each one is.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;

use super::agent::Agent;
use super::known::ALL;
use crate::logs::jsonl::discover::{self, Discovery, Found, Unread};
use crate::logs::jsonl::{self, Json};
use crate::logs::records::LogFile;

/// Besides JSON Lines, the files that may hold logs.
const OTHER_ENDINGS: [&str; 2] = ["json", "db"];
/// Room for what plugins print before a document, and for its first keys.
const OPENING_BYTES: u64 = 16 << 10;

/// The logs under `roots`. JSON Lines are not opened yet, since an archive may have them.
pub fn find(roots: &[PathBuf]) -> Discovery {
    let mut found = discover::find_also(roots, &OTHER_ENDINGS);
    ALL.iter()
        .for_each(|agent| agent.pass_over(&mut found.files));
    let named = HashSet::<_>::from_iter(roots.iter().flat_map(fs::canonicalize));
    for file in std::mem::take(&mut found.files) {
        if discover::is_jsonl(&file.path) {
            found.files.push(file);
            continue;
        }
        match listed(&file) {
            Ok(logs) if !logs.is_empty() => found.files.extend(logs),
            // A file that was asked for is tried as JSON Lines, whatever its name.
            Ok(_) if named.contains(&file.path) || !file.path.is_file() => found.files.push(file),
            Ok(_) => {}
            Err(error) => found.unread.push(Unread::new(&file.path, error)),
        }
    }
    found
}

fn listed(file: &Found) -> io::Result<Vec<Found>> {
    let mut opening = Vec::new();
    // A pipe has no size, and can be read only once.
    if file.bytes > 0 {
        let mut start = File::open(&file.path)?.take(OPENING_BYTES);
        start.read_to_end(&mut opening)?;
    }
    let (opening, ..) = encoding_rs::UTF_8.decode(&opening);
    let mut logs = Vec::new();
    for agent in ALL {
        let own = agent.list(file, opening.as_bytes())?.into_iter();
        logs.extend(own.map(|log| Found {
            listed_by: Some(agent.id()),
            ..log
        }));
    }
    Ok(logs)
}

/// By the first record that any agent knows. `None` if it has records, and no agent knows one.
pub fn recognise(log: &Found) -> io::Result<Option<(&'static dyn Agent, LogFile)>> {
    let by = |record: Json| {
        ALL.into_iter()
            .filter(|agent| log.listed_by.is_none_or(|id| id == agent.id()))
            .find_map(|agent| Some((agent, agent.recognise(log, record)?)))
    };
    let (mut known, mut has_record) = (None, false);
    if log.bytes > 0 && log.listed_by.is_none() {
        jsonl::read_line_at(&log.path, 0, &mut |record| known = by(record))?;
        if known.is_none() {
            jsonl::read_all(&log.path, &mut |record| {
                has_record = true;
                known = known.take().or_else(|| by(record));
            })?;
        }
    }
    Ok(known.or_else(|| by(Json::new(&[])).filter(|_| !has_record)))
}
