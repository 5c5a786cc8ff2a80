//! Stored sums: what was worked out for each group of sessions, kept beside the archive.
//!
//! A file is used only by the program and the settings that wrote it, so it needs no format version.
//! One that is missing, damaged or cannot be written costs time and nothing else.

use std::fs;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use polars::prelude::DataFrame;
use polars_io::ipc::{IpcReader, IpcWriter};
use polars_io::{SerReader, SerWriter};

use super::queries::QUERIES;
use super::{parquet, private};
use crate::keys::{combine, key};

const FOLDER: &str = "cache";
/// Enough for every table under three settings, such as time zones. The oldest files go first.
const MOST_FILES: usize = 24;

/// One table.
pub(super) struct Cached {
    /// Stands for all the parts that the archive had.
    pub parts: i64,
    /// Of the groups that it covers, with rows or without.
    pub stamps: Vec<i64>,
    pub frame: DataFrame,
}

pub(super) struct Cache {
    folder: PathBuf,
    settings: i64,
}

impl Cache {
    /// `settings` stands for all that the sums depend on besides the rows and this program.
    pub(super) fn of(archive: &Path, settings: i64) -> Option<Self> {
        // Any new build may count differently, so it is known by its file, as ccache knows a compiler.
        let path = std::env::current_exe().ok()?;
        let file = path.metadata().ok()?;
        let program = (&path, file.len(), file.modified().ok()?);
        let queries = Vec::from_iter(QUERIES.iter().map(|query| key(query.1)));
        Some(Self {
            folder: archive.join(FOLDER),
            settings: combine(&[settings, key(&format!("{program:?}")), combine(&queries)]),
        })
    }

    fn path(&self, table: &str) -> PathBuf {
        self.folder.join(format!("{:016x}.{table}", self.settings))
    }

    /// The file's own name is checked too, so that one cannot stand in for another.
    fn seal(&self, table: &str) -> i64 {
        combine(&[self.settings, key(table)])
    }

    pub(super) fn read(&self, table: &str) -> Result<Cached> {
        let bytes = zstd::decode_all(&fs::read(self.path(table))?[..])?;
        let mut words = bytes.as_chunks().0.iter().copied().map(i64::from_le_bytes);
        let mut next = || words.next().context("it is cut off");
        anyhow::ensure!(next()? == self.seal(table), "it is another table");
        let (parts, count) = (next()?, next()?);
        let stamps: Vec<_> = (0..count).map(|_| next()).collect::<Result<_>>()?;
        let rest = Cursor::new(&bytes[size_of::<i64>() * (3 + stamps.len())..]);
        Ok(Cached {
            parts,
            stamps,
            frame: parquet::without_panic(|| Ok(IpcReader::new(rest).finish()?))?,
        })
    }

    /// The caller holds the archive's lock.
    pub(super) fn write(&self, table: &str, cached: &Cached) -> Result<()> {
        private::create_folder(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        let mut packed = zstd::Encoder::new(&mut draft, 1)?;
        packed.include_checksum(true)?;
        let opening = [self.seal(table), cached.parts, cached.stamps.len() as i64];
        let words = opening.iter().chain(&cached.stamps);
        packed.write_all(&Vec::from_iter(words.flat_map(|word| word.to_le_bytes())))?;
        IpcWriter::new(&mut packed).finish(&mut cached.frame.clone())?;
        packed.finish()?;
        draft.persist(self.path(table))?;
        Ok(())
    }

    pub(super) fn trim(&self) -> Result<()> {
        let mut files = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            files.push((entry.metadata()?.modified()?, entry.path()));
        }
        files.sort();
        let mut oldest = files.iter().rev().skip(MOST_FILES);
        Ok(oldest.try_for_each(|(_, path)| fs::remove_file(path))?)
    }
}
