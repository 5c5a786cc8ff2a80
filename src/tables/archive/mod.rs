//! The text-free Parquet archive, which keeps rows after Claude Code has deleted their logs.
//!
//! An update only ever adds a part, by renaming a finished folder into place. Reading a row twice
//! is harmless, so there is no moment at which a crash loses or doubles anything.

mod part;
mod private;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use super::logged::Logged;
use part::Reading;

pub(crate) const FORMAT_VERSION: u64 = 1;
const HEADER: &str = "archive.json";
const LOCK: &str = "lock";
const PARTS: &str = "parts";
const DAMAGED: &str = "damaged";
/// Holds what is half written or half deleted. Whoever next has the lock empties it.
const SCRATCH: &str = "scratch";
/// A hook adds a part for each session. When this many small ones have gathered, they become one.
const MERGE_AT_PARTS: usize = 8;
/// Larger parts are left alone, which bounds both the time a merge takes and what one fault can cost.
const SMALL_PART_ROWS: usize = 100_000;

#[derive(Serialize, Deserialize)]
struct Header {
    format_version: u64,
    member: String,
}

pub(crate) struct Archive {
    folder: PathBuf,
    pub member: String,
    /// Oldest first.
    parts: Vec<(PathBuf, Logged)>,
    pub is_new: bool,
    pub warnings: Vec<String>,
    /// Released when the archive is dropped or the process dies.
    _lock: Option<File>,
}

pub(crate) fn exists_at(folder: &Path) -> bool {
    folder.join(HEADER).is_file() || (folder.join(PARTS).is_dir() && folder.join(LOCK).is_file())
}

impl Archive {
    /// Opens or starts the archive at `folder`, waiting for any other run to finish with it.
    pub(crate) fn open_to_update(
        folder: &Path,
        member: Option<&str>,
        default_member: &str,
    ) -> Result<Self> {
        let lock = claim(folder)
            .with_context(|| format!("cannot use {} as the archive", folder.display()))?;
        let stored = read_header(folder)?;
        let is_new = stored.is_none() && list(&folder.join(PARTS))?.is_empty();
        let member = member
            .or(stored.as_deref())
            .unwrap_or(default_member)
            .to_owned();
        let mut archive = Self {
            folder: folder.to_owned(),
            member,
            parts: Vec::new(),
            is_new,
            warnings: Vec::new(),
            _lock: Some(lock),
        };
        if stored.as_ref() != Some(&archive.member) {
            archive
                .write_header()
                .with_context(|| cannot_write(folder))?;
        }
        if stored.is_none() && !is_new {
            archive.warnings.push(format!(
                "{} was missing or damaged, and was written again. No rows were lost",
                folder.join(HEADER).display()
            ));
        }
        archive.read_parts(true)?;
        Ok(archive)
    }

    /// Opens someone else's archive, and changes nothing in it.
    pub(crate) fn open_to_read(folder: &Path, default_member: &str) -> Result<Self> {
        ensure!(
            exists_at(folder),
            "{} is not a coalmine archive: it has no {HEADER}",
            folder.display()
        );
        // A copy on a read-only or network drive may have no lock to take.
        let lock = File::open(folder.join(LOCK))
            .ok()
            .filter(|lock| lock.lock_shared().is_ok());
        let member = read_header(folder)?.unwrap_or_else(|| default_member.to_owned());
        let mut archive = Self {
            folder: folder.to_owned(),
            member,
            parts: Vec::new(),
            is_new: false,
            warnings: Vec::new(),
            _lock: lock,
        };
        archive.read_parts(false)?;
        Ok(archive)
    }

    fn write_header(&self) -> Result<()> {
        let header = Header {
            format_version: FORMAT_VERSION,
            member: self.member.clone(),
        };
        let draft = self.scratch()?.join(HEADER);
        private::write(&draft, &serde_json::to_vec_pretty(&header)?)?;
        Ok(fs::rename(draft, self.folder.join(HEADER))?)
    }

    fn read_parts(&mut self, may_set_aside: bool) -> Result<()> {
        let damaged = self.folder.join(DAMAGED);
        for path in list(&self.folder.join(PARTS))? {
            match part::read(&path)? {
                Reading::Whole(logged) => self.parts.push((path, logged)),
                Reading::Damaged(fault) => {
                    self.warnings.push(format!(
                        "archive part {} is damaged: {fault}",
                        path.display()
                    ));
                    if may_set_aside {
                        private::create_folder(&damaged)?;
                        fs::rename(&path, damaged.join(self.next_name()?))?;
                    }
                }
            }
        }
        let set_aside = list(&damaged)?.len();
        if set_aside > 0 {
            self.warnings.push(format!(
                "{set_aside} damaged archive part(s) are set aside in {}. Their logs are read again if \
                 they still exist; other rows are missing until you put a backup in {PARTS}/. \
                 Delete that folder to stop this warning",
                damaged.display()
            ));
        }
        Ok(())
    }

