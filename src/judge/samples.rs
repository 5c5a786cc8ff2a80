//! Each signal's counts, cell by cell, and how two sets of them compare.

use std::collections::{BTreeMap, HashMap};
use std::hash::Hash;

use anyhow::Result;
use chrono::NaiveDate;

use super::work::{Cell, Side};
use crate::columns::result_row;
use crate::signals::{self, Definition, Fraction};
use crate::stats::ratio::{self, Count};
use crate::tables::engine::Engine;

/// The variance of a day's true rate, as a share of its square. With it, a day's weight levels off
/// at some tens of events, so that one very busy day cannot outvote the rest.
const DAY_TO_DAY_VARIANCE: f64 = 0.15;

result_row! {
    struct Observation {
        cell: i64,
        fraction: i64,
        version: i64,
        numerator: f64,
        denominator: f64,
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    pub cell: &'a Cell,
    pub fraction: &'static Fraction,
    /// Samples of one stratum share a usual rate: one person's, counted in one way.
    pub stratum: usize,
    pub version: i64,
    /// In units of the signal's grain.
    pub events: f64,
    pub exposure: f64,
}

/// By signal, in order of day.
pub(crate) struct Samples<'a>(BTreeMap<&'static str, Vec<Sample<'a>>>);

impl<'a> Samples<'a> {
    /// `cells` are all the rows of that table.
    pub(crate) fn read(tables: &Engine, cells: &'a [Cell]) -> Result<Self> {
        let cells: HashMap<_, _> = cells.iter().map(|cell| (cell.cell, cell)).collect();
        let fractions = Vec::from_iter(signals::fractions());
        let mut rows: Vec<Observation> = tables.rows("observations")?;
        // Floating-point sums depend on their order, and a query's rows have none.
        rows.sort_by_key(|row| (row.cell, row.fraction));
        let (mut all, mut strata) = (BTreeMap::<_, Vec<_>>::new(), Numbering::default());
        for row in rows {
            let (cell, (signal, fraction)) = (cells[&row.cell], fractions[row.fraction as usize]);
            let model = signal.is_by_model.then_some(&cell.model);
            let project = signal.is_by_project.then_some(&cell.project);
            all.entry(signal.id).or_default().push(Sample {
                cell,
                fraction,
                stratum: strata.of((
                    row.fraction,
                    row.version,
                    &cell.agent,
                    &cell.member,
                    model,
                    project,
                )),
                version: row.version,
                events: row.numerator / signal.grain,
                exposure: row.denominator / signal.grain,
            });
        }
        Ok(Self(all))
    }

    pub(crate) fn of(&self, signal: &str) -> &[Sample<'a>] {
        self.0.get(signal).map_or(&[], Vec::as_slice)
    }
}

/// Numbers keys from 0, as they are first seen.
pub(super) struct Numbering<K>(HashMap<K, usize>);

impl<K> Default for Numbering<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<K: Eq + Hash> Numbering<K> {
    pub(super) fn of(&mut self, key: K) -> usize {
        let next = self.0.len();
        *self.0.entry(key).or_insert(next)
    }
}

/// Compares the sides within each sample's stratum, and within whatever `also_by` tells apart.
pub(crate) fn compare<'a, K: Eq + Hash>(
    samples: &[Sample<'a>],
    side: Side,
    also_by: impl Fn(&'a Cell) -> K,
) -> Option<ratio::Change> {
    compare_amounts(samples.iter().filter_map(|sample| {
        Some(Amount {
            day: sample.cell.day,
            is_after: side(sample.cell.day)?,
            stratum: (sample.stratum, also_by(sample.cell)),
            events: sample.events,
            exposure: sample.exposure,
        })
    }))
}

pub(super) struct Amount<K> {
    pub day: NaiveDate,
    pub is_after: bool,
    pub stratum: K,
    pub events: f64,
    pub exposure: f64,
}

/// `amounts` are in order of day.
pub(super) fn compare_amounts<K: Eq + Hash>(
    amounts: impl Iterator<Item = Amount<K>>,
) -> Option<ratio::Change> {
    let (mut days, mut strata) = (Numbering::default(), Numbering::default());
    let count = |of: Amount<K>| Count {
        day: days.of(of.day),
        stratum: strata.of(of.stratum),
        is_after: of.is_after,
        events: of.events,
        exposure: of.exposure,
    };
    let counts: Vec<_> = amounts.map(count).collect();
    let (mut sizes, mut events) = (vec![0.0; days.0.len()], 0.0);
    for count in &counts {
        sizes[count.day] += count.exposure;
        events += count.events;
    }
    let scarcer_per_size = (events / sizes.iter().sum::<f64>()).min(1.0);
    let weight = |size| 1.0 / (1.0 + DAY_TO_DAY_VARIANCE * scarcer_per_size * size);
    ratio::compare(&counts, &Vec::from_iter(sizes.into_iter().map(weight)))
}

/// A signal's level on two sides, over the strata that both have.
pub(crate) struct Levels {
    /// What the later work would have given at the earlier rates.
    pub before: f64,
    pub after: f64,
    pub strata: Vec<usize>,
}

impl Levels {
    pub(crate) fn of(signal: &Definition, samples: &[Sample], side: Side) -> Option<Self> {
        // Events and exposure, before and after.
        let mut sums: BTreeMap<usize, [[f64; 2]; 2]> = BTreeMap::new();
        let mut units: BTreeMap<usize, &str> = BTreeMap::new();
        for sample in samples {
            if let Some(is_after) = side(sample.cell.day) {
                let sum = &mut sums.entry(sample.stratum).or_default()[usize::from(is_after)];
                *sum = [sum[0] + sample.events, sum[1] + sample.exposure];
                units.insert(sample.stratum, sample.fraction.unit);
            }
        }
        let support = |sums: &[[f64; 2]; 2]| sums[0][1].min(sums[1][1]);
        let (main, _) = sums
            .iter()
            .max_by(|a, b| support(a.1).total_cmp(&support(b.1)))?;
        let unit = units[main];
        sums.retain(|stratum, sums| support(sums) > 0.0 && units[stratum] == unit);
        let total = |pick: fn(&[[f64; 2]; 2]) -> f64| sums.values().map(pick).sum::<f64>();
        let exposure = total(|[_, after]| after[1]);
        (exposure > 0.0).then(|| Self {
            before: signal
                .scaled(total(|[before, after]| before[0] / before[1] * after[1]) / exposure),
            after: signal.scaled(total(|[_, after]| after[0]) / exposure),
            strata: sums.keys().copied().collect(),
        })
    }

    pub(crate) fn log_ratio(&self) -> f64 {
        (self.after / self.before).ln()
    }
}
