//! The archive that a run keeps up to date, if it has one, and what to do when that cannot be written.

use std::path::PathBuf;

use anyhow::{Error, Result};

use super::request::{Observer, Origin};
use super::selection::{self, Selection};
use crate::base::keys::key;
use crate::logs::agents;
use crate::logs::records::rules::Rules;
use crate::store::archive::{self, Archive};
use crate::store::rows::member::MemberRows;
use crate::store::rows::part::Part;
use crate::store::rows::source::SourceLog;

#[derive(Default)]
pub struct OwnArchive {
    archive: Option<Archive>,
    /// The rows, where there is no archive.
    unstored: MemberRows,
    /// Why it could not be updated. The rows are complete all the same.
    pub failure: Option<Error>,
    pub warnings: Vec<String>,
}

impl OwnArchive {
    pub fn open(origin: &Origin, has_logs: bool, rules: &Rules) -> Result<Self> {
        // A first run that finds nothing should leave nothing behind.
        let wanted = origin.archive.as_ref();
        let Some(folder) = wanted.filter(|at| has_logs || archive::exists_at(at)) else {
            return Ok(Self::default());
        };
        let member = default_member(origin, std::slice::from_ref(folder));
        let new_name = origin.member.as_deref();
        let opened = Archive::open_to_update(folder, new_name, &member, &rules.phrases);
        let (archive, failure) = match opened {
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
    pub fn sources(&self) -> Vec<&SourceLog> {
        let parts = self.archive.iter().flat_map(|own| &own.history.parts);
        parts.flat_map(|part| &part.sources).collect()
    }

    /// Stores newly read rows if it can.
    pub fn add(&mut self, fresh: Part) -> Result<()> {
        match &mut self.archive {
            None => self.unstored.hold(fresh)?,
            Some(archive) if self.failure.is_some() => archive.history.hold(fresh)?,
            Some(archive) => self.failure = archive.add(fresh).err(),
        }
        Ok(())
    }

    /// The newly read rows, with all the earlier ones.
    pub fn finish(&mut self, origin: &Origin, observer: &dyn Observer) -> Result<MemberRows> {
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

/// Opaque, so that sharing an archive or an export shares no user or host name.
pub fn default_member(origin: &Origin, places: &[PathBuf]) -> String {
    let absolute = |place| std::path::absolute(place).unwrap_or_default();
    let places = Vec::from_iter(places.iter().map(absolute));
    let hash = key(&format!("{}{places:?}", origin.machine));
    format!("member-{:06x}", hash & 0xff_ffff)
}
