//! Stored sums: what was worked out for each group of sessions, kept beside the archive.

use anyhow::Result;
use polars::prelude::DataFrame;

use crate::store::cache::Cache;
use crate::store::tables::arrow;

/// One table.
pub struct Cached {
    /// Stands for all the parts that the archive had.
    pub parts: i64,
    /// Of the groups that it covers, with rows or without.
    pub stamps: Vec<i64>,
    pub frame: DataFrame,
}

/// The file has the key of the parts, the number of stamps, the stamps, and Arrow data.
pub fn read(cache: &Cache, table: &str) -> Option<Cached> {
    let bytes = cache.read(table)?;
    let mut words = bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes);
    let (parts, count) = (words.next()?, words.next()? as usize);
    let stamps = Vec::from_iter(words.take(count));
    let frame = arrow::read(&bytes[size_of::<i64>() * (2 + stamps.len())..], None).ok()?;
    Some(Cached {
        parts,
        stamps,
        frame,
    })
}

/// The caller holds the archive's lock.
pub fn write(
    cache: &Cache,
    table: &str,
    parts: i64,
    stamps: &[i64],
    frame: &DataFrame,
) -> Result<()> {
    let words = [&[parts, stamps.len() as i64], stamps].concat().into_iter();
    let bytes = Vec::from_iter(words.flat_map(i64::to_le_bytes).chain(arrow::write(frame)?));
    cache.write(table, &bytes)
}
