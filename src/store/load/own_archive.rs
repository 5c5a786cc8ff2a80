//! The archive that a run keeps up to date, if it has one, and what to do when that cannot be written.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Error, Result};

use super::request::{Observer, Origin};
use super::scan::source_key;
use super::selection::{self, Selection};
use crate::base::keys::key;
use crate::logs::agents;
use crate::logs::jsonl::discover::Found;
use crate::logs::records::rules::Rules;
use crate::store::archive::{self, Archive};
use crate::store::rows::logged::Source;
use crate::store::rows::stored::{History, Part};

#[derive(Default)]
pub struct OwnArchive {
    archive: Option<Archive>,
    /// The rows, where there is no archive.
    unstored: History,
    /// Why it could not be updated. The rows are complete all the same.
    pub failure: Option<Error>,
    pub warnings: Vec<String>,
}

impl OwnArchive {
    pub fn open(origin: &Origin, has_logs: bool, rules: &Rules) -> Result<Self> {
        // A first run that finds nothing should leave nothing behind.
        let Some(folder) = origin
            .archive
            .as_ref()
            .filter(|at| has_logs || archive::exists_at(at))
        else {
            return Ok(Self::default());
        };
        let member = default_member(origin, std::slice::from_ref(folder));
        let (archive, failure) = match Archive::open_to_update(
            folder,
            origin.member.as_deref(),
            &member,
            &rules.phrases,
        ) {
            Ok(opened) => (Some(opened), None),
            // A read-only or full disk: what is there can still be read.
            Err(error) if error.root_cause().is::<std::io::Error>() => {
                let opened = archive::exists_at(folder)
                    .then(|| Archive::open_to_read(folder, &member, &rules.phrases));
                (opened.transpose()?, Some(error))
            }
            Err(error) => return Err(error),
        };
        Ok(Self {
            archive,
            failure,
            ..Self::default()
        })
    }

    /// The log files that the archive has read, latest last.
    fn sources(&self) -> impl Iterator<Item = &Source> {
        let parts = self
            .archive
            .iter()
            .flat_map(|archive| &archive.history.parts);
        parts.flat_map(|part| &part.sources)
    }

    pub fn not_yet_read<'a>(&self, files: &'a [Found], counted_by: &str) -> Vec<&'a Found> {
        let mut known = HashMap::new();
        for source in self.sources() {
            // A log that moves back has the size and time that it left with.
            for former in &source.former_keys {
                known.remove(former);
            }
            known.insert(source.key, source);
        }
        // A copy that outlives its original has to be read again, to take its place.
        let present = HashSet::<_>::from_iter(files.iter().map(source_key));
        let gone = known
            .values()
            .filter(|source| !present.contains(&source.key));
        let orphaned = HashSet::<_>::from_iter(gone.filter_map(|source| source.opening_key));
        known.retain(|_, source| {
            source
                .opening_key
                .is_none_or(|opening| !orphaned.contains(&opening))
        });
        let is_current = |file: &Found| {
            known.get(&source_key(file)).is_some_and(|source| {
                (source.bytes, source.modified_ns, &*source.counted_by)
                    == (file.bytes, file.modified_ns, counted_by)
            })
        };
        files.iter().filter(|file| !is_current(file)).collect()
    }

    /// The keys of the logs that are gone, by how they opened.
    pub fn vacated(&self, on_disk: &[Found]) -> Vacated {
        let (mut vacated, present) = (
            Vacated::new(),
            HashSet::<_>::from_iter(on_disk.iter().map(source_key)),
        );
        for source in self.sources() {
            let keys = source.former_keys.iter().chain([&source.key]);
            for (&key, opening) in keys
                .filter(|key| !present.contains(key))
                .zip(source.opening_key.iter().cycle())
            {
                vacated.entry(*opening).or_default().insert(key);
            }
        }
        vacated
    }

    /// Stores newly read rows if it can. A log that opens as one that is gone has moved from there.
    pub fn add(&mut self, mut fresh: Part, vacated: &Vacated) -> Result<()> {
        for source in &mut fresh.sources {
            let former = source.opening_key.and_then(|opening| vacated.get(&opening));
            source.former_keys = former.into_iter().flatten().copied().collect();
        }
        match &mut self.archive {
            None => self.unstored.hold(fresh)?,
            Some(archive) if self.failure.is_some() => archive.history.hold(fresh)?,
            Some(archive) => self.failure = archive.add(fresh).err(),
        }
        Ok(())
    }

    /// The newly read rows, with all the earlier ones.
    pub fn finish(&mut self, origin: &Origin, observer: &dyn Observer) -> Result<History> {
        let Some((mut archive, folder)) = self.archive.take().zip(origin.archive.as_ref()) else {
            let mut history = std::mem::take(&mut self.unstored);
            history.member =
                (origin.member.clone()).unwrap_or_else(|| default_member(origin, &origin.roots));
            return Ok(history);
        };
        if self.failure.is_none() {
            self.failure = archive.settle().err();
        }
        if archive.is_new && self.failure.is_none() {
            let present = selection::agents_in(std::slice::from_ref(&archive.history))?;
            let first_agent = Selection::Usual.among(&present).0.pop();
            observer.note(&format!(
                "Started an archive in {}, since {}.\n\
                 It holds counts and ids, no text. Use --no-archive to go without, or delete the folder.",
                origin.shown(folder, "its folder"),
                first_agent.unwrap_or(agents::DEFAULT).wording().retention
            ));
        }
        self.warnings = archive.warnings;
        Ok(archive.history)
    }
}

type Vacated = HashMap<i64, BTreeSet<i64>>;

/// Opaque, so that sharing an archive or an export shares no user or host name.
pub fn default_member(origin: &Origin, places: &[PathBuf]) -> String {
    let places: Vec<_> = places
        .iter()
        .map(|place| std::path::absolute(place).unwrap_or_default())
        .collect();
    format!(
        "member-{:06x}",
        key(&format!("{}{places:?}", origin.machine)) & 0xff_ffff
    )
}
