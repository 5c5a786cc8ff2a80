//! The rows that one reading of some logs gave. They are decoded only as far as they are needed.

use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use polars::prelude::DataFrame;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

use super::logged::{Logged, Source};
use crate::base::columns::{input_row, keep_rows};
use crate::base::keys::KeyMap;
use crate::signals::counts::Counting;
use crate::store::tables::parquet;

/// So many rows are parsed, stored or queried at a time. As frames they take about 20 MB.
pub const BATCH_ROWS: usize = if cfg!(test) { 3_000 } else { 100_000 };
/// A history of this many batches stays as frames, since packing takes time. That is about a gigabyte of logs.
const UNPACKED_PARTS: usize = 2;

/// Past this size, packed rows go to a temporary file that has no name, and so outlives no run.
const SPOOL_BYTES: usize = 160 * BATCH_ROWS;

type Spool = Arc<Mutex<SpooledTempFile>>;

#[derive(Clone)]
pub enum Table {
    Frame(DataFrame),
    /// These two hold Parquet.
    Spooled(Spool, Range<u64>),
    File(PathBuf),
}

impl Table {
    fn read<T>(
        &self,
        of_frame: impl FnOnce(&DataFrame) -> Result<T>,
        of_parquet: impl FnOnce(Vec<u8>) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Frame(frame) => of_frame(frame),
            Self::Spooled(spool, place) => {
                let mut bytes = vec![0; (place.end - place.start) as usize];
                let mut spool = spool.lock().unwrap_or_else(PoisonError::into_inner);
                spool.seek(SeekFrom::Start(place.start))?;
                spool.read_exact(&mut bytes)?;
                drop(spool);
                of_parquet(bytes)
            }
            Self::File(path) => fs::read(path)
                .map_err(Into::into)
                .and_then(of_parquet)
                .with_context(|| format!("cannot read {}", path.display())),
        }
    }

    /// `keep` has one flag for each row. `None` keeps them all.
    pub fn rows(&self, keep: Option<&[bool]>) -> Result<DataFrame> {
        match keep.filter(|keep| keep.is_empty() || keep.contains(&false)) {
            Some(keep) if !keep.contains(&true) => Ok(DataFrame::empty()),
            None => self.read(|frame| Ok(frame.clone()), parquet::read),
            Some(keep) => self.read(
                |frame| keep_rows(frame, keep.iter().copied()),
                |bytes| parquet::read_rows(&bytes, keep),
            ),
        }
    }
}

#[derive(Clone)]
pub struct Part {
    /// Stands for its contents, once it is in an archive.
    pub id: Option<i64>,
    /// In the order of [`Logged::names`].
    pub tables: Vec<Table>,
    pub sources: Vec<Source>,
    pub countings: Vec<Counting>,
}

impl Part {
    pub fn new(logged: Logged, sources: Vec<Source>, countings: Vec<Counting>) -> Self {
        Self {
            id: None,
            tables: logged.frames.into_iter().map(Table::Frame).collect(),
            sources,
            countings,
        }
    }

    pub fn columns(&self, table: usize, names: &[&str]) -> Result<DataFrame> {
        let stored = self.tables[table].read(
            |frame| Ok(frame.clone()),
            |bytes| parquet::read_columns(&bytes, names),
        );
        Logged::conform(table, &stored?, |name| names.contains(&name))
    }

    pub fn count_rows(&self) -> Result<usize> {
        let count = |table: &Table| {
            table.read(
                |frame| Ok(frame.height()),
                |bytes| parquet::count_rows(&bytes),
            )
        };
        self.tables.iter().map(count).sum()
    }

    /// `keep` gives the flags for a table's rows, or `None` for all of them.
    pub fn decode(&self, keep: impl Fn(usize) -> Option<Vec<bool>> + Sync) -> Result<Logged> {
        let tables = self.tables.par_iter().enumerate();
        let frames = tables.map(|(at, table)| table.rows(keep(at).as_deref()));
        Logged::conformed(frames.collect::<Result<_>>()?)
    }

    fn pack_into(&mut self, spool: &Spool) -> Result<()> {
        let packed = self.tables.par_iter_mut().try_for_each(|table| {
            let bytes = table.read(parquet::in_groups, Ok)?;
            let mut file = spool.lock().unwrap_or_else(PoisonError::into_inner);
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(&bytes)?;
            *table = Table::Spooled(spool.clone(), start..start + bytes.len() as u64);
            anyhow::Ok(())
        });
        let folder = std::env::temp_dir();
        packed.with_context(|| {
            format!(
                "cannot set rows aside in {}. Set TMPDIR to a folder with room",
                folder.display()
            )
        })
    }
}

input_row! {
    /// One count of the same work, under two versions of its rule.
    #[derive(Clone, Serialize, Deserialize)]
    pub struct Bridge {
        agent: String,
        count: String,
        from_version: i64,
        to_version: i64,
        from_total: i64,
        to_total: i64,
        /// What the days just before that work gave under the first, for as many tool calls.
        earlier_total: i64,
    }
}

/// One person's rows.
#[derive(Default)]
pub struct History {
    pub member: String,
    /// So that a copy made before a change of name is known to be the same person's.
    pub former_names: Vec<String>,
    /// Oldest first.
    pub parts: Vec<Part>,
    pub bridges: Vec<Bridge>,
    /// Keeps the files of an archive's parts in place. It is released when the process dies.
    pub lock: Option<File>,
    pub spool: Option<Spool>,
}

impl History {
    fn spool(&mut self) -> Spool {
        let new = || Arc::new(Mutex::new(SpooledTempFile::new(SPOOL_BYTES)));
        self.spool.get_or_insert_with(new).clone()
    }

    /// Adds a part that no archive has.
    pub fn hold(&mut self, part: Part) -> Result<()> {
        self.parts.push(part);
        let is_unpacked = |part: &Part| matches!(part.tables[0], Table::Frame(_));
        if self.parts.len() > UNPACKED_PARTS {
            let spool = self.spool();
            for part in self.parts.iter_mut().filter(|part| is_unpacked(part)) {
                part.pack_into(&spool)?;
            }
        }
        Ok(())
    }

    /// Copies an archive's files, and lets other runs have it.
    pub fn detach(&mut self) -> Result<()> {
        let spool = self.spool();
        self.parts
            .iter_mut()
            .try_for_each(|part| part.pack_into(&spool))?;
        self.lock = None;
        Ok(())
    }
}

/// Each log as it was when it was last read.
pub fn latest_sources(parts: &[Part]) -> Vec<&Source> {
    let mut superseded = KeyMap::default();
    let newest_first = parts.iter().flat_map(|part| &part.sources).rev();
    let mut latest = Vec::from_iter(newest_first.filter(|source| {
        let is_latest = superseded.insert(source.key, ()).is_none();
        superseded.extend(source.former_keys.iter().map(|&key| (key, ())));
        is_latest
    }));
    latest.reverse();
    latest
}

/// One for each agent and label.
pub fn countings<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Vec<Counting> {
    let mut all = Vec::from_iter(parts.into_iter().flat_map(|part| &part.countings));
    all.sort();
    all.dedup_by_key(|counting| (&counting.agent, &counting.counted_by));
    all.into_iter().cloned().collect()
}
