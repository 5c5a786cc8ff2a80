//! Arrow's own format, to and from bytes. It is larger than Parquet and far quicker, so it suits
//! what only this program reads again.

use std::io::Cursor;

use anyhow::Result;
use polars::prelude::DataFrame;
use polars_io::ipc::{IpcCompression, IpcReader, IpcWriter};
use polars_io::{SerReader, SerWriter};

use super::parquet::without_panic;

pub fn write(frame: &DataFrame) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    IpcWriter::new(&mut bytes)
        .with_compression(Some(IpcCompression::LZ4))
        .finish(&mut frame.clone())?;
    Ok(bytes)
}

/// Those of `names` that it has, or else every column.
pub fn read(bytes: &[u8], names: Option<&[&str]>) -> Result<DataFrame> {
    without_panic(|| {
        let mut reader = IpcReader::new(Cursor::new(bytes));
        let schema = reader.schema()?;
        let places = |names: &[&str]| {
            names
                .iter()
                .filter_map(|name| schema.index_of(name))
                .collect()
        };
        Ok(reader.with_projection(names.map(places)).finish()?)
    })
}
