//! Parquet, to and from bytes.

use std::io::{Cursor, Write};

use anyhow::{Result, anyhow};
use polars::prelude::DataFrame;
use polars_io::SerReader;
use polars_io::parquet::read::ParquetReader;
use polars_io::parquet::write::ParquetWriter;

pub(crate) fn write(out: impl Write, frame: &DataFrame) -> Result<()> {
    ParquetWriter::new(out).finish(&mut frame.clone())?;
    Ok(())
}

pub(crate) fn read(bytes: Vec<u8>) -> Result<DataFrame> {
    without_panic(|| Ok(ParquetReader::new(Cursor::new(bytes)).finish()?))
}

/// Polars panics on some malformed files and unsupported queries, and those are a user's input.
pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        Err(anyhow!(
            "{}",
            text.or(panic.downcast_ref::<&str>().copied())
                .unwrap_or("Polars gave up")
        ))
    })
}
