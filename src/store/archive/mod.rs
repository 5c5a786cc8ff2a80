//! The text-free Parquet archive, which keeps rows after the agent has deleted their logs.
//!
//! An update only ever adds a part, by renaming a finished folder into place. Reading a row twice
//! is harmless, so there is no moment at which a crash loses or doubles anything.

pub mod bridges;
mod disk;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

use crate::base::private;
use crate::logs::text::phrases::Phrases;
use crate::store::cache;
use crate::store::rows::member::MemberRows;
use crate::store::rows::part::{self, BATCH_ROWS, Part};
use crate::store::rows::replacement;
use crate::store::rows::source;
use crate::store::tables::versions::Bridge;
pub use disk::FORMAT_VERSION;
use disk::{OnDisk, check_version};

const HEADER: &str = "archive.json";
const LOCK: &str = "lock";
const PARTS: &str = "parts";
const DAMAGED: &str = "damaged";
/// Holds what is half written or half deleted. Whoever next has the lock empties it.
const SCRATCH: &str = "scratch";
/// A hook adds a part for each session. When this many small ones have gathered, they become one.
/// Those of a whole batch are left alone, which bounds both the time a merge takes and what one fault can cost.
const MERGE_AT_PARTS: usize = 8;

#[derive(Clone, Default, Serialize, Deserialize)]
struct ArchiveHeader {
    format_version: u64,
    member: String,
    #[serde(default)]
    former_names: Vec<String>,
    #[serde(default)]
    bridges: Vec<Bridge>,
}

#[derive(Default)]
pub struct Archive {
    folder: PathBuf,
    pub history: MemberRows,
    /// The folder of each part.
    paths: Vec<PathBuf>,
    pub is_new: bool,
    has_grown: bool,
    pub warnings: Vec<String>,
}

pub fn exists_at(folder: &Path) -> bool {
    folder.join(HEADER).is_file() || (folder.join(PARTS).is_dir() && folder.join(LOCK).is_file())
}

/// For a folder that nobody named, where another program's file may have the header's name.
pub fn has_parts_at(folder: &Path) -> bool {
    folder.join(PARTS).is_dir() && exists_at(folder)
}

impl Archive {
    /// Opens or starts the archive at `folder`, waiting for any other run to finish with it.
    pub fn open_to_update(
        folder: &Path,
        member: Option<&str>,
        default_member: &str,
        phrases: &Phrases,
    ) -> Result<Self> {
        let lock = claim(folder)
            .with_context(|| format!("cannot use {} as the archive", folder.display()))?;
        let stored = read_header(folder)?;
        let is_new = stored.is_none() && list(&folder.join(PARTS))?.is_empty();
        let mut header = stored.clone().unwrap_or_default();
        let former = stored.as_ref().map(|header| header.member.as_str());
        header.member = member.or(former).unwrap_or(default_member).to_owned();
        header.former_names.extend(former.map(str::to_owned));
        header.former_names.retain(|name| *name != header.member);
        let is_current = former == Some(&header.member) && header.format_version == FORMAT_VERSION;
        let mut archive = Self::new(folder, header, Some(lock));
        archive.is_new = is_new;
        // The header is raised first, so that an older coalmine never meets a part that it cannot read.
        if !is_current {
            let written = archive.write_header();
            written.with_context(|| cannot_write(folder))?;
        }
        if stored.is_none() && !is_new {
            archive.warnings.push(format!(
                "{} was missing or damaged, and was written again. No rows were lost",
                folder.join(HEADER).display()
            ));
        }
        archive.read_parts(true, phrases)?;
        Ok(archive)
    }

    /// Opens someone else's archive, and changes nothing in it.
    pub fn open_to_read(folder: &Path, default_member: &str, phrases: &Phrases) -> Result<Self> {
        ensure!(
            exists_at(folder),
            "{} is not a coalmine archive: it has no {HEADER}",
            folder.display()
        );
        // A copy on a read-only or network drive may have no lock to take.
        let lock = File::open(folder.join(LOCK)).ok();
        let lock = lock.filter(|lock| lock.lock_shared().is_ok());
        let header = read_header(folder)?.unwrap_or_else(|| ArchiveHeader {
            member: default_member.to_owned(),
            ..ArchiveHeader::default()
        });
        let mut archive = Self::new(folder, header, lock);
        archive.read_parts(false, phrases)?;
        Ok(archive)
    }

    fn new(folder: &Path, header: ArchiveHeader, lock: Option<File>) -> Self {
        let history = MemberRows {
            member: header.member,
            former_names: header.former_names,
            bridges: header.bridges,
            lock,
            ..MemberRows::default()
        };
        Self {
            folder: folder.to_owned(),
            history,
            ..Self::default()
        }
    }

    fn write_header(&self) -> Result<()> {
        let header = ArchiveHeader {
            format_version: FORMAT_VERSION,
            member: self.history.member.clone(),
            former_names: self.history.former_names.clone(),
            bridges: self.history.bridges.clone(),
        };
        let draft = self.scratch()?.join(HEADER);
        private::write(&draft, &serde_json::to_vec_pretty(&header)?)?;
        Ok(fs::rename(draft, self.folder.join(HEADER))?)
    }

