//! How a report names projects, people and models, with and without `--anonymous`.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono_tz::Tz;

use super::own_side::WorkShift;
use super::public;
use crate::judge::work::Cell;
use crate::store::load::Dataset;

pub(super) const NOT_SHOWN: &str = "(not shown)";

/// How projects and people are named in a report.
pub(super) struct Naming {
    projects: BTreeSet<String>,
    members: BTreeSet<String>,
    pub is_anonymous: bool,
}

impl Naming {
    pub(super) fn new(cells: &[&Cell], is_anonymous: bool) -> Self {
        let [projects, members] = [
            |cell: &&Cell| cell.project.clone(),
            |cell: &&Cell| cell.member.clone(),
        ]
        .map(|pick| cells.iter().map(pick).collect());
        Self {
            projects,
            members,
            is_anonymous,
        }
    }

    pub(super) fn of_names<'a>(
        projects: impl Iterator<Item = &'a str>,
        members: impl Iterator<Item = &'a str>,
        is_anonymous: bool,
    ) -> Self {
        let owned = |names: BTreeSet<&str>| names.into_iter().map(str::to_owned).collect();
        Self {
            projects: owned(projects.collect()),
            members: owned(members.collect()),
            is_anonymous,
        }
    }

    pub(super) fn timezone(&self, zone: Tz) -> &'static str {
        if self.is_anonymous {
            NOT_SHOWN
        } else {
            zone.name()
        }
    }

    pub(super) fn counts(&self) -> (usize, usize) {
        (self.projects.len(), self.members.len())
    }

    /// Its folder's name, or its path if another project has the same one.
    pub(super) fn project(&self, path: &str) -> String {
        fn folder(path: &str) -> &str {
            path.rsplit('/')
                .find(|part| !part.is_empty())
                .unwrap_or(path)
        }
        if self.is_anonymous {
            return numbered("project", &self.projects, path);
        }
        let is_shared = self
            .projects
            .iter()
            .any(|other| other != path && folder(other) == folder(path));
        if is_shared { path } else { folder(path) }.to_owned()
    }

    pub(super) fn member(&self, name: &str) -> String {
        if self.is_anonymous {
            numbered("person", &self.members, name)
        } else {
            name.to_owned()
        }
    }

    pub(super) fn rename(&self, shift: &mut WorkShift) {
        match shift.dimension {
            "project" => shift.name = self.project(&shift.name),
            "person" => shift.name = self.member(&shift.name),
            _ => {}
        }
    }
}

pub(super) fn numbered(noun: &str, names: &BTreeSet<String>, name: &str) -> String {
    format!(
        "{noun} {}",
        names.iter().take_while(|other| *other != name).count() + 1
    )
}

/// For an anonymous answer, hides the names that may be private.
pub fn prepared(mut dataset: Dataset, is_anonymous: bool) -> Result<Dataset> {
    if is_anonymous {
        dataset.engine = public::tables(&dataset)?;
    }
    Ok(dataset)
}
