//! Two models, CLI versions or effort levels, on the same work at the same time.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use serde::Serialize;

use super::noise_table::NoiseTable;
use super::result::{Estimate, VersionKind};
use super::samples::{Sample, Samples};
use super::track::Track;
use super::work::{self, Cell};
use crate::judge::stats::effect::{Effect, SIGNIFICANT};
use crate::signals::{self, Area, Definition, Scale, Worse};

/// A day is compared only if the other side was used within this many days of it.
const NEAR_DAYS: i64 = 7;
const FEWEST_SHARED_DAYS: usize = 4;
const LEAST_SHARED_WORK: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    LittleSharedTime,
    LittleSharedWork,
}

#[derive(Debug, Serialize)]
pub struct Difference {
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
    /// Whether B is the worse.
    pub is_worse: bool,
}

pub struct Sides<'a> {
    /// `None` where only their days tell the two apart.
    labels: Option<(VersionKind, [&'a str; 2])>,
    /// Those that are compared.
    pub days: [BTreeSet<NaiveDate>; 2],
    pub obstacle: Option<Obstacle>,
}

impl<'a> Sides<'a> {
    pub fn new(kind: VersionKind, names: [&'a str; 2], cells: &[&Cell]) -> Self {
        let used = names.map(|name| work::days(cells, |cell| cell.version(kind) == name));
        let days = [0, 1].map(|side| {
            let is_amid = |day: &NaiveDate| {
                let other = &used[1 - side];
                let around = other
                    .range(..=day)
                    .next_back()
                    .zip(other.range(day..).next());
                around.is_some_and(|(&last, &next)| {
                    (*day - last).min(next - *day).num_days() <= NEAR_DAYS
                })
            };
            used[side].iter().copied().filter(is_amid).collect()
        });
        Self::on(days, Some((kind, names)), cells)
    }

    pub fn on(
        days: [BTreeSet<NaiveDate>; 2],
        labels: Option<(VersionKind, [&'a str; 2])>,
        cells: &[&Cell],
    ) -> Self {
        let mut sides = Self {
            labels,
            days,
            obstacle: None,
        };
        if sides
            .days
            .iter()
            .any(|days| days.len() < FEWEST_SHARED_DAYS)
        {
            sides.obstacle = Some(Obstacle::LittleSharedTime);
        } else if sides.shared_work(cells) < LEAST_SHARED_WORK {
            sides.obstacle = Some(Obstacle::LittleSharedWork);
        }
        sides
    }

    /// `Some(true)` for B. Where nothing can be claimed, every day is shown.
    pub fn side(&self, cell: &Cell) -> Option<bool> {
        let side = match self.labels {
            Some((kind, names)) => names.iter().position(|name| *name == cell.version(kind))?,
            None => self.days.iter().position(|days| days.contains(&cell.day))?,
        };
        let is_compared = self.obstacle.is_some() || self.days[side].contains(&cell.day);
        (cell.is_measured && is_compared).then_some(side == 1)
    }

    fn is_of_models(&self) -> bool {
        matches!(self.labels, Some((VersionKind::Model, _)))
    }

    /// All else that has to be equal.
    fn setting<'c>(&self, cell: &'c Cell) -> (i64, Option<&'c str>) {
        (cell.work, (!self.is_of_models()).then_some(&cell.model))
    }

    /// The smaller of the two shares of responses that have their like on the other side.
    fn shared_work(&self, cells: &[&Cell]) -> f64 {
        let mut responses: BTreeMap<_, [f64; 2]> = BTreeMap::new();
        for cell in cells {
            if let Some(side) = self.side(cell).map(usize::from) {
                responses.entry(self.setting(cell)).or_default()[side] += cell.responses as f64;
            }
        }
        let share = |side: usize| {
            let shared = responses.values().filter(|both| both[1 - side] > 0.0);
            shared.map(|both| both[side]).sum::<f64>()
                / responses.values().map(|both| both[side]).sum::<f64>()
        };
        share(0).min(share(1))
    }

    /// Each signal, and last the cost of a prompt.
    pub fn differences(&self, samples: &Samples, table: &NoiseTable) -> Vec<Difference> {
        let all = signals::metrics().chain([&signals::PROMPT_COST]);
        let (levels, effects): (Vec<_>, Vec<_>) = all
            .clone()
            .map(|signal| self.measure(signal, samples, table))
            .unzip();
        let level = SIGNIFICANT / effects.iter().flatten().count() as f64;
        let mut differences = Vec::new();
        for ((signal, [a, b]), estimate) in all.zip(levels).zip(Estimate::all(&effects)) {
            let clear = estimate.filter(|of| of.p_value < level && of.matters(signal));
            let is_context = signal.worse == Worse::Neither && signal.budget == 0.0;
            differences.push(Difference {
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
            });
        }
        differences
    }

    /// The level on each side, and the change like for like.
    fn measure(
        &self,
        signal: &'static Definition,
        samples: &Samples,
        table: &NoiseTable,
    ) -> ([Option<f64>; 2], Option<Effect>) {
        let is_of = |sample: &Sample, unit, side| {
            self.side(sample.cell) == Some(side) && Some(sample.fraction.unit) == unit
        };
        let size = |unit, side| {
            let own = samples
                .of(signal.id)
                .iter()
                .filter(|of| is_of(of, Some(unit), side));
            own.map(|of| of.exposure as u64).sum::<u64>()
        };
        // A signature's length means something else on each model.
        let units = signal.fractions.iter().map(|of| of.unit);
        let unit = units
            .filter(|unit| !self.is_of_models() || *unit != signals::SIGNATURE_UNIT)
            .max_by_key(|unit| size(*unit, false).min(size(*unit, true)));
        let level =
            |side| Some(signal.scaled(samples.rate(signal.id, |of| is_of(of, unit, side))?));
        let track =
            Track::whole(signal, samples, table).keeping(|of| Some(of.fraction.unit) == unit);
        let effect = track.effect(&|cell| self.side(cell), |entry| {
            (entry.basis, self.setting(entry.sample.cell))
        });
        (
            [false, true].map(level),
            effect.filter(|_| self.obstacle.is_none()),
        )
    }
}
