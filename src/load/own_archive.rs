//! The archive that a run keeps up to date, if it has one, and what to do when that cannot be written.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use anyhow::{Error, Result};

use super::request::{Observer, Origin};
use super::scan::source_key;
use super::selection::Selection;
use super::team::History;
use crate::agents;
use crate::jsonl::discover::Found;
use crate::keys::key;
use crate::records::rules::Rules;
use crate::tables::archive::{self, Archive};
use crate::tables::logged::Logged;

#[derive(Default)]
pub(super) struct OwnArchive {
    archive: Option<Archive>,
    /// Why it could not be updated. The rows are complete all the same.
    pub failure: Option<Error>,
    pub warnings: Vec<String>,
}

impl OwnArchive {
    pub(super) fn open(origin: &Origin, has_logs: bool, rules: &Rules) -> Result<Self> {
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
            warnings: Vec::new(),
        })
    }

    pub(super) fn not_yet_read(&self, files: &[Found], counted_by: &str) -> Vec<Found> {
        let mut known = HashMap::new();
        for source in self.archive.iter().flat_map(Archive::sources) {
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
        files
            .iter()
            .filter(|file| !is_current(file))
            .cloned()
            .collect()
    }

    /// Tells each log that was just read of its earlier paths: those that opened as it does, and are gone.
    fn trace_moves(archive: &Archive, fresh: &mut Logged, on_disk: &[Found]) {
        let present = HashSet::<_>::from_iter(on_disk.iter().map(source_key));
        let mut by_opening: HashMap<_, Vec<i64>> = HashMap::new();
        for source in archive.sources() {
            let paths = source.former_keys.iter().chain([&source.key]);
            by_opening
                .entry(source.opening_key)
                .or_default()
                .extend(paths.filter(|key| !present.contains(key)));
        }
        for source in fresh
            .sources
            .iter_mut()
            .filter(|source| source.opening_key.is_some())
        {
            let former = by_opening.get(&source.opening_key).into_iter().flatten();
            source.former_keys = Vec::from_iter(BTreeSet::from_iter(former.copied()));
        }
    }

    /// Stores newly read rows if it can, and returns them with all the earlier ones.
    pub(super) fn update(
        &mut self,
        mut fresh: Logged,
        on_disk: &[Found],
        origin: &Origin,
        observer: &dyn Observer,
    ) -> Result<History> {
        let Some(mut archive) = self.archive.take() else {
            fresh.keep_fullest(false)?;
            let member = origin
                .member
                .clone()
                .unwrap_or_else(|| default_member(origin, &origin.roots));
            return Ok(History {
                logged: fresh,
                member,
                former_names: Vec::new(),
            });
        };
        Self::trace_moves(&archive, &mut fresh, on_disk);
        let first_agent = Selection::Usual.among(&fresh.frames[0])?.0.pop();
        if self.failure.is_some() {
            archive.hold(fresh);
        } else if !fresh.sources.is_empty() {
            self.failure = archive.add(fresh).err();
        }
        if let Some(folder) = origin
            .archive
            .as_ref()
            .filter(|_| archive.is_new && self.failure.is_none())
        {
            observer.note(&format!(
                "Started an archive in {}, since {}.\n\
                 It holds counts and ids, no text. Use --no-archive to go without, or delete the folder.",
                origin.shown(folder, "its folder"),
                first_agent.unwrap_or(agents::DEFAULT).wording().retention
            ));
        }
        self.warnings = std::mem::take(&mut archive.warnings);
        // A teammate may hold a copy of any row.
        let times = origin
            .times
            .as_ref()
            .filter(|_| origin.other_archives.is_empty());
        History::of(archive, times)
    }
}

/// Opaque, so that sharing an archive or an export shares no user or host name.
pub(super) fn default_member(origin: &Origin, places: &[PathBuf]) -> String {
    let places: Vec<_> = places
        .iter()
        .map(|place| std::path::absolute(place).unwrap_or_default())
        .collect();
    format!(
        "member-{:06x}",
        key(&format!("{}{places:?}", origin.machine)) & 0xff_ffff
    )
}
