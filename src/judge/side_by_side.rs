//! Two models, CLI versions or effort levels, on the same work at the same time.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use serde::Serialize;

use super::compare;
use super::result::{Estimate, VersionKind};
use super::samples::{self, Amount, Sample, Samples};
use super::work::Cell;
use crate::signals::{self, Area, Definition, Scale, Worse};
use crate::stats::breaks::SIGNIFICANT;
use crate::stats::ratio;

/// A day is compared only if the other side was used within this many days of it.
const NEAR_DAYS: i64 = 7;
const FEWEST_DAYS: usize = 4;
const LEAST_SHARED_WORK: f64 = 0.25;
/// Cost is counted in these, so that counting adds no noise of its own.
const MICRODOLLARS: f64 = 1e6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Obstacle {
    LittleSharedTime,
    LittleSharedWork,
}

#[derive(Debug, Serialize)]
pub(crate) struct Difference {
    pub signal: &'static str,
    pub label: &'static str,
    pub area: Area,
    pub unit: &'static str,
    pub scale: Scale,
    pub a: Option<f64>,
    pub b: Option<f64>,
    /// B against A, like for like. `None` where there is too little to compare.
    #[serde(flatten)]
    pub estimate: Option<Estimate>,
    /// Still clear once every signal's test is allowed for, and large enough to matter.
    pub is_different: bool,
    /// B is.
    pub is_worse: bool,
}

/// The level on each side, and the change like for like.
type Measured = ([Option<f64>; 2], Option<ratio::Change>);

pub(crate) struct Sides<'a> {
    kind: VersionKind,
    names: [&'a str; 2],
    /// Those on which the other was in use too.
    pub days: [BTreeSet<NaiveDate>; 2],
    pub obstacle: Option<Obstacle>,
}

pub(crate) fn label(kind: VersionKind, cell: &Cell) -> &str {
    match kind {
        VersionKind::Model => &cell.model,
        VersionKind::Effort => &cell.effort,
        _ => &cell.cli_version,
    }
}

impl<'a> Sides<'a> {
    pub(crate) fn new(kind: VersionKind, names: [&'a str; 2], cells: &[Cell]) -> Self {
        let used = names.map(|name| {
            let own = cells
                .iter()
                .filter(|cell| label(kind, cell) == name && cell.responses > 0);
            BTreeSet::from_iter(own.map(|cell| cell.day))
        });
        let days = [0, 1].map(|side| {
            let other = &used[1 - side];
            let is_amid = |day: &NaiveDate| {
                let neighbours = [other.range(..=day).next_back(), other.range(day..).next()];
                neighbours.iter().all(Option::is_some)
                    && neighbours
                        .iter()
                        .flatten()
                        .any(|near| (**near - *day).num_days().abs() <= NEAR_DAYS)
            };
            used[side].iter().copied().filter(is_amid).collect()
        });
        let mut sides = Self {
            kind,
            names,
            days,
            obstacle: None,
        };
        if sides.days.iter().any(|days| days.len() < FEWEST_DAYS) {
            sides.obstacle = Some(Obstacle::LittleSharedTime);
        } else if sides.shared_work(cells) < LEAST_SHARED_WORK {
            sides.obstacle = Some(Obstacle::LittleSharedWork);
        }
        sides
    }

    /// `Some(true)` for B. Where nothing can be claimed, every day is shown.
    fn side(&self, cell: &Cell) -> Option<bool> {
        let side = self
            .names
            .iter()
            .position(|name| *name == label(self.kind, cell))?;
        (cell.is_measured && (self.obstacle.is_some() || self.days[side].contains(&cell.day)))
            .then_some(side == 1)
    }

    /// All else that has to be equal.
    fn setting<'c>(&self, cell: &'c Cell) -> (i64, Option<&'c str>) {
        (
            cell.work,
            (self.kind != VersionKind::Model).then_some(&cell.model),
        )
    }

