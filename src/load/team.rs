//! Several people's rows as one set, each under the name that they now go by.

use std::collections::{BTreeSet, HashSet};
use std::ops::RangeInclusive;

use anyhow::Result;

use crate::columns::values;
use crate::tables::archive::Archive;
use crate::tables::logged::Logged;
use crate::text::escape;

pub(super) struct History {
    pub logged: Logged,
    pub member: String,
    pub former_names: Vec<String>,
}

impl History {
    pub(super) fn of(archive: Archive, times: Option<&RangeInclusive<i64>>) -> Result<Self> {
        Ok(Self {
            member: archive.member.clone(),
            former_names: archive.former_names.clone(),
            logged: archive.into_contents(times)?,
        })
    }

    /// A name can pass to someone else, so a copy has to share a session too.
    fn is_renamed_from(&self, copy: &Self) -> bool {
        let sessions = |of: &Self| {
            HashSet::<String>::from_iter(
                values(&of.logged.frames[0], "session_id").unwrap_or_default(),
            )
        };
        self.former_names.contains(&copy.member)
            && self.former_names.len() >= copy.former_names.len()
            && !sessions(self).is_disjoint(&sessions(copy))
    }
}

/// All the rows, and the names of those who have any.
pub(super) fn together(histories: Vec<History>) -> Result<(Logged, BTreeSet<String>)> {
    let name = |history| {
        let renamed = histories
            .iter()
            .filter(|other| other.is_renamed_from(history));
        renamed
            .max_by_key(|other| other.former_names.len())
            .unwrap_or(history)
            .member
            .clone()
    };
    let (names, mut all) = (Vec::from_iter(histories.iter().map(name)), Logged::empty()?);
    let mut members = BTreeSet::new();
    for (mut history, name) in histories.into_iter().zip(names) {
        history.logged.attribute_to(&name)?;
        members.extend((!history.logged.sources.is_empty()).then_some(name));
        all.append(history.logged)?;
    }
    Ok((all, members))
}

pub(super) fn who_was_read(members: &BTreeSet<String>, is_anonymous: bool) -> String {
    let people = match members.len() {
        1 => "1 person".to_owned(),
        count => format!("{count} people"),
    };
    if is_anonymous || members.is_empty() {
        return format!("Read the history of {people}.");
    }
    let names = Vec::from_iter(members.iter().map(|name| escape::terminal(name)));
    format!("Read the history of {people}: {}.", names.join(", "))
}
