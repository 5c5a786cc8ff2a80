//! When each model, CLI version, effort level or release took over one person's work.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use crate::judge::series::cells::{Cell, Side};
use crate::judge::series::choices::Choices;
use crate::judge::series::samples::{Samples, WEEK};
use crate::judge::series::version::{VersionChange, VersionKind};
use crate::judge::stats::FEWEST_DAYS;

/// How much of the work a version must gain to have taken over.
const TAKEOVER_SHARE: f64 = 0.4;
const MOST_NAMED: usize = 3;

struct Arrival<'a> {
    member: &'a str,
    /// Into the active days.
    day: usize,
    change: VersionChange,
}

pub struct Arrivals<'a> {
    samples: &'a Samples<'a>,
    /// By kind, and in order within one.
    all: Vec<Arrival<'a>>,
}

/// Each version's share of the responses that name one.
fn shares<'a>(kind: VersionKind, cells: impl Iterator<Item = &'a Cell>) -> BTreeMap<&'a str, f64> {
    let mut amounts = BTreeMap::new();
    for cell in cells.filter(|cell| cell.has_version(kind)) {
        *amounts.entry(cell.version(kind)).or_default() += cell.responses as f64;
    }
    let total: f64 = amounts.values().sum();
    amounts.values_mut().for_each(|amount| *amount /= total);
    amounts
}

/// A place among the days, with the old version and the new.
type Takeover<'a> = (usize, [&'a str; 2]);

/// `days` are one person's.
fn takeovers<'a>(kind: VersionKind, days: &[&[&'a Cell]]) -> Vec<Takeover<'a>> {
    let days_to_settle = if kind.is_switched_back() { WEEK } else { 1 };
    let shares =
        |days: &[&[&'a Cell]]| shares(kind, days.iter().flat_map(|day| day.iter().copied()));
    // Each with its gain and its last qualifying day: neighbouring days are one takeover.
    let mut found: Vec<(Takeover, f64, usize)> = Vec::new();
    for place in 1..days.len() {
        let [before, just_before] =
            [WEEK, days_to_settle].map(|back| shares(&days[place.saturating_sub(back)..place]));
        let after = shares(&days[place..days.len().min(place + days_to_settle)]);
        let loss = |version: &str| just_before[version] - after.get(version).unwrap_or(&0.0);
        for to in shares(&days[place..=place]).into_keys() {
            let gain = after[to] - before.get(to).unwrap_or(&0.0);
            let others = just_before.keys().filter(|from| **from != to);
            let from = others.max_by(|a, b| loss(a).total_cmp(&loss(b)));
            let Some(&from) = from.filter(|_| gain >= TAKEOVER_SHARE) else {
                continue;
            };
            let new = ((place, [from, to]), gain, place);
            let mut known = found.iter_mut();
            match known.rfind(|known| known.0.1[1] == to && place - known.2 <= WEEK) {
                Some(known) if gain > known.1 && kind.is_switched_back() => *known = new,
                Some(known) => known.2 = place,
                None => found.push(new),
            }
        }
    }
    found.into_iter().map(|found| found.0).collect()
}

impl<'a> Arrivals<'a> {
    pub fn new(samples: &'a Samples<'a>, choices: &Choices, kinds: &[VersionKind]) -> Self {
        let members = BTreeSet::from_iter(samples.cells.iter().map(|cell| &*cell.member));
        let mut all = Vec::new();
        for (&kind, &member) in kinds
            .iter()
            .flat_map(|kind| members.iter().map(move |member| (kind, member)))
        {
            let own = samples.cells.iter().copied();
            let own =
                Vec::from_iter(own.filter(|cell| cell.member == member && cell.has_version(kind)));
            let days = Vec::from_iter(own.chunk_by(|a, b| a.day == b.day));
            for (place, [from, to]) in takeovers(kind, &days) {
                let (date, day) = (days[place][0].day, samples.index_of(days[place][0].day));
                let change = VersionChange {
                    kind,
                    from: from.into(),
                    to: to.into(),
                    date,
                    is_own_choice: choices.made(kind, member, day),
                };
                all.push(Arrival {
                    member,
                    day,
                    change,
                });
            }
        }
        all.sort_by_key(|arrival| (arrival.change.kind, arrival.day));
        Self { samples, all }
    }

    pub fn changes(&self) -> Vec<VersionChange> {
        let mut changes = Vec::from_iter(self.all.iter().map(|arrival| arrival.change.clone()));
        changes.dedup();
        changes
    }

    /// Those near a step that starts on `day`: by kind, and nearest first within one.
    pub fn near(
        &self,
        day: usize,
        interval: &RangeInclusive<usize>,
        side: Side,
    ) -> Vec<VersionChange> {
        let is_near = |arrival: &&Arrival| {
            let (kind, to) = (arrival.change.kind, &*arrival.change.to);
            // An update lands in the middle of a day. A new model is rare, so it says something from further off.
            let slack = if kind == VersionKind::Model {
                FEWEST_DAYS
            } else {
                1
            };
            let share = |is_after| {
                let own = self.samples.cells.iter().copied();
                let own = own
                    .filter(|cell| cell.member == arrival.member && side(cell) == Some(is_after));
                Some(shares(kind, own))
                    .filter(|all| !all.is_empty())
                    .map(|all| all.get(to).copied().unwrap_or(0.0))
            };
            let lasts = |(before, after)| {
                !kind.is_switched_back() || after - before >= TAKEOVER_SHARE / 2.0
            };
            arrival.day + slack > *interval.start()
                && arrival.day <= interval.end() + slack
                && share(false).zip(share(true)).is_some_and(lasts)
        };
        // The next active day may be months away.
        let nearby = self.all.iter().filter(|arrival| {
            let apart = arrival.change.date - self.samples.days[day];
            arrival.day.abs_diff(day) <= WEEK && apart.num_days().unsigned_abs() <= 2 * WEEK as u64
        });
        let mut near = Vec::from_iter(nearby.filter(is_near));
        near.sort_by_key(|arrival| (arrival.change.kind, arrival.day.abs_diff(day)));
        near.dedup_by_key(|arrival| &arrival.change);
        let kinds = near.chunk_by(|a, b| a.change.kind == b.change.kind);
        let named = kinds.flat_map(|of_kind| of_kind.iter().take(MOST_NAMED));
        named.map(|arrival| arrival.change.clone()).collect()
    }
}