    /// The smaller of the two shares of responses that have their like on the other side.
    fn shared_work(&self, cells: &[Cell]) -> f64 {
        let mut responses: BTreeMap<_, [f64; 2]> = BTreeMap::new();
        for (is_b, cell) in cells
            .iter()
            .filter_map(|cell| Some((self.side(cell)?, cell)))
        {
            responses.entry(self.setting(cell)).or_default()[usize::from(is_b)] +=
                cell.responses as f64;
        }
        let share = |side: usize| {
            let shared = responses.values().filter(|both| both[1 - side] > 0.0);
            shared.map(|both| both[side]).sum::<f64>()
                / responses.values().map(|both| both[side]).sum::<f64>()
        };
        share(0).min(share(1))
    }

    /// Each signal, and last the cost of a prompt. `costs` are by cell, where complete.
    pub(crate) fn differences(
        &self,
        samples: &Samples,
        cells: &[Cell],
        costs: &BTreeMap<i64, f64>,
    ) -> Vec<Difference> {
        let of_cost = cells.iter().filter_map(|cell| {
            Some(Sample {
                cell,
                fraction: &signals::PROMPT_COST.fractions[0],
                stratum: 0,
                version: 0,
                events: costs.get(&cell.cell)? * MICRODOLLARS,
                exposure: cell.prompts as f64,
            })
        });
        let of_cost = Vec::from_iter(of_cost);
        let all = signals::metrics().map(|signal| (signal, samples.of(signal.id), 1.0));
        let all = all.chain([(&signals::PROMPT_COST, &of_cost[..], MICRODOLLARS)]);
        let measured: Vec<_> = all
            .map(|(signal, samples, per)| (signal, self.measure(signal, samples, per)))
            .collect();
        let estimates = compare::estimates(&Vec::from_iter(
            measured.iter().map(|(_, (_, change))| *change),
        ));
        let tests = estimates.iter().flatten().count() as f64;
        let describe =
            |((signal, ([a, b], _)), estimate): ((&Definition, Measured), Option<Estimate>)| {
                let clear = estimate.filter(|of| {
                    of.p_value < SIGNIFICANT / tests
                        && of.change.ln_1p().abs() >= signal.matters_from.ln()
                });
                let is_context = signal.worse == Worse::Neither && signal.budget == 0.0;
                Difference {
                    signal: signal.id,
                    label: signal.label,
                    area: signal.area,
                    unit: signal.unit,
                    scale: signal.scale,
                    a,
                    b,
                    estimate,
                    is_different: clear.is_some() && !is_context,
                    is_worse: clear.is_some_and(|clear| signal.is_worse(clear.change)),
                }
            };
        measured.into_iter().zip(estimates).map(describe).collect()
    }

    fn measure(&self, signal: &Definition, samples: &[Sample], per: f64) -> Measured {
        let sided = || {
            samples
                .iter()
                .filter_map(|sample| Some((self.side(sample.cell)?, sample)))
        };
        let size = |unit: &str, side| {
            sided()
                .filter(|(is_b, of)| *is_b == side && of.fraction.unit == unit)
                .map(|(_, of)| of.exposure)
                .sum::<f64>()
        };
        // A signature's length means something else on each model.
        let units = signal
            .fractions
            .iter()
            .map(|of| of.unit)
            .filter(|unit| self.kind != VersionKind::Model || *unit != signals::SIGNATURE_UNIT);
        let support = |unit: &&str| size(unit, false).min(size(unit, true));
        let unit = units.max_by(|a, b| support(a).total_cmp(&support(b)));
        let own = || sided().filter(|(_, sample)| Some(sample.fraction.unit) == unit);
        let rate = |side| {
            let (events, exposure) = own()
                .filter(|of| of.0 == side)
                .fold((0.0, 0.0), |sums, (_, of)| {
                    (sums.0 + of.events, sums.1 + of.exposure)
                });
            (exposure > 0.0).then(|| signal.scaled(events / exposure) / per)
        };
        let amounts = own().map(|(is_after, of)| Amount {
            day: of.cell.day,
            is_after,
            stratum: (self.setting(of.cell), of.fraction.numerator, of.version),
            events: of.events,
            exposure: of.exposure,
        });
        (
            [false, true].map(rate),
            samples::compare_amounts(amounts).filter(|_| self.obstacle.is_none()),
        )
    }
}
