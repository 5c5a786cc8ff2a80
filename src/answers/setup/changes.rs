//! The days on which something joined or left the set-up, or the instructions were edited.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use serde::Serialize;

use crate::answers::setup::items::{ItemKind, Sightings};

/// A hook that runs in fewer of the sessions is only seldom logged, and its first day means nothing.
const REGULAR_SHARE: f64 = 0.8;
/// The later days on which a thing has to be missing before it counts as gone.
const DAYS_MISSING: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Alteration {
    Added,
    Removed,
    Edited,
}

#[derive(Debug, Serialize)]
pub struct SetupChange {
    pub day: NaiveDate,
    pub change: Alteration,
    pub kind: ItemKind,
    pub name: String,
    pub tokens: f64,
}

/// For each kind of thing and each project, the days on which any was logged.
pub type LoggedDays<'a> = BTreeMap<(ItemKind, &'a str), BTreeSet<NaiveDate>>;

/// A thing is only missed in the projects that have it, and on days on which its kind was logged there.
pub fn alterations(
    kind: ItemKind,
    seen: &Sightings,
    logged: &LoggedDays,
) -> Vec<(NaiveDate, Alteration)> {
    if kind == ItemKind::Instructions {
        return seen
            .edited_on
            .iter()
            .map(|day| (*day, Alteration::Edited))
            .collect();
    }
    let Some((&first, &last)) = seen.days.first().zip(seen.days.last()) else {
        return Vec::new();
    };
    let own = seen
        .projects
        .iter()
        .filter_map(|project| logged.get(&(kind, *project)));
    let days = BTreeSet::from_iter(own.flatten().copied());
    let is_regular =
        seen.days.len() as f64 >= REGULAR_SHARE * days.range(first..=last).count() as f64;
    if kind == ItemKind::Hook && !(is_regular && seen.days.len() > DAYS_MISSING) {
        return Vec::new();
    }
    let later = Vec::from_iter(days.iter().copied().filter(|day| *day > last));
    let added = days
        .range(..first)
        .next()
        .map(|_| (first, Alteration::Added));
    let removed = (later.len() >= DAYS_MISSING).then(|| (later[0], Alteration::Removed));
    added.into_iter().chain(removed).collect()
}
