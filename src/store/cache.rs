//! Files of what was worked out before, in a folder that may be deleted at any time.
//!
//! A file is used only by the program and the settings that wrote it, so it needs no format version.
//! One that is missing, damaged or cannot be written costs time and nothing else.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::base::keys::{combine, key};
use crate::base::private;
use crate::store::tables::queries::QUERIES;

const FOLDER: &str = "cache";
/// Enough for every table of sums under three settings, such as time zones. The oldest files go first.
const MOST_FILES: usize = 24;

pub struct Cache {
    folder: PathBuf,
    settings: i64,
}

pub fn clear(parent: &Path) -> io::Result<()> {
    let folder = parent.join(FOLDER);
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    Ok(())
}

impl Cache {
    /// `settings` stands for all that its files depend on, besides this program and the keys inside them.
    pub fn of(parent: &Path, settings: i64) -> Option<Self> {
        // Any new build may count differently, so it is known by its file, as ccache knows a compiler.
        let path = std::env::current_exe().ok()?;
        let file = path.metadata().ok()?;
        let program = (&path, file.len(), file.modified().ok()?);
        let queries = Vec::from_iter(QUERIES.iter().map(|query| key(query.1)));
        Some(Self {
            folder: parent.join(FOLDER),
            settings: combine(&[settings, key(&format!("{program:?}")), combine(&queries)]),
        })
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{:016x}.{name}", self.settings))
    }

    /// It covers the file's name too, so that one file cannot stand in for another.
    fn checksum(&self, name: &str, bytes: &[u8]) -> [u8; 8] {
        xxh3_64_with_seed(bytes, combine(&[self.settings, key(name)]) as u64).to_le_bytes()
    }

    pub fn read(&self, name: &str) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.path(name)).ok()?;
        let (rest, checksum) = bytes.split_last_chunk()?;
        (*checksum == self.checksum(name, rest)).then_some(())?;
        bytes.truncate(rest.len());
        Some(bytes)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        private::create_folder(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(bytes)?;
        draft.write_all(&self.checksum(name, bytes))?;
        draft.persist(self.path(name))?;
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
