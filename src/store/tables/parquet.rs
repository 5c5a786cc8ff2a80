//! Parquet, to and from bytes.

use std::io::{Cursor, Write};

use anyhow::{Result, anyhow};
use polars::prelude::{DataFrame, SortMultipleOptions};
use polars_io::SerReader;
use polars_io::parquet::read::ParquetReader;
use polars_io::parquet::write::ParquetWriter;

use crate::base::columns::keep_rows;

pub fn write(out: impl Write, frame: &DataFrame) -> Result<()> {
    ParquetWriter::new(out).finish(&mut frame.clone())?;
    Ok(())
}

pub fn read(bytes: impl AsRef<[u8]> + Send + Sync) -> Result<DataFrame> {
    without_panic(|| Ok(ParquetReader::new(Cursor::new(bytes)).finish()?))
}

/// Rows are stored in groups of this many, and a group that is not wanted is not decoded.
const GROUP_ROWS: usize = 8192;

/// In order of time, so that the rows of a window lie together.
pub fn in_groups(frame: &DataFrame) -> Result<Vec<u8>> {
    let (mut frame, mut bytes) = (frame.clone(), Vec::new());
    if frame.schema().contains("timestamp") {
        let stable = SortMultipleOptions::default().with_maintain_order(true);
        frame = frame.sort(["timestamp"], stable)?;
    }
    ParquetWriter::new(&mut bytes)
        .with_row_group_size(Some(GROUP_ROWS))
        .finish(&mut frame)?;
    Ok(bytes)
}

pub fn count_rows(bytes: Vec<u8>) -> Result<usize> {
    without_panic(|| Ok(ParquetReader::new(Cursor::new(bytes)).num_rows()?))
}

/// Those of `names` that it has.
pub fn read_columns(bytes: &[u8], names: &[&str]) -> Result<DataFrame> {
    without_panic(|| {
        let mut reader = ParquetReader::new(Cursor::new(bytes));
        let schema = reader.schema()?;
        let present = names.iter().filter_map(|name| schema.index_of(name));
        Ok(reader.with_projection(Some(present.collect())).finish()?)
    })
}

/// `keep` has one flag for each row.
pub fn read_rows(bytes: &[u8], keep: &[bool]) -> Result<DataFrame> {
    let wanted = Vec::from_iter((0..keep.len()).filter(|&row| keep[row]));
    let mut rows = DataFrame::empty();
    for run in wanted.chunk_by(|a, b| b - a <= GROUP_ROWS) {
        let flags = &keep[run[0]..=run[run.len() - 1]];
        let reader = ParquetReader::new(Cursor::new(bytes)).with_slice(Some((run[0], flags.len())));
        let slice = without_panic(|| Ok(reader.finish()?))?;
        rows.vstack_mut_owned(keep_rows(&slice, flags.iter().copied())?)?;
    }
    Ok(rows)
}

/// Polars panics on some malformed files and unsupported queries, and those are a user's input.
pub fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or(panic.downcast_ref::<&str>().copied());
        Err(anyhow!("{}", text.unwrap_or("Polars gave up")))
    })
}
