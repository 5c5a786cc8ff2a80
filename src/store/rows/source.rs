//! What is remembered of each log that was read, so that it is parsed again only when it changes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::base::keys::{KeyMap, KeySet, combine, key};
use crate::logs::jsonl::Skipped;
use crate::logs::jsonl::discover::Found;

/// A log file as it was when it was read. It holds no path, since archives get shared.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SourceLog {
    pub key: i64,
    /// Stays the same when the file is moved.
    pub name_key: i64,
    /// Of its first record, which stays the same when it is renamed or rewritten.
    #[serde(default)]
    pub opening_key: Option<i64>,
    /// The keys that it had at earlier paths.
    #[serde(default)]
    pub former_keys: Vec<i64>,
    /// The last one that held a record.
    #[serde(default)]
    pub lines: i64,
    /// `None` if no agent knows it, or in a part from when there was only one.
    #[serde(default)]
    pub agent: Option<String>,
    pub bytes: u64,
    pub modified_ns: u64,
    pub counted_by: String,
    /// False for a `.jsonl` file of some other kind.
    pub is_session_log: bool,
    pub skipped: Skipped,
    #[serde(default)]
    pub has_limit_readings: bool,
}

pub fn source_key(file: &Found) -> i64 {
    let path = key(&file.path.to_string_lossy());
    (file.entry.as_deref()).map_or(path, |entry| combine(&[path, key(entry)]))
}

/// Each log as it was when it was last read. `readings` come oldest first.
pub fn latest<'a>(readings: impl DoubleEndedIterator<Item = &'a SourceLog>) -> Vec<&'a SourceLog> {
    let mut superseded = KeySet::default();
    let mut latest = Vec::from_iter(readings.rev().filter(|source| {
        let is_latest = superseded.insert(source.key);
        superseded.extend(&source.former_keys);
        is_latest
    }));
    latest.reverse();
    latest
}

/// The files that are new, have changed, or were counted under other rules.
pub fn to_read<'a>(
    readings: &[&SourceLog],
    files: &'a [Found],
    counted_by: &str,
) -> Vec<&'a Found> {
    let mut known = KeyMap::default();
    for source in readings {
        // A log that moves back has the size and time that it left with.
        for former in &source.former_keys {
            known.remove(former);
        }
        known.insert(source.key, source);
    }
    // A copy that outlives its original has to be read again, to take its place.
    let present = KeySet::from_iter(files.iter().map(source_key));
    let gone = known.values().filter(|log| !present.contains(&log.key));
    let orphaned = KeySet::from_iter(gone.filter_map(|log| log.opening_key));
    let is_current = |file: &Found| {
        known.get(&source_key(file)).is_some_and(|log| {
            (log.bytes, log.modified_ns) == (file.bytes, file.modified_ns)
                && log.counted_by == counted_by
                && log.opening_key.is_none_or(|key| !orphaned.contains(&key))
        })
    };
    files.iter().filter(|file| !is_current(file)).collect()
}

/// The keys of the logs that are gone, by their `opening_key`. A new log that opens alike has moved from there.
pub fn vacated(readings: &[&SourceLog], files: &[Found]) -> KeyMap<BTreeSet<i64>> {
    let present = KeySet::from_iter(files.iter().map(source_key));
    let mut vacated = KeyMap::<BTreeSet<i64>>::default();
    for source in readings {
        let keys = source.former_keys.iter().chain([&source.key]);
        let gone = keys.filter(|key| !present.contains(key));
        if let Some(opening) = source.opening_key {
            vacated.entry(opening).or_default().extend(gone);
        }
    }
    vacated
}
