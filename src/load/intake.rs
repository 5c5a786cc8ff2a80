//! What was read, and the warnings about what could not be.

use std::collections::HashSet;
use std::path::Path;

use serde::Serialize;

use super::request::Observer;
use crate::jsonl::Skipped;
use crate::jsonl::discover::Unread;
use crate::keys::key;
use crate::tables::logged::Source;

/// Warnings past this many are summed up, so that a damaged disk does not fill the screen.
pub(super) const NAMED: usize = 5;

/// What was read and what could not be.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Intake {
    pub files: usize,
    pub skipped_lines: u64,
    pub skipped_files: usize,
    /// Valid JSON Lines, but not session logs.
    pub ignored_files: usize,
    /// Whether an archive reported damage or could not be updated.
    pub archive_trouble: bool,
}

pub(super) fn of_sources(sources: &[&Source], unread: &[Unread]) -> Intake {
    // A log that was moved is in the archive under both its paths.
    let mut seen = HashSet::new();
    let (logs, others): (Vec<&Source>, Vec<_>) = sources
        .iter()
        .copied()
        .filter(|source| {
            seen.insert((
                source.name_key,
                source.bytes,
                source.modified_ns,
                source.skipped.lines(),
            ))
        })
        .partition(|source| source.is_session_log);
    Intake {
        files: logs.len(),
        skipped_lines: logs.iter().map(|source| source.skipped.lines()).sum(),
        skipped_files: unread.len(),
        ignored_files: others.len(),
        archive_trouble: false,
    }
}

pub(super) fn skipped_warnings<'a>(
    files: impl Iterator<Item = (&'a Path, &'a Skipped)>,
    unread: &[Unread],
    name: &dyn Fn(&Path) -> String,
    observer: &dyn Observer,
) -> Vec<String> {
    let lines = files.flat_map(|(path, skipped)| {
        skipped.0.iter().map(move |(damage, found)| {
            let (count, why) = (found.lines, damage.describe());
            let what = format!(
                "skipped {count} line(s) {why}, first at line {}",
                found.first_line
            );
            (
                key(&format!("{}{what}", path.display())),
                format!("{}: {what}", name(path)),
            )
        })
    });
    let mut lines: Vec<_> = lines.collect();
    observer.keep_news(&mut lines);
    let mut lines = Vec::from_iter(lines.into_iter().map(|(_, warning)| warning));
    lines.sort();
    let files = unread
        .iter()
        .map(|file| format!("{}: not read: {}", name(&file.path), file.reason));
    let mut warnings: Vec<_> = files.chain(lines).collect();
    if warnings.len() > NAMED {
        let more = warnings.split_off(NAMED).len();
        warnings.push(format!("and {more} more like these"));
    }
    warnings
}