    /// Everything in the archive, with each row's fullest reading.
    pub(crate) fn contents(&self) -> Result<Logged> {
        merge(self.parts.iter().map(|(_, logged)| logged))
    }

    /// The log files that the archive has read, latest last.
    pub(crate) fn sources(&self) -> impl Iterator<Item = &crate::logs::Source> {
        self.parts.iter().flat_map(|(_, logged)| &logged.sources)
    }

    /// Stores newly read rows. If that fails the archive is as it was, and they are still in `contents`.
    pub(crate) fn add(&mut self, logged: Logged) -> Result<()> {
        let stored = self.store(&logged);
        self.parts
            .push((stored.as_ref().cloned().unwrap_or_default(), logged));
        let outcome = stored.and_then(|_| self.merge_small_parts());
        // On a full disk this gives the space back. If it fails, the next run tries again.
        let _ = fs::remove_dir_all(self.folder.join(SCRATCH));
        outcome.with_context(|| cannot_write(&self.folder))
    }

    fn store(&self, logged: &Logged) -> Result<PathBuf> {
        let (parts, name) = (self.folder.join(PARTS), self.next_name()?);
        let draft = self.scratch()?.join(&name);
        part::write(&draft, logged)?;
        private::create_folder(&parts)?;
        fs::rename(draft, parts.join(&name))?;
        private::sync_folder(&parts)?;
        Ok(parts.join(name))
    }

    /// Only a run of newest parts is merged, so that later readings stay later.
    fn merge_small_parts(&mut self) -> Result<()> {
        let small = self
            .parts
            .iter()
            .rev()
            .take_while(|(_, part)| part.rows() < SMALL_PART_ROWS)
            .count();
        if small < MERGE_AT_PARTS {
            return Ok(());
        }
        let first = self.parts.len() - small;
        let merged = merge(self.parts[first..].iter().map(|(_, logged)| logged))?;
        let stored = (self.store(&merged)?, merged);
        let replaced: Vec<_> = self.parts.splice(first.., [stored]).collect();
        let bin = self.scratch()?;
        for (index, (path, _)) in replaced.iter().enumerate() {
            fs::rename(path, bin.join(index.to_string()))?;
        }
        Ok(())
    }

    fn next_name(&self) -> Result<String> {
        let taken = [
            list(&self.folder.join(PARTS))?,
            list(&self.folder.join(DAMAGED))?,
        ]
        .concat();
        let numbers = taken
            .iter()
            .filter_map(|path| path.file_name()?.to_str()?.parse::<u32>().ok());
        Ok(format!("{:08}", u64::from(numbers.max().unwrap_or(0)) + 1))
    }

    fn scratch(&self) -> Result<PathBuf> {
        let scratch = self.folder.join(SCRATCH);
        if scratch.exists() {
            fs::remove_dir_all(&scratch)?;
        }
        private::create_folder(&scratch)?;
        Ok(scratch)
    }
}

fn claim(folder: &Path) -> Result<File> {
    if !exists_at(folder) {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        let is_free = entries.count() == 0 || folder.join(LOCK).is_file();
        ensure!(
            is_free,
            "it holds other files. Give --archive a new or empty folder"
        );
        private::create_folder(folder)?;
    }
    let lock = private::create_file(&folder.join(LOCK))?;
    lock.lock()?;
    Ok(lock)
}

fn merge<'a>(parts: impl Iterator<Item = &'a Logged>) -> Result<Logged> {
    let mut all = Logged::empty()?;
    for part in parts {
        all.append(part.clone())?;
    }
    all.keep_fullest()?;
    Ok(all)
}

fn cannot_write(folder: &Path) -> String {
    format!(
        "cannot update the archive in {}, which keeps all it had",
        folder.display()
    )
}

/// The folders in `folder`, in name order.
fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    if !folder.exists() {
        return Ok(Vec::new());
    }
    let entries =
        fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> =
        entries.with_context(|| format!("cannot list {}", folder.display()))?;
    paths.retain(|path| path.is_dir());
    paths.sort();
    Ok(paths)
}

/// The member's name, or `None` if the header is missing or damaged.
fn read_header(folder: &Path) -> Result<Option<String>> {
    let bytes = fs::read(folder.join(HEADER)).unwrap_or_default();
    check_version(&bytes, folder)?;
    Ok(serde_json::from_slice::<Header>(&bytes)
        .ok()
        .map(|header| header.member))
}

fn check_version(json: &[u8], folder: &Path) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }
    let found = serde_json::from_slice(json).map_or(0, |file: Versioned| file.format_version);
    ensure!(
        found <= FORMAT_VERSION,
        "{} has archive format {found}, which is newer than this coalmine's ({FORMAT_VERSION}). \
         Upgrade coalmine, or pass --no-archive. Nothing was changed",
        folder.display()
    );
    Ok(())
}
