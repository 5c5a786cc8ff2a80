//! The rows that one reading of some logs gave. They are decoded only as far as they are needed.

use std::borrow::Cow;
use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Context, Result};
use polars::prelude::DataFrame;
use rayon::prelude::*;

use super::logged::{Logged, Source};
use super::parquet;
use crate::columns::keep_rows;
use crate::counts::Counting;
use crate::keys::KeyMap;

/// So many rows are parsed, stored or queried at a time. As frames they take about 20 MB.
pub(crate) const BATCH_ROWS: usize = 100_000;
/// Packing is slower than holding this many batches as frames, which is a gigabyte of logs.
const UNPACKED_PARTS: usize = 3;

pub(super) enum Table {
    Frame(DataFrame),
    Parquet(Vec<u8>),
    File(PathBuf),
}

impl Table {
    fn read<T>(
        &self,
        of_frame: impl FnOnce(&DataFrame) -> Result<T>,
        of_parquet: impl FnOnce(Cow<[u8]>) -> Result<T>,
    ) -> Result<T> {
        match self {
            Self::Frame(frame) => of_frame(frame),
            Self::Parquet(bytes) => of_parquet(bytes.into()),
            Self::File(path) => fs::read(path)
                .map_err(Into::into)
                .and_then(|bytes| of_parquet(bytes.into()))
                .with_context(|| format!("cannot read {}", path.display())),
        }
    }

    /// `keep` has one flag for each row. `None` keeps them all.
    fn rows(&self, keep: Option<&[bool]>) -> Result<DataFrame> {
        match keep.filter(|keep| keep.is_empty() || keep.contains(&false)) {
            Some(keep) if !keep.contains(&true) => Ok(DataFrame::empty()),
            None => self.read(|frame| Ok(frame.clone()), |bytes| parquet::read(bytes)),
            Some(keep) => self.read(
                |frame| keep_rows(frame, keep.iter().copied()),
                |bytes| parquet::read_rows(&bytes, keep),
            ),
        }
    }
}

pub(crate) struct Part {
    /// Stands for its contents, once it is in an archive.
    pub(super) id: Option<i64>,
    /// In the order of [`Logged::names`].
    pub(super) tables: Vec<Table>,
    pub sources: Vec<Source>,
    pub countings: Vec<Counting>,
}

impl Part {
    pub(crate) fn new(logged: Logged, sources: Vec<Source>, countings: Vec<Counting>) -> Self {
        Self {
            id: None,
            tables: logged.frames.into_iter().map(Table::Frame).collect(),
            sources,
            countings,
        }
    }

    pub(crate) fn columns(&self, table: usize, names: &[&str]) -> Result<DataFrame> {
        let stored = self.tables[table].read(
            |frame| Ok(frame.clone()),
            |bytes| parquet::read_columns(&bytes, names),
        );
        Logged::conform(table, &stored?, |name| names.contains(&name))
    }

    pub(super) fn count_rows(&self) -> Result<usize> {
        let count = |table: &Table| {
            table.read(
                |frame| Ok(frame.height()),
                |bytes| parquet::count_rows(&bytes),
            )
        };
        self.tables.iter().map(count).sum()
    }

    /// `keep` gives the flags for a table's rows, or `None` for all of them.
    pub(super) fn decode(
        &self,
        keep: impl Fn(usize) -> Option<Vec<bool>> + Sync,
    ) -> Result<Logged> {
        let tables = self.tables.par_iter().enumerate();
        let frames = tables.map(|(at, table)| table.rows(keep(at).as_deref()));
        Logged::conformed(frames.collect::<Result<_>>()?)
    }

    /// Holds every table in memory as Parquet, which is a fifth of the size of a frame.
    fn pack(&mut self) -> Result<()> {
        self.tables.par_iter_mut().try_for_each(|table| {
            let bytes = table.read(parquet::in_groups, |bytes| Ok(bytes.into_owned()))?;
            *table = Table::Parquet(bytes);
            Ok(())
        })
    }
}

/// One person's rows.
#[derive(Default)]
pub(crate) struct History {
    pub member: String,
    /// So that a copy made before a change of name is known to be the same person's.
    pub former_names: Vec<String>,
    /// Oldest first.
    pub parts: Vec<Part>,
    /// Keeps the files of an archive's parts in place. It is released when the process dies.
    pub(super) lock: Option<File>,
}

impl History {
    /// Adds a part that no archive has.
    pub(crate) fn hold(&mut self, mut part: Part) -> Result<()> {
        if self.parts.len() >= UNPACKED_PARTS {
            part.pack()?;
        }
        self.parts.push(part);
        Ok(())
    }

    /// Reads an archive's files into memory, and lets other runs have it.
    pub(crate) fn detach(&mut self) -> Result<()> {
        self.parts.iter_mut().try_for_each(Part::pack)?;
        self.lock = None;
        Ok(())
    }
}

/// Each log as it was when it was last read.
pub(crate) fn latest_sources(parts: &[Part]) -> Vec<&Source> {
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
pub(crate) fn countings<'a>(parts: impl IntoIterator<Item = &'a Part>) -> Vec<Counting> {
    let mut all = Vec::from_iter(parts.into_iter().flat_map(|part| &part.countings));
    all.sort();
    all.dedup_by_key(|counting| (&counting.agent, &counting.counted_by));
    all.into_iter().cloned().collect()
}
