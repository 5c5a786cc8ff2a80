//! Where a canary's files go, and what they are called.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{DateTime, TimeDelta, Utc};

use crate::base::files;
use crate::monitors::probe::record;

/// The files of one baseline or one watch. Their names start with one timestamp, and sort by it.
pub struct FileSet {
    folder: PathBuf,
    timestamp: DateTime<Utc>,
}

impl FileSet {
    /// Creates the file that ends in `first`, so that canaries started together share no name.
    pub fn claim(folder: &Path, first: &str) -> Result<Self> {
        let name = folder.display();
        let advice = || format!("cannot write in {name}; choose another folder with --dir");
        fs::create_dir_all(folder).with_context(advice)?;
        let (folder, timestamp) = (folder.to_owned(), record::now());
        let mut set = Self { folder, timestamp };
        loop {
            match File::create_new(set.path(first)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
                created => return created.map(|_| set).with_context(advice),
            }
            set.timestamp += TimeDelta::milliseconds(1);
        }
    }

    pub fn write(&self, ending: &str, contents: impl AsRef<[u8]>) -> Result<()> {
        files::write(&self.path(ending), contents)
    }

    pub fn path(&self, ending: &str) -> PathBuf {
        self.folder.join(self.name(ending))
    }

    fn name(&self, ending: &str) -> String {
        format!("{}-{ending}", self.timestamp.format("%Y%m%dT%H%M%S%.3fZ"))
    }

    /// Returns the picture's file name. Failing to get one is a warning: the measurement stands.
    pub fn save_screenshot(
        &self,
        picture: Option<Result<Vec<u8>>>,
        ending: &str,
        warnings: &mut Vec<String>,
    ) -> Option<String> {
        picture?
            .and_then(|png| self.write(ending, png))
            .map(|()| self.name(ending))
            .map_err(|error| warnings.push(format!("There is no {ending}: {error:#}.")))
            .ok()
    }
}
