//! A part's tables, which are decoded only as far as they are needed.

use anyhow::Result;
use polars::prelude::DataFrame;
use rayon::prelude::*;

use crate::columns::keep_rows;
use crate::counts::Counting;
use crate::tables::logged::{Logged, Source};
use crate::tables::parquet;

pub(super) enum Table {
    Parquet(Vec<u8>),
    Frame(DataFrame),
}

impl Table {
    pub(super) fn columns(&self, names: &[&str]) -> Result<DataFrame> {
        match self {
            Self::Parquet(bytes) => parquet::read_columns(bytes, names),
            Self::Frame(frame) => Ok(frame.clone()),
        }
    }

    fn rows(&self, keep: Option<&[bool]>) -> Result<DataFrame> {
        match (self, keep.filter(|keep| keep.contains(&false))) {
            (Self::Parquet(bytes), None) => parquet::read(bytes),
            (Self::Parquet(bytes), Some(keep)) => parquet::read_rows(bytes, keep),
            (Self::Frame(frame), None) => Ok(frame.clone()),
            (Self::Frame(frame), Some(keep)) => keep_rows(frame, keep.iter().copied()),
        }
    }
}

/// For each table, whether each row is wanted. `None` is all of them.
pub(super) type Wanted = Vec<Option<Vec<bool>>>;

pub(super) struct Stored {
    /// In the order of [`Logged::names`].
    pub tables: Vec<Table>,
    pub sources: Vec<Source>,
    pub countings: Vec<Counting>,
}

impl From<Logged> for Stored {
    fn from(logged: Logged) -> Self {
        Self {
            tables: logged.frames.into_iter().map(Table::Frame).collect(),
            sources: logged.sources,
            countings: logged.countings,
        }
    }
}

impl Stored {
    pub(super) fn count_rows(&self) -> Result<usize> {
        let count = |table: &Table| match table {
            Table::Parquet(bytes) => parquet::count_rows(bytes),
            Table::Frame(frame) => Ok(frame.height()),
        };
        self.tables.iter().map(count).sum()
    }

    pub(super) fn decode(&self, wanted: Option<&Wanted>) -> Result<Logged> {
        let tables = self.tables.par_iter().enumerate();
        let frames =
            tables.map(|(at, table)| table.rows(wanted.and_then(|all| all[at].as_deref())));
        Ok(Logged {
            frames: Logged::conform(frames.collect::<Result<_>>()?)?,
            sources: self.sources.clone(),
            countings: self.countings.clone(),
        })
    }
}
