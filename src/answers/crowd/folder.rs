//! Reads a folder of shared files. Anyone may have written them, so a bad one is only left out.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use chrono::NaiveDate;
use rayon::prelude::*;
use serde::Serialize;
use walkdir::{DirEntry, WalkDir};

use crate::answers::crowd::file::{self, Shared};
use crate::base::columns::Name;
use crate::base::files;
use crate::judge::crowd::contribution::Contribution;

/// Years of a heavy user's days take a tenth of this.
const LARGEST_FILE_MIB: u64 = 8;

#[derive(Debug, Serialize)]
pub struct BadFile {
    pub file: String,
    pub reason: String,
}

#[derive(Default)]
pub struct Folder {
    /// In order of id.
    pub people: Vec<Contribution>,
    pub bad_files: Vec<BadFile>,
    /// Those of a person who has a newer one.
    pub replaced_files: usize,
    /// The rows that were left out, by the agent that this release does not know.
    pub unknown_agents: BTreeMap<Name, usize>,
}

/// Every `.csv` file under `path`, outside hidden folders.
pub fn read(path: &Path, today: NaiveDate) -> Result<Folder> {
    path.metadata()
        .with_context(|| format!("cannot read {}", path.display()))?;
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut entries = Vec::new();
    for entry in WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_shown)
    {
        let entry = entry.with_context(|| format!("cannot read all of {}", path.display()))?;
        let is_csv = entry
            .path()
            .extension()
            .is_some_and(|end| end.eq_ignore_ascii_case("csv"));
        entries.extend((is_csv && !entry.file_type().is_dir()).then_some(entry));
    }
    // It is already tomorrow somewhere.
    let latest = today.succ_opt().unwrap_or(today);
    let read: Vec<_> = entries
        .par_iter()
        .map(|entry| read_file(entry, latest))
        .collect();
    let (mut folder, mut newest) = (Folder::default(), BTreeMap::<String, Shared>::new());
    let age = |file: &Shared| {
        (
            file.shared_on,
            file.contribution.rows.last().map(|row| row.day),
            file.contribution.rows.len() + file.unknown_agents.len(),
        )
    };
    for (entry, shared) in entries.iter().zip(read) {
        match shared {
            Ok(shared) => {
                let known = newest.get(&shared.contribution.person);
                folder.replaced_files += usize::from(known.is_some());
                if known.is_none_or(|known| age(known) <= age(&shared)) {
                    newest.insert(shared.contribution.person.clone(), shared);
                }
            }
            Err(error) => {
                let inner = entry
                    .path()
                    .strip_prefix(path)
                    .ok()
                    .filter(|_| entry.depth() > 0);
                folder.bad_files.push(BadFile {
                    file: inner.unwrap_or(entry.path()).to_string_lossy().into_owned(),
                    reason: format!("{error:#}"),
                });
            }
        }
    }
    for shared in newest.into_values() {
        folder.people.push(shared.contribution);
        for agent in shared.unknown_agents {
            *folder.unknown_agents.entry(agent).or_default() += 1;
        }
    }
    Ok(folder)
}

fn read_file(entry: &DirEntry, latest: NaiveDate) -> Result<Shared> {
    // A link in a pull request could point at any file of the machine that checks it.
    ensure!(
        entry.file_type().is_file(),
        "it is a link, or no plain file"
    );
    let bytes = entry.path().metadata()?.len();
    ensure!(
        bytes <= LARGEST_FILE_MIB << 20,
        "it is over {LARGEST_FILE_MIB} MiB"
    );
    file::read(&files::read_text(entry.path())?, latest)
}
