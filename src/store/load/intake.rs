//! How much was read, and how much could not be.

use std::collections::HashSet;

use serde::Serialize;

use crate::logs::jsonl::discover::Unread;
use crate::store::rows::source::SourceLog;

/// What was read and what could not be.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Intake {
    pub files: usize,
    pub skipped_lines: u64,
    pub skipped_files: usize,
    /// Valid JSON Lines, but not session logs.
    pub ignored_files: usize,
    /// Whether an archive reported damage or could not be updated.
    pub archive_trouble: bool,
    #[serde(skip)]
    pub has_limit_readings: bool,
}

pub fn of_sources(sources: &[&SourceLog], unread: &[Unread]) -> Intake {
    // A log that was moved is in the archive under both its paths.
    let mut seen = HashSet::new();
    let distinct = sources.iter().copied().filter(|log| {
        let skipped = log.skipped.lines();
        seen.insert((log.name_key, log.bytes, log.modified_ns, skipped))
    });
    let (logs, others): (Vec<&SourceLog>, Vec<_>) = distinct.partition(|log| log.is_session_log);
    Intake {
        files: logs.len(),
        skipped_lines: logs.iter().map(|source| source.skipped.lines()).sum(),
        skipped_files: unread.len(),
        ignored_files: others.len(),
        archive_trouble: false,
        has_limit_readings: logs.iter().any(|source| source.has_limit_readings),
    }
}
