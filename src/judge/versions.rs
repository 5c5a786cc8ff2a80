//! Which versions coincide with a break, and how versions compare on the same work.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use anyhow::Result;
use chrono::NaiveDate;

use super::arrivals::{self, Arrival, Usage};
use super::choices::Choices;
use super::compare::{self, Comparison};
use super::findings;
use super::result::{VersionChange, VersionComparison, VersionEffect, VersionKind};
use super::timeline::{Split, Timeline};
use super::work::Cell;
use crate::columns::{ToFrame, input_row};
use crate::signals;
use crate::stats::breaks::Break;
use crate::tables::engine::Input;

/// With fewer days in common than this, a version cannot be told from its dates.
const FEWEST_SHARED_DAYS: usize = 3;
/// CLI versions come every few days, so neighbours are grouped until they span this many.
const CLI_GROUP_DAYS: usize = 7;
const MOST_GROUPS: usize = 7;
/// People switch models back and forth, so a switch counts only if this much of it lasts.
const LASTING_SHARE: f64 = 0.25;
const MOST_NAMED: usize = 3;

input_row! {
    struct PairMember {
        comparison: i64,
        pair_kind: &'static str,
        pair_version: String,
        is_after: bool,
        pair_first_day: NaiveDate,
        pair_last_day: NaiveDate,
    }
}

struct Track<'a> {
    kind: VersionKind,
    column: &'static str,
    usage: Usage<'a>,
    arrivals: Vec<Arrival<'a>>,
}

pub(super) struct Pair<'a> {
    track: &'a Track<'a>,
    /// The older versions, then the newer, each in order of first use.
    sides: [Vec<&'a str>; 2],
    days: Range<usize>,
    /// The split whose coinciding change this tests.
    pub split: Option<usize>,
    repeats_dates: bool,
}

pub(super) struct Versions<'a> {
    timeline: &'a Timeline,
    tracks: [Track<'a>; 3],
    pub choices: Choices<'a>,
}

impl<'a> Versions<'a> {
    pub(super) fn new(cells: &'a [Cell], timeline: &'a Timeline) -> Self {
        let track = |kind, column, pick: fn(&Cell) -> &str, days_to_settle| {
            let usage = Usage::new(
                timeline,
                cells
                    .iter()
                    .map(|cell| (cell.day, pick(cell), cell.responses as f64)),
            );
            Track {
                kind,
                column,
                arrivals: usage.arrivals(days_to_settle),
                usage,
            }
        };
        let tracks = [
            track(VersionKind::Model, "model", |cell| &cell.model, 5),
            track(
                VersionKind::CliVersion,
                "cli_version",
                |cell| &cell.cli_version,
                1,
            ),
            track(VersionKind::Effort, "effort", |cell| &cell.effort, 5),
        ];
        Self {
            timeline,
            tracks,
            choices: Choices::new(cells, timeline),
        }
    }

    fn describe(&self, track: &Track, arrival: &Arrival) -> VersionChange {
        VersionChange {
            is_own_choice: self.choices.made(track.kind, arrival.index),
            ..arrival.change(track.kind, self.timeline)
        }
    }

    pub(super) fn changes(&self) -> Vec<VersionChange> {
        let each = self.tracks.iter().flat_map(|track| {
            track
                .arrivals
                .iter()
                .map(|arrival| self.describe(track, arrival))
        });
        each.collect()
    }

    /// By kind, and nearest first within a kind.
    pub(super) fn coinciding(&self, at: &Break) -> Vec<VersionChange> {
        let each = self.tracks.iter().flat_map(|track| {
            track
                .near(at)
                .into_iter()
                .map(|arrival| self.describe(track, &arrival))
        });
        each.collect()
    }

    pub(super) fn pairs(&'a self) -> Vec<Pair<'a>> {
        let mut pairs = Vec::new();
        for track in &self.tracks {
            let splits = self
                .timeline
                .splits
                .iter()
                .enumerate()
                .filter(|(_, split)| split.inflection.is_significant);
            pairs.extend(splits.filter_map(|(index, split)| track.pair_at(index, split)));
            pairs.extend(track.neighbours());
        }
        pairs
    }

    /// Which versions are on which side of each pair.
    pub(super) fn members(&self, pairs: &[Pair]) -> Result<Input> {
        let mut members = Vec::new();
        for (comparison, pair) in (0..).zip(pairs) {
            for (versions, is_after) in pair.sides.iter().zip([false, true]) {
                members.extend(versions.iter().map(|&version| PairMember {
                    comparison,
                    pair_kind: pair.track.column,
                    pair_version: version.to_owned(),
                    is_after,
                    pair_first_day: self.timeline.days[pair.days.start],
                    pair_last_day: self.timeline.days[pair.days.end - 1],
                }));
            }
        }
        Ok(("version_pairs", PairMember::frame(&members)?))
    }
}

impl<'a> Track<'a> {
    fn near(&self, at: &Break) -> Vec<Arrival<'a>> {
        let share = |days: &Range<usize>, version| {
            self.usage
                .shares(days.clone())
                .get(version)
                .copied()
                .unwrap_or(0.0)
        };
        let lasts = |to| share(&at.after, to) - share(&at.before, to) >= LASTING_SHARE;
        let slack = if self.kind == VersionKind::Model {
            arrivals::MODEL_SLACK
        } else {
            arrivals::UPDATE_SLACK
        };
        let mut near = arrivals::near(&self.arrivals, at, slack);
        near.retain(|arrival| self.kind == VersionKind::CliVersion || lasts(arrival.to));
        near.truncate(MOST_NAMED);
        near
    }

