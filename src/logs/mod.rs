//! Claude Code's session logs, read into rows that hold counts and ids but no text.
//!
//! Each line is first read on its own, in parallel (`record`), and the lines of a file are then
//! joined up in order (`link`). What spans files, such as dedupe, is left to the queries.

mod abridge;
mod assistant;
mod link;
mod names;
mod record;
pub(crate) mod rows;
pub(crate) mod shell;
mod tools;
mod user;

use std::sync::Mutex;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::jsonl::discover::{Found, Unread};
use crate::jsonl::{self, Skipped};
use crate::text::phrases::{Match, Phrases};
pub(crate) use names::project_name;
pub(crate) use record::spoken_texts;
use rows::Rows;

/// Raise this when the same line would be counted differently. Archived rows are then recounted
/// while their log exists, and rows of different versions are never compared with each other.
const PARSER_VERSION: u32 = 1;

/// Which parser and phrase list counted a row.
pub(crate) fn counted_by(phrases: &Phrases) -> String {
    format!("{PARSER_VERSION}-{}", phrases.fingerprint)
}

/// A log file as it was when it was read. It holds no path, since archives get shared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Source {
    pub key: i64,
    /// Stays the same when the file is moved.
    pub name_key: i64,
    pub bytes: u64,
    pub modified_ns: u64,
    pub counted_by: String,
    /// False for a `.jsonl` file of some other kind.
    pub is_session_log: bool,
    pub skipped: Skipped,
}

pub(crate) fn source_key(file: &Found) -> i64 {
    rows::key(&file.path.to_string_lossy())
}

/// The same for every copy of one match in one text.
pub(crate) fn hit_key(owner_key: i64, text_key: i64, found: &Match) -> i64 {
    rows::combine(&[
        owner_key,
        text_key,
        rows::key(found.list.name()),
        found.span.start as i64,
    ])
}

#[derive(Default)]
pub(crate) struct Scan {
    pub rows: Rows,
    pub sources: Vec<Source>,
    pub unread: Vec<Unread>,
}

/// Reads `files` on every core. `progress` gets bytes as they are read.
pub(crate) fn scan(files: &[Found], phrases: &Phrases, progress: &(dyn Fn(u64) + Sync)) -> Scan {
    let counted_by = counted_by(phrases);
    let scan = Mutex::new(Scan::default());
    files.par_iter().with_max_len(1).for_each(|file| {
        let outcome = read_file(file, phrases, &counted_by, progress);
        let mut scan = scan.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
        match outcome {
            Ok((rows, source)) => {
                scan.rows.append(rows);
                scan.sources.push(source);
            }
            Err(error) => scan.unread.push(Unread::new(&file.path, error)),
        }
    });
    let mut scan = scan
        .into_inner()
        .unwrap_or_else(|poisoned| poisoned.into_inner());
    scan.sources.sort_by_key(|source| source.key);
    scan.unread.sort_by(|a, b| a.path.cmp(&b.path));
    scan
}

fn read_file(
    file: &Found,
    phrases: &Phrases,
    counted_by: &str,
    progress: &(dyn Fn(u64) + Sync),
) -> std::io::Result<(Rows, Source)> {
    let mut linker = link::Linker::new(file, source_key(file), counted_by);
    let reader = || record::Reader::new(phrases);
    let tally = jsonl::read(file, reader, progress, |record, at| linker.add(record, at))?;
    // A file with nothing readable may be a log cut off in its first line, so its damage counts.
    let is_session_log = linker.saw_a_record()
        || tally.records == 0
        || tally.skipped.0.contains_key(&jsonl::Damage::NoTimestamp);
    let source = Source {
        key: source_key(file),
        name_key: rows::key(&file.path.file_name().unwrap_or_default().to_string_lossy()),
        bytes: file.bytes,
        modified_ns: file.modified_ns,
        counted_by: counted_by.to_owned(),
        is_session_log,
        skipped: if is_session_log {
            tally.skipped
        } else {
            Skipped::default()
        },
    };
    Ok((linker.finish(), source))
}