    fn read_parts(&mut self, may_write: bool, phrases: &Phrases) -> Result<()> {
        let damaged = self.folder.join(DAMAGED);
        for path in list(&self.folder.join(PARTS))? {
            match disk::read(&path, phrases)? {
                OnDisk::Old(part) if may_write => {
                    self.migrate(&path, part)
                        .with_context(|| cannot_write(&self.folder))?;
                }
                OnDisk::Old(part) | OnDisk::Whole(part) => self.push(path, part),
                OnDisk::Damaged(fault) => {
                    self.warnings.push(format!(
                        "archive part {} is damaged: {fault}",
                        path.display()
                    ));
                    if may_write {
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

    /// The new part takes a name that sorts right after the old one's, which is removed last. A
    /// kill leaves one or both, and both hold the same rows.
    fn migrate(&mut self, old: &Path, mut part: Part) -> Result<()> {
        // The cache may still hold the hook names that were just scrubbed from the rows.
        cache::clear(&self.folder)?;
        let new = old.with_added_extension(FORMAT_VERSION.to_string());
        if !new.exists() {
            self.store(&mut part, &new)?;
            self.push(new, part);
        }
        fs::rename(old, self.scratch()?.join(PARTS))?;
        Ok(fs::remove_dir_all(self.folder.join(SCRATCH))?)
    }

    fn push(&mut self, path: PathBuf, part: Part) {
        self.paths.push(path);
        self.history.parts.push(part);
    }

    /// Stores newly read rows. If that fails the archive is as it was, and its history has them all the same.
    pub fn add(&mut self, mut part: Part) -> Result<()> {
        let outcome = match self.store_next(&mut part) {
            Ok(path) => {
                self.push(path, part);
                Ok(())
            }
            Err(error) => self.history.hold(part).and(Err(error)),
        };
        self.has_grown = true;
        self.cleaned_up(outcome)
    }

    /// Ends an update. Rows that were read again are measured against their first reading before a merge drops that.
    pub fn settle(&mut self) -> Result<()> {
        let measured = bridges::unmeasured(&self.history)?;
        let mut outcome = Ok(());
        if !measured.is_empty() {
            self.history.bridges.extend(measured);
            outcome = self.write_header();
        }
        if self.has_grown {
            outcome = outcome.and_then(|()| self.merge_small_parts());
        }
        self.cleaned_up(outcome)
    }

    fn cleaned_up(&self, outcome: Result<()>) -> Result<()> {
        // On a full disk this gives the space back. If it fails, the next run tries again.
        let _ = fs::remove_dir_all(self.folder.join(SCRATCH));
        outcome.with_context(|| cannot_write(&self.folder))
    }

    fn store_next(&self, part: &mut Part) -> Result<PathBuf> {
        let path = self.folder.join(PARTS).join(self.next_name()?);
        self.store(part, &path).map(|()| path)
    }

    /// From then on its rows are read from its files.
    fn store(&self, part: &mut Part, path: &Path) -> Result<()> {
        let (parts, draft) = (self.folder.join(PARTS), self.scratch()?.join(PARTS));
        let id = disk::write(&draft, part)?;
        private::create_folder(&parts)?;
        fs::rename(draft, path)?;
        private::sync_folder(&parts)?;
        (part.id, part.tables) = (Some(id), disk::tables_in(path));
        Ok(())
    }

    /// Only a run of newest parts is merged, so that later readings stay later.
    fn merge_small_parts(&mut self) -> Result<()> {
        let parts = &self.history.parts;
        if parts.len() < MERGE_AT_PARTS {
            return Ok(());
        }
        let is_small = |part: &&Part| part.count_rows().is_ok_and(|rows| rows < BATCH_ROWS);
        let first = parts.len() - parts.iter().rev().take_while(is_small).count();
        let small = &parts[first..];
        if small.len() < MERGE_AT_PARTS {
            return Ok(());
        }
        let readings = small
            .iter()
            .map(|part| Ok((part.decode(|_| None)?, &part.sources[..])));
        let sources = small.iter().flat_map(|part| &part.sources);
        let mut merged = Part::new(
            replacement::latest(readings.collect::<Result<_>>()?, true)?,
            source::latest(sources).into_iter().cloned().collect(),
            part::countings(small),
        );
        let path = self.store_next(&mut merged)?;
        self.history.parts.truncate(first);
        let replaced = self.paths.split_off(first);
        self.push(path, merged);
        let bin = self.scratch()?;
        for (index, path) in replaced.iter().enumerate() {
            fs::rename(path, bin.join(index.to_string()))?;
        }
        Ok(())
    }

    fn next_name(&self) -> Result<String> {
        let mut taken = list(&self.folder.join(PARTS))?;
        taken.extend(list(&self.folder.join(DAMAGED))?);
        let number = |path: &PathBuf| path.file_prefix()?.to_str()?.parse::<u32>().ok();
        let numbers = taken.iter().filter_map(number);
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

/// `None` if it is missing or damaged.
fn read_header(folder: &Path) -> Result<Option<ArchiveHeader>> {
    let bytes = fs::read(folder.join(HEADER)).unwrap_or_default();
    check_version(&bytes, folder)?;
    Ok(serde_json::from_slice(&bytes).ok())
}
