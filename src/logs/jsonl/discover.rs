//! Finds `.jsonl` files at any depth, following links and listing each file once.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use rayon::prelude::*;
use walkdir::{DirEntry, WalkDir};

use crate::base::text::is_in;

/// A file, or one of the logs in a file.
#[derive(Clone, Debug, Default)]
pub struct Found {
    /// Absolute, with links resolved.
    pub path: PathBuf,
    /// As it was reached from the folder that was searched.
    pub relative: PathBuf,
    /// These two change whenever the log does. For one in a database, any measure of size will do.
    pub bytes: u64,
    pub modified_ns: u64,
    /// The agent that found it in a file that is not JSON Lines, and its name there.
    pub listed_by: Option<&'static str>,
    pub entry: Option<Box<str>>,
}

impl Found {
    /// Whether it has one of these file names, which have spaces between them.
    pub fn is_named(&self, names: &str) -> bool {
        let name = self.relative.file_name().and_then(|name| name.to_str());
        name.is_some_and(|name| is_in(names, name))
    }
}

/// A file or folder that was left out, and why.
#[derive(Clone, Debug)]
pub struct Unread {
    pub path: PathBuf,
    pub reason: String,
}

impl Unread {
    pub fn new(path: &Path, reason: impl ToString) -> Self {
        Self {
            path: path.to_owned(),
            reason: reason.to_string(),
        }
    }
}

#[derive(Debug, Default)]
pub struct Discovery {
    /// In path order, so that results never depend on the file system's.
    pub files: Vec<Found>,
    pub unread: Vec<Unread>,
}

/// A root that is a file is taken whatever its name.
pub fn find(roots: &[PathBuf]) -> Discovery {
    find_also(roots, &[])
}

/// As `find`, with the files that have one of these endings.
pub fn find_also(roots: &[PathBuf], endings: &'static [&str]) -> Discovery {
    let mut search = Search {
        endings,
        ..Search::default()
    };
    for root in roots {
        match fs::metadata(root) {
            Ok(metadata) if metadata.is_dir() => search.walk(root),
            Ok(metadata) => {
                let name = root.file_name().unwrap_or_default();
                search.add(resolved(root), name, &metadata);
            }
            // Only some of the default places exist on any one machine.
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {}
            Err(error) => search.found.unread.push(Unread::new(root, error)),
        }
    }
    search.found.files.sort_by(|a, b| a.path.cmp(&b.path));
    search.found
}

#[derive(Default)]
struct Search {
    endings: &'static [&'static str],
    found: Discovery,
    seen: HashSet<OsString>,
}

impl Search {
    fn walk(&mut self, root: &Path) {
        let mut entries = WalkDir::new(root)
            .follow_links(true)
            .sort_by(|a, b| a.path().as_os_str().cmp(b.path().as_os_str()))
            .into_iter();
        // The folders above the current entry, resolved. That saves resolving each file's whole path.
        let mut folders: Vec<PathBuf> = Vec::new();
        let resolve = |entry: &DirEntry, folders: &[PathBuf]| {
            let parent = entry.depth().checked_sub(1).and_then(|up| folders.get(up));
            match parent {
                Some(parent) if !entry.path_is_symlink() => parent.join(entry.file_name()),
                _ => resolved(entry.path()),
            }
        };
        let endings = self.endings;
        let is_wanted =
            |path: &Path| is_jsonl(path) || endings.iter().any(|own| ends_in(path, own));
        let mut logs = Vec::new();
        while let Some(entry) = entries.next() {
            match entry {
                // Links can lead to one folder by very many ways, even without a loop.
                Ok(entry) if entry.file_type().is_dir() => {
                    let folder = resolve(&entry, &folders);
                    folders.truncate(entry.depth());
                    folders.push(folder.clone());
                    if !self.seen.insert(folder.into()) {
                        entries.skip_current_dir();
                    }
                }
                Ok(entry) if entry.file_type().is_file() && is_wanted(entry.path()) => {
                    logs.push((resolve(&entry, &folders), entry));
                }
                Ok(_) => {}
                Err(error) => {
                    let path = error.path().unwrap_or(root);
                    // A loop, or a dangling link that is not named like a log, hides nothing.
                    if let Some(cause) = error.io_error()
                        && (is_jsonl(path) || path.is_dir())
                        && error.loop_ancestor().is_none()
                    {
                        self.found.unread.push(Unread::new(path, cause));
                    }
                }
            }
        }
        let each = Vec::from_par_iter(logs.par_iter().map(|(_, entry)| fs::metadata(entry.path())));
        for ((path, entry), metadata) in logs.into_iter().zip(each) {
            match metadata {
                Ok(metadata) => self.add(path, entry.relative_path(), &metadata),
                Err(error) => self.found.unread.push(Unread::new(entry.path(), error)),
            }
        }
    }

    fn add(&mut self, path: PathBuf, relative: impl AsRef<Path>, metadata: &Metadata) {
        if self.seen.insert(path.clone().into()) {
            let modified = metadata.modified().ok();
            let modified = modified.and_then(|at| at.duration_since(UNIX_EPOCH).ok());
            self.found.files.push(Found {
                path,
                relative: relative.as_ref().to_owned(),
                bytes: metadata.len(),
                modified_ns: modified.map_or(0, |since| since.as_nanos() as u64),
                ..Found::default()
            });
        }
    }
}

fn resolved(path: &Path) -> PathBuf {
    fs::canonicalize(path).unwrap_or_else(|_| path.to_owned())
}

fn ends_in(path: &Path, ending: &str) -> bool {
    path.extension()
        .is_some_and(|own| own.eq_ignore_ascii_case(ending))
}

pub fn is_compressed(path: &Path) -> bool {
    ends_in(path, "zst")
}

pub fn is_jsonl(path: &Path) -> bool {
    ends_in(path, "jsonl") || (is_compressed(path) && ends_in(&path.with_extension(""), "jsonl"))
}
