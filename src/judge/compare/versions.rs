//! How models, CLI versions and effort levels compare on the same work.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

use anyhow::Result;
use chrono::NaiveDate;
use foldhash::fast::FixedState;
use rayon::prelude::*;
use serde::Serialize;

use super::difference::{self, Contrast, Difference, Question};
use crate::base::columns::{ToFrame, input_row, result_row};
use crate::judge::cause::Causes;
use crate::judge::change::{Estimate, VersionChange, VersionKind};
use crate::judge::review::split::Split;
use crate::judge::series::cells::Cell;
use crate::judge::stats::FEWEST_DAYS;
use crate::signals::{self, Definition};
use crate::store::tables::engine::Engine;

/// CLI versions come every few days, so neighbours are grouped until they span this many.
const CLI_GROUP_DAYS: usize = 7;
const MOST_GROUPS: usize = 7;

#[derive(Debug, Serialize)]
pub struct VersionComparison {
    pub kind: VersionKind,
    pub from: String,
    pub to: String,
    pub from_days: usize,
    pub to_days: usize,
    pub shared_days: usize,
    /// The two were hardly in use at the same time, so version and date cannot be told apart.
    pub is_confounded_with_date: bool,
    /// It is of a version that arrived at the report's split.
    pub is_at_inflection: bool,
    pub changes: Vec<VersionEffect>,
}

#[derive(Debug, Serialize)]
pub struct VersionEffect {
    pub metric: &'static str,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub is_clear: bool,
    pub is_worse: bool,
}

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

result_row! {
    struct SidedCell {
        comparison: i64,
        cell: i64,
        is_after: bool,
    }
}

/// Versions in order of first use, with the days on which any of them was used.
#[derive(Clone, Default)]
struct Group<'a> {
    versions: Vec<&'a str>,
    days: BTreeSet<NaiveDate>,
}

struct VersionPair<'a> {
    kind: VersionKind,
    /// The older, then the newer.
    sides: [Group<'a>; 2],
    dates: RangeInclusive<NaiveDate>,
    is_at_split: bool,
    repeats_dates: bool,
}

/// Also gives the tables with the pairs in them. `split` is a date that was given, or passed a test.
pub fn compare(
    tables: &Engine,
    causes: &Causes,
    split: Option<&Split>,
) -> Result<(Vec<VersionComparison>, Engine)> {
    let (cells, mut pairs) = (&causes.samples.cells, Vec::new());
    for kind in VersionKind::OF_SESSIONS {
        let arrived = split.and_then(|split| {
            let arrival = split
                .coincides_with
                .iter()
                .find(|arrival| arrival.kind == kind)?;
            at_split(arrival, cells, split)
        });
        let mut others = neighbours(kind, cells, &causes.samples.days);
        others.retain(|pair| arrived.as_ref().map(VersionPair::names) != Some(pair.names()));
        pairs.extend(arrived.into_iter().chain(others));
    }
    let members = Vec::from_iter(
        (0..)
            .zip(&pairs)
            .flat_map(|(comparison, pair)| pair.members(comparison)),
    );
    let tables = tables.with([("version_pairs", PairMember::frame(&members)?)]);
    let mut sides = vec![HashMap::<_, _, FixedState>::default(); pairs.len()];
    for row in tables.rows::<SidedCell>("version_comparison")? {
        sides[row.comparison as usize].insert(row.cell, row.is_after);
    }
    let each = pairs.par_iter().zip(sides);
    let each =
        each.map(|(pair, sides)| pair.describe(causes, |cell| sides.get(&cell.cell).copied()));
    Ok((each.collect(), tables))
}

impl VersionComparison {
    pub fn shows_worse(&self, signal: &str) -> bool {
        let mut clear = self.changes.iter().filter(|effect| effect.is_clear);
        clear.any(|effect| effect.metric == signal && effect.is_worse)
    }
}

/// Each version alone, in order of first use.
fn used<'a>(kind: VersionKind, cells: impl Iterator<Item = &'a Cell>) -> Vec<Group<'a>> {
    let mut days: BTreeMap<&str, BTreeSet<NaiveDate>> = BTreeMap::new();
    for cell in cells.filter(|cell| cell.has_version(kind)) {
        days.entry(cell.version(kind)).or_default().insert(cell.day);
    }
    let mut used = Vec::from_iter(days.into_iter().map(|(version, days)| Group {
        versions: vec![version],
        days,
    }));
    used.sort_by_key(|group| group.days.first().copied());
    used
}

