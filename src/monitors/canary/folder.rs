//! Where a canary's files go, and what they are called.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::TimeDelta;

use super::sampler::Picture;
use crate::base::files;
use crate::monitors::probe::record;

/// The files of one baseline or one watch. Their names start with one timestamp, and sort by it.
#[derive(Clone)]
pub struct FileSet {
    folder: PathBuf,
    timestamp: String,
}

impl FileSet {
    /// Creates the file that ends in `first`, so that canaries started together share no name.
    pub fn claim(folder: &Path, first: &str) -> Result<Self> {
        let claim = || -> io::Result<Self> {
            fs::create_dir_all(folder)?;
            let mut time = record::now();
            loop {
                let timestamp = time.format("%Y%m%dT%H%M%S%.3fZ").to_string();
                let set = Self {
                    folder: folder.to_owned(),
                    timestamp,
                };
                match File::create_new(set.path(first)) {
                    Err(error) if error.kind() == ErrorKind::AlreadyExists => {
                        time += TimeDelta::milliseconds(1)
                    }
                    outcome => return outcome.map(|_| set),
                }
            }
        };
        claim().with_context(|| {
            format!(
                "cannot write in {}; choose another folder with --dir",
                folder.display()
            )
        })
    }

    pub fn path(&self, ending: &str) -> PathBuf {
        self.folder.join(self.name(ending))
    }

    fn name(&self, ending: &str) -> String {
        format!("{}-{ending}", self.timestamp)
    }

    /// Returns the picture's file name. Failing to get one is a warning: the measurement stands.
    pub fn save_screenshot(
        &self,
        picture: Option<Picture>,
        ending: &str,
        warnings: &mut Vec<String>,
    ) -> Option<String> {
        let saved = picture?.and_then(|png| files::write(&self.path(ending), png));
        saved
            .map(|()| self.name(ending))
            .map_err(|error| warnings.push(format!("There is no {ending}: {error:#}.")))
            .ok()
    }
}
