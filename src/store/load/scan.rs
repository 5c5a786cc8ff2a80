//! Reads logs into rows: each file's lines in parallel, by its agent, then linked in order.

use std::io;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use rayon::prelude::*;

use crate::base::keys::{combine, key};
use crate::logs::agents;
use crate::logs::jsonl::Damage;
use crate::logs::jsonl::discover::{Found, Unread};
use crate::logs::link::{Linker, Rows};
use crate::logs::records::rules::Rules;
use crate::signals::counts::{self, Counting};
use crate::store::rows::logged::Logged;
use crate::store::rows::part::{BATCH_ROWS, Part};
use crate::store::rows::source::{SourceLog, source_key};

#[derive(Default)]
struct ScannedBatch {
    logs: Vec<Rows>,
    rows: usize,
    sources: Vec<SourceLog>,
    unread: Vec<Unread>,
}

/// Reads `files` on every core, and hands over their rows a batch at a time. `progress` gets bytes
/// as they are read. It returns the files that could not be read.
pub fn scan(
    files: &[&Found],
    rules: &Rules,
    progress: &(dyn Fn(u64) + Sync),
    mut take: impl FnMut(Part) -> Result<()>,
) -> Result<Vec<Unread>> {
    // A session and those that resume it are summed together. In order of time they share a batch,
    // and otherwise summing each batch would open all the others.
    let mut files = files.to_vec();
    files.sort_by_key(|file| file.modified_ns);
    let (mut files, mut unread) = (files.iter(), Vec::new());
    let counted_by = counts::counted_by(rules);
    while files.len() > 0 {
        let batch = Mutex::new(ScannedBatch::default());
        let locked = || batch.lock().unwrap_or_else(PoisonError::into_inner);
        let next = || (locked().rows < BATCH_ROWS).then(|| files.next())?;
        std::iter::from_fn(next).par_bridge().for_each(|file| {
            let outcome = read_file(file, rules, &counted_by, progress);
            let mut batch = locked();
            match outcome {
                Ok((rows, source)) => {
                    batch.rows += rows.count();
                    batch.logs.push(rows);
                    batch.sources.push(source);
                }
                Err(error) => batch.unread.push(Unread::new(&file.path, error)),
            }
        });
        let mut batch = std::mem::take(&mut *locked());
        unread.append(&mut batch.unread);
        batch.sources.sort_by_key(|source| source.key);
        if !batch.sources.is_empty() {
            // Every agent's, since programs tell the columns of counts in `sums` by this list.
            let countings = agents::ALL.map(|agent| Counting::current(agent, rules));
            let logged = Logged::new(batch.logs)?;
            take(Part::new(logged, batch.sources, countings.into()))?;
        }
    }
    unread.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(unread)
}

fn read_file(
    file: &Found,
    rules: &Rules,
    counted_by: &str,
    progress: &(dyn Fn(u64) + Sync),
) -> io::Result<(Rows, SourceLog)> {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    let unknown = SourceLog {
        key: source_key(file),
        name_key: key(file.entry.as_deref().unwrap_or(&name)),
        bytes: file.bytes,
        modified_ns: file.modified_ns,
        counted_by: counted_by.into(),
        ..SourceLog::default()
    };
    let Some((agent, log)) = agents::recognise(file)? else {
        progress(file.bytes);
        return Ok((Rows::default(), unknown));
    };
    let mut linker = Linker::new(agent, log, source_key(file), counted_by);
    let (mut opening_key, mut lines) = (None, 0);
    let mut tally = agent.read(file, rules, progress, &mut |record, at| {
        let first = &record.envelope;
        opening_key.get_or_insert_with(|| {
            let session = first.session_id.as_deref().map_or(0, key);
            combine(&[session, first.uuid.unwrap_or(0), first.timestamp.0])
        });
        lines = at.line as i64;
        linker.add(record, at);
    })?;
    // A file with nothing readable may be a log cut off in its first line, so its damage counts.
    let is_session_log = linker.saw_a_record()
        || tally.records == 0
        || tally.skipped.0.contains_key(&Damage::NoTimestamp);
    if !is_session_log {
        tally.skipped.0.clear();
    }
    let rows = linker.finish().shrunk();
    let source = SourceLog {
        opening_key,
        lines,
        agent: Some(agent.id().into()),
        is_session_log,
        skipped: tally.skipped,
        has_limit_readings: rows.events.iter().any(|event| event.note_plan.is_some()),
        ..unknown
    };
    Ok((rows, source))
}
