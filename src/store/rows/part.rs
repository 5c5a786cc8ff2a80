//! The rows that one reading of some logs gave. They are decoded only as far as they are needed.

use std::fs::{self};
use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use polars::prelude::DataFrame;
use rayon::prelude::*;
use tempfile::SpooledTempFile;

use super::logged::{CONTEXTS, Logged, Provenance};
use super::source::SourceLog;
use crate::base::columns::{FromColumn, FromFrame, keep_rows, values};
use crate::signals::counts::Counting;
use crate::store::tables::{arrow, parquet};

/// So many rows are parsed, stored or queried at a time. As frames they take about 20 MB.
pub const BATCH_ROWS: usize = if cfg!(test) { 3_000 } else { 100_000 };

pub type Spool = Arc<Mutex<SpooledTempFile>>;

#[derive(Clone)]
pub enum StoredTable {
    Frame(DataFrame),
    /// In Arrow's format.
    Spooled(Spool, Range<u64>),
    /// In Parquet.
    File(PathBuf),
}

impl StoredTable {
    /// `of_frame` is given at least the columns in `names`, or else all.
    fn read<T>(
        &self,
        names: Option<&[&str]>,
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
                of_frame(&arrow::read(&bytes, names)?)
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
            None => self.read(None, |frame| Ok(frame.clone()), parquet::read),
            Some(keep) => self.read(
                None,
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
    pub tables: Vec<StoredTable>,
    pub sources: Vec<SourceLog>,
    pub countings: Vec<Counting>,
}

impl Part {
    pub fn new(logged: Logged, sources: Vec<SourceLog>, countings: Vec<Counting>) -> Self {
        Self {
            id: None,
            tables: logged.frames.into_iter().map(StoredTable::Frame).collect(),
            sources,
            countings,
        }
    }

    pub fn columns(&self, table: usize, names: &[&str]) -> Result<DataFrame> {
        let stored = self.tables[table].read(
            Some(names),
            |frame| Ok(frame.clone()),
            |bytes| parquet::read_columns(&bytes, names),
        );
        Logged::conform(table, &stored?, |name| names.contains(&name))
    }

    pub fn contexts(&self) -> Result<Vec<Provenance>> {
        Provenance::rows(&self.columns(CONTEXTS, Provenance::COLUMNS)?)
    }

    /// One column of its contexts.
    pub fn context_column<T: FromColumn>(&self, name: &str) -> Result<Vec<T>> {
        values(&self.columns(CONTEXTS, &[name])?, name)
    }

    pub fn count_rows(&self) -> Result<usize> {
        let height = |frame: &DataFrame| Ok(frame.height());
        let count = |table: &StoredTable| table.read(None, height, parquet::count_rows);
        self.tables.iter().map(count).sum()
    }

    /// `keep` gives the flags for a table's rows, or `None` for all of them.
    pub fn decode(&self, keep: impl Fn(usize) -> Option<Vec<bool>> + Sync) -> Result<Logged> {
        let tables = self.tables.par_iter().enumerate();
        let frames = tables.map(|(at, table)| table.rows(keep(at).as_deref()));
        Logged::conformed(frames.collect::<Result<_>>()?)
    }

    /// Moves its frames or files into `spool`.
    pub fn pack_into(&mut self, spool: &Spool) -> Result<()> {
        let packed = self.tables.par_iter_mut().try_for_each(|table| {
            let bytes = arrow::write(&table.rows(None)?)?;
            let mut file = spool.lock().unwrap_or_else(PoisonError::into_inner);
            let start = file.seek(SeekFrom::End(0))?;
            file.write_all(&bytes)?;
            *table = StoredTable::Spooled(spool.clone(), start..start + bytes.len() as u64);
            anyhow::Ok(())
        });
        let folder = std::env::temp_dir();
        let advice = "Set TMPDIR to a folder with room";
        packed.with_context(|| format!("cannot set rows aside in {}. {advice}", folder.display()))
    }
}

/// One for each agent and label.
pub fn countings<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Vec<Counting> {
    let mut all = Vec::from_iter(parts.into_iter().flat_map(|part| &part.countings));
    all.sort();
    all.dedup_by_key(|counting| (&counting.agent, &counting.counted_by));
    all.into_iter().cloned().collect()
}