fn at_split<'a>(
    arrival: &VersionChange,
    cells: &[&'a Cell],
    split: &Split,
) -> Option<VersionPair<'a>> {
    let mut sides = [Group::default(), Group::default()];
    for group in used(
        arrival.kind,
        cells
            .iter()
            .copied()
            .filter(|cell| split.side(cell).is_some()),
    ) {
        // Whatever a CLI version changed is in its successors too.
        let is_cli = arrival.kind == VersionKind::CliVersion;
        if group.versions[0] == arrival.to || (is_cli && group.days.first() >= Some(&arrival.date))
        {
            sides[1].add(group);
        } else if is_cli || group.versions[0] == arrival.from {
            sides[0].add(group);
        }
    }
    // Only days since the split on which both were used can say more than the dates have said.
    let shared = Vec::from_iter(
        sides[0]
            .days
            .intersection(&sides[1].days)
            .filter(|day| **day >= split.date),
    );
    let is_side_by_side = shared.len() >= FEWEST_DAYS;
    let dates = if is_side_by_side {
        *shared[0]..=*shared[shared.len() - 1]
    } else {
        split.first_day..=split.last_day
    };
    let has_both = sides.iter().all(|side| !side.versions.is_empty());
    has_both.then_some(VersionPair {
        kind: arrival.kind,
        sides,
        dates,
        is_at_split: true,
        repeats_dates: !is_side_by_side,
    })
}

/// Each version, or group of CLI versions, against the one before it.
fn neighbours<'a>(
    kind: VersionKind,
    cells: &[&'a Cell],
    days: &[NaiveDate],
) -> Vec<VersionPair<'a>> {
    let (mut used, mut fewest_days) = (used(kind, cells.iter().copied()), FEWEST_DAYS);
    if kind == VersionKind::CliVersion {
        fewest_days = CLI_GROUP_DAYS.max(days.len().div_ceil(MOST_GROUPS));
    } else {
        used.retain(|group| group.days.len() >= fewest_days);
    }
    let mut groups: Vec<Group> = Vec::new();
    for group in used {
        match groups.last_mut() {
            Some(open) if open.days.len() < fewest_days => open.add(group),
            _ => groups.push(group),
        }
    }
    groups.pop_if(|last| last.days.len() < FEWEST_DAYS);
    let pair = |two: &[Group<'a>]| VersionPair {
        kind,
        sides: [two[0].clone(), two[1].clone()],
        dates: days[0]..=days[days.len() - 1],
        is_at_split: false,
        repeats_dates: false,
    };
    groups[groups.len().saturating_sub(MOST_GROUPS)..]
        .windows(2)
        .map(pair)
        .collect()
}

impl Group<'_> {
    fn add(&mut self, other: Self) {
        self.versions.extend(other.versions);
        self.days.extend(other.days);
    }

    fn name(&self) -> String {
        match self.versions.as_slice() {
            [first, .., last] => format!("{first}…{last}"),
            versions => versions.concat(),
        }
    }
}

impl VersionPair<'_> {
    /// The same whichever came first.
    fn names(&self) -> BTreeSet<String> {
        self.sides.iter().map(Group::name).collect()
    }

    fn members(&self, comparison: i64) -> impl Iterator<Item = PairMember> {
        self.sides
            .iter()
            .zip([false, true])
            .flat_map(move |(side, is_after)| {
                side.versions.iter().map(move |&version| PairMember {
                    comparison,
                    pair_kind: match self.kind {
                        VersionKind::Model => "model",
                        VersionKind::Effort => "effort",
                        VersionKind::Provider => "provider",
                        VersionKind::Agent => "agent",
                        VersionKind::CliVersion | VersionKind::Release => "cli_version",
                    },
                    pair_version: version.to_owned(),
                    is_after,
                    pair_first_day: *self.dates.start(),
                    pair_last_day: *self.dates.end(),
                })
            })
    }

    fn describe(&self, causes: &Causes, side: impl Fn(&Cell) -> Option<bool>) -> VersionComparison {
        let [older, newer] =
            [0, 1].map(|side| BTreeSet::from_iter(self.sides[side].days.range(self.dates.clone())));
        let shared_days = older.intersection(&newer).count();
        let contrast = match self.kind {
            VersionKind::Model => Contrast::Model,
            _ => Contrast::Other,
        };
        let question = match self.is_at_split {
            true => Question::Suspected,
            false => Question::Open,
        };
        let tracks = signals::scored().map(|signal| causes.track(signal.id));
        let tracks =
            Vec::from_iter(tracks.map(|track| difference::on_one_basis(track, &side, contrast)));
        let effect = |(signal, found): (&Definition, Difference)| {
            Some(VersionEffect {
                metric: signal.id,
                estimate: found.estimate?,
                is_clear: found.is_different,
                is_worse: signal.is_worse(found.estimate?.change),
            })
        };
        let differences = difference::between(&tracks, &side, contrast, question);
        let changes = signals::scored().zip(differences).filter_map(effect);
        VersionComparison {
            kind: self.kind,
            from: self.sides[0].name(),
            to: self.sides[1].name(),
            from_days: older.len(),
            to_days: newer.len(),
            shared_days,
            is_confounded_with_date: self.repeats_dates || shared_days < FEWEST_DAYS,
            is_at_inflection: self.is_at_split,
            changes: changes.collect(),
        }
    }
}
