//! Stored sums: what was worked out for each group of sessions, kept beside the archive.
//!
//! A file is used only by the program and the settings that wrote it, so it needs no format version.
//! One that is missing, damaged or cannot be written costs time and nothing else.

use std::fs;
use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use polars::prelude::DataFrame;
use polars_io::ipc::{IpcCompression, IpcReader, IpcWriter};
use polars_io::{SerReader, SerWriter};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::base::keys::{combine, key};
use crate::base::private;
use crate::store::tables::parquet;
use crate::store::tables::queries::QUERIES;

const FOLDER: &str = "cache";
/// Enough for every table under three settings, such as time zones. The oldest files go first.
const MOST_FILES: usize = 24;

/// One table.
pub struct Cached {
    /// Stands for all the parts that the archive had.
    pub parts: i64,
    /// Of the groups that it covers, with rows or without.
    pub stamps: Vec<i64>,
    pub frame: DataFrame,
}

pub struct Cache {
    folder: PathBuf,
    settings: i64,
}

pub fn clear(archive: &Path) -> io::Result<()> {
    let folder = archive.join(FOLDER);
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

impl Cache {
    /// `settings` stands for all that the sums depend on besides the rows and this program.
    pub fn of(archive: &Path, settings: i64) -> Option<Self> {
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

    /// It covers the file's name too, so that one file cannot stand in for another.
    fn checksum(&self, table: &str, bytes: &[u8]) -> [u8; 8] {
        xxh3_64_with_seed(bytes, combine(&[self.settings, key(table)]) as u64).to_le_bytes()
    }

    /// The file has a checksum, the key of the parts, the number of stamps, the stamps, and Arrow data.
    pub fn read(&self, table: &str) -> Option<Cached> {
        let bytes = fs::read(self.path(table)).ok()?;
        let (checksum, rest) = bytes.split_first_chunk()?;
        (*checksum == self.checksum(table, rest)).then_some(())?;
        let mut words = rest.as_chunks().0.iter().copied().map(i64::from_le_bytes);
        let (parts, count) = (words.next()?, words.next()? as usize);
        let stamps = Vec::from_iter(words.take(count));
        let arrow = Cursor::new(&rest[size_of::<i64>() * (2 + stamps.len())..]);
        let frame = parquet::without_panic(|| Ok(IpcReader::new(arrow).finish()?)).ok()?;
        Some(Cached {
            parts,
            stamps,
            frame,
        })
    }

    /// The caller holds the archive's lock.
    pub fn write(
        &self,
        table: &str,
        parts: i64,
        stamps: &[i64],
        mut frame: DataFrame,
    ) -> Result<()> {
        let words = [&[parts, stamps.len() as i64], stamps].concat().into_iter();
        let mut arrow = Vec::new();
        IpcWriter::new(&mut arrow)
            .with_compression(Some(IpcCompression::LZ4))
            .finish(&mut frame)?;
        let bytes = Vec::from_iter(words.flat_map(i64::to_le_bytes).chain(arrow));
        private::create_folder(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&self.checksum(table, &bytes))?;
        draft.write_all(&bytes)?;
        draft.persist(self.path(table))?;
        Ok(())
    }

    pub fn trim(&self) -> Result<()> {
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