    /// Each version with the days it was used on, in order of first use.
    fn used(&self, days: Range<usize>) -> Vec<(&'a str, BTreeSet<usize>)> {
        let mut used: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
        for index in days {
            for version in self.usage.0[index].keys() {
                used.entry(version).or_default().insert(index);
            }
        }
        let mut used = Vec::from_iter(used);
        used.sort_by_key(|(_, days)| days.first().copied());
        used
    }

    fn pair_at(&'a self, index: usize, split: &Split) -> Option<Pair<'a>> {
        let arrival = self.near(&split.at).into_iter().next()?;
        let days = split.at.before.start..split.at.after.end;
        let mut sides = [vec![arrival.from], vec![arrival.to]];
        if self.kind == VersionKind::CliVersion {
            // Whatever the version changed is in its successors too.
            sides = [Vec::new(), Vec::new()];
            for (version, used_on) in self.used(days.clone()) {
                let is_newer = version == arrival.to || used_on.first() >= Some(&arrival.index);
                sides[usize::from(is_newer)].push(version);
            }
        }
        // Only days since the break on which both were used can say more than the dates have said.
        let has_both = |day: &usize| {
            sides.iter().all(|side| {
                side.iter()
                    .any(|version| self.usage.0[*day].contains_key(version))
            })
        };
        let shared = Vec::from_iter(split.at.after.clone().filter(has_both));
        let is_side_by_side = shared.len() >= FEWEST_SHARED_DAYS;
        let days = if is_side_by_side {
            shared[0]..shared[shared.len() - 1] + 1
        } else {
            days
        };
        Some(Pair {
            track: self,
            sides,
            days,
            split: Some(index),
            repeats_dates: !is_side_by_side,
        })
    }

    /// Each version, or group of CLI versions, against the one before it.
    fn neighbours(&'a self) -> Vec<Pair<'a>> {
        let days = 0..self.usage.0.len();
        let mut used = self.used(days.clone());
        let mut fewest_days = FEWEST_SHARED_DAYS;
        if self.kind == VersionKind::CliVersion {
            fewest_days = CLI_GROUP_DAYS.max(days.len().div_ceil(MOST_GROUPS));
        } else {
            used.retain(|(_, used_on)| used_on.len() >= fewest_days);
        }
        let mut groups: Vec<(Vec<&str>, BTreeSet<usize>)> = Vec::new();
        for (version, used_on) in used {
            match groups.last_mut() {
                Some(open) if open.1.len() < fewest_days => {
                    open.0.push(version);
                    open.1.extend(used_on);
                }
                _ => groups.push((vec![version], used_on)),
            }
        }
        groups.pop_if(|last| last.1.len() < FEWEST_SHARED_DAYS);
        let latest = &groups[groups.len().saturating_sub(MOST_GROUPS)..];
        let pair = |two: &[(Vec<&'a str>, _)]| Pair {
            track: self,
            sides: [two[0].0.clone(), two[1].0.clone()],
            days: days.clone(),
            split: None,
            repeats_dates: false,
        };
        latest.windows(2).map(pair).collect()
    }
}

impl Pair<'_> {
    pub(super) fn describe(&self, comparison: &Comparison) -> VersionComparison {
        let days_with = |sides: &[usize]| {
            let has = |day: &BTreeMap<&str, f64>, side: usize| {
                self.sides[side]
                    .iter()
                    .any(|version| day.contains_key(version))
            };
            self.track.usage.0[self.days.clone()]
                .iter()
                .filter(|day| sides.iter().all(|&side| has(day, side)))
                .count()
        };
        let name = |side: usize| match self.sides[side].as_slice() {
            [first, .., last] => format!("{first}…{last}"),
            versions => versions.concat(),
        };
        let changes: Vec<_> = signals::scored()
            .map(|metric| comparison.get(metric.id)?.like_for_like)
            .collect();
        let effects = signals::scored()
            .zip(compare::estimates(&changes))
            .filter_map(|(metric, estimate)| {
                // The pair at a break tests a stated suspicion. The others are many, and looked at in passing.
                let rate =
                    findings::FALSE_DISCOVERY_RATE / if self.split.is_some() { 1.0 } else { 10.0 };
                let estimate = estimate?;
                let is_worse = estimate.change * metric.direction() < 0.0;
                Some(VersionEffect {
                    metric: metric.id,
                    estimate,
                    is_clear: findings::is_clear(metric, &estimate, rate),
                    is_worse,
                })
            });
        VersionComparison {
            kind: self.track.kind,
            from: name(0),
            to: name(1),
            from_days: days_with(&[0]),
            to_days: days_with(&[1]),
            shared_days: days_with(&[0, 1]),
            is_confounded_with_date: self.repeats_dates || days_with(&[0, 1]) < FEWEST_SHARED_DAYS,
            is_at_inflection: self.split.is_some(),
            changes: effects.collect(),
        }
    }
}
