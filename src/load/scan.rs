//! Reads logs into rows: each file's lines in parallel, by its agent, then linked in order.

use std::io;
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use rayon::prelude::*;

use crate::agents::{self, Agent};
use crate::counts::{self, Counting};
use crate::jsonl::discover::{Found, Unread};
use crate::jsonl::{Damage, Skipped};
use crate::keys::{combine, key};
use crate::link::{Linker, Rows};
use crate::records::rules::Rules;
use crate::records::{Envelope, LogFile};
use crate::tables::logged::{Logged, Source};

/// Rows become frames so many at a time, so that they are never all held in both forms.
const BATCH_RESPONSES: usize = 30_000;

pub(crate) fn source_key(file: &Found) -> i64 {
    key(&file.path.to_string_lossy())
}

pub(crate) fn recognise(file: &Found) -> Option<(&'static dyn Agent, LogFile)> {
    agents::ALL
        .into_iter()
        .find_map(|agent| Some((agent, agent.recognise(file)?)))
}

#[derive(Default)]
pub(crate) struct Scan {
    pub rows: Rows,
    /// The rows that came before those.
    framed: Vec<Result<Logged>>,
    sources: Vec<Source>,
    pub unread: Vec<Unread>,
}

impl Scan {
    pub(super) fn into_logged(self, rules: &Rules) -> Result<Logged> {
        let countings = agents::ALL.map(|agent| Counting::current(agent, rules));
        let mut all = Logged::new(self.rows, self.sources, countings.into())?;
        for batch in self.framed {
            all.append(batch?)?;
        }
        all.in_one_piece()
    }
}

/// Reads `files` on every core. `progress` gets bytes as they are read.
pub(crate) fn scan(files: &[Found], rules: &Rules, progress: &(dyn Fn(u64) + Sync)) -> Scan {
    let scan = Mutex::new(Scan::default());
    files.par_iter().with_max_len(1).for_each(|file| {
        let outcome = read_file(file, rules, progress);
        let locked = || scan.lock().unwrap_or_else(PoisonError::into_inner);
        let mut scan = locked();
        match outcome {
            Ok((rows, source)) => {
                scan.rows.append(rows);
                scan.sources.push(source);
            }
            Err(error) => scan.unread.push(Unread::new(&file.path, error)),
        }
        if scan.rows.responses.len() >= BATCH_RESPONSES {
            let rows = std::mem::take(&mut scan.rows);
            drop(scan);
            let batch = Logged::new(rows, Vec::new(), Vec::new());
            locked().framed.push(batch);
        }
    });
    let mut scan = scan.into_inner().unwrap_or_else(PoisonError::into_inner);
    scan.sources.sort_by_key(|source| source.key);
    scan.unread.sort_by(|a, b| a.path.cmp(&b.path));
    scan
}

fn read_file(
    file: &Found,
    rules: &Rules,
    progress: &(dyn Fn(u64) + Sync),
) -> io::Result<(Rows, Source)> {
    let (agent, log) = recognise(file).ok_or(io::ErrorKind::InvalidData)?;
    let counted_by = counts::counted_by(rules);
    let mut linker = Linker::new(agent, log, source_key(file), &counted_by);
    let (mut opening_key, mut lines) = (None, 0);
    let tally = agent.read(file, rules, progress, &mut |record, at| {
        let Envelope {
            session_id,
            uuid,
            timestamp,
            ..
        } = &record.envelope;
        opening_key.get_or_insert_with(|| {
            combine(&[
                session_id.as_deref().map_or(0, key),
                uuid.unwrap_or(0),
                timestamp.0,
            ])
        });
        lines = at.line as i64;
        linker.add(record, at);
    })?;
    // A file with nothing readable may be a log cut off in its first line, so its damage counts.
    let is_session_log = linker.saw_a_record()
        || tally.records == 0
        || tally.skipped.0.contains_key(&Damage::NoTimestamp);
    let source = Source {
        key: source_key(file),
        name_key: key(&file.path.file_name().unwrap_or_default().to_string_lossy()),
        opening_key,
        former_keys: Vec::new(),
        lines,
        agent: Some(agent.id().into()),
        bytes: file.bytes,
        modified_ns: file.modified_ns,
        counted_by,
        is_session_log,
        skipped: if is_session_log {
            tally.skipped
        } else {
            Skipped::default()
        },
    };
    Ok((linker.finish(), source))
}
