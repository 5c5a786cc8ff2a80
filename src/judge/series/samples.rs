//! Each signal's counts, cell by cell, on a calendar of active days.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::hash::{BuildHasher, Hash};

use anyhow::Result;
use chrono::NaiveDate;
use foldhash::fast::FixedState;
use foldhash::quality;

use crate::base::columns::result_row;
use crate::judge::series::cells::Cell;
use crate::signals::{self, Definition, Fraction};
use crate::store::tables::engine::Engine;

/// A working week, in active days.
pub const WEEK: usize = 5;

result_row! {
    #[derive(Clone)]
    pub struct Observation {
        cell: i64,
        fraction: i64,
        era: i64,
        numerator: f64,
        denominator: f64,
    }
}

/// The rows that samples are made of.
#[derive(Default)]
pub struct Observed {
    pub cells: Vec<Cell>,
    pub observations: Vec<Observation>,
}

impl Observed {
    pub fn read(tables: &Engine) -> Result<Self> {
        Ok(Self {
            cells: tables.rows("cells")?,
            observations: tables.rows("observations")?,
        })
    }

    /// Observations of cells that have been taken out are left out.
    pub fn samples(&self) -> Samples<'_> {
        let mut samples = Samples::empty(&self.cells);
        let cells = self.cells.iter().map(|cell| (cell.cell, cell));
        let cells = HashMap::<_, _, FixedState>::from_iter(cells);
        let fractions = Vec::from_iter(signals::fractions());
        for rows in self.observations.chunk_by(|a, b| a.fraction == b.fraction) {
            let counted = rows.iter().filter_map(|row| {
                Some((
                    *cells.get(&row.cell)?,
                    row.era,
                    [row.numerator, row.denominator],
                ))
            });
            samples.extend(fractions[rows[0].fraction as usize], counted);
        }
        samples
    }
}

#[derive(Clone, Copy)]
pub struct Sample<'a> {
    pub cell: &'a Cell,
    /// Into the active days.
    pub day: usize,
    pub signal: &'static Definition,
    pub fraction: &'static Fraction,
    /// 0 unless it was counted by an earlier rule that cannot be compared with the latest.
    pub era: i64,
    /// In units of the signal's grain.
    pub events: f64,
    pub exposure: f64,
}

pub struct Samples<'a> {
    /// The days on which there was measured work.
    pub days: Vec<NaiveDate>,
    /// The measured ones, in order of day.
    pub cells: Vec<&'a Cell>,
    by_signal: BTreeMap<&'static str, Vec<Sample<'a>>>,
}

impl<'a> Samples<'a> {
    pub fn empty(cells: impl IntoIterator<Item = &'a Cell>) -> Self {
        let mut cells = Vec::from_iter(cells.into_iter().filter(|cell| cell.is_measured));
        cells.sort_by_key(|cell| (cell.day, cell.cell));
        let active = cells.iter().filter(|cell| cell.responses > 0);
        Self {
            days: Vec::from_iter(BTreeSet::from_iter(active.map(|cell| cell.day))),
            cells,
            by_signal: BTreeMap::new(),
        }
    }

    /// `counts` are the numerator and the denominator.
    pub fn add(
        &mut self,
        cell: &'a Cell,
        fraction: (&'static Definition, &'static Fraction),
        era: i64,
        counts: [f64; 2],
    ) {
        self.extend(fraction, [(cell, era, counts)]);
    }

    fn extend(
        &mut self,
        (signal, fraction): (&'static Definition, &'static Fraction),
        counted: impl IntoIterator<Item = (&'a Cell, i64, [f64; 2])>,
    ) {
        let days = &self.days;
        let sample = |(cell, era, counts): (&'a Cell, i64, [f64; 2])| {
            let [events, exposure] = counts.map(|count| count / signal.grain);
            // A day of prompts or errors with no response counts with the next active day.
            let day = days.partition_point(|&day| day < cell.day);
            Sample {
                cell,
                day: day.min(days.len().saturating_sub(1)),
                signal,
                fraction,
                era,
                events,
                exposure,
            }
        };
        let own = self.by_signal.entry(signal.id).or_default();
        own.extend(counted.into_iter().map(sample));
    }

    /// The same for the same cells and counts, in whatever order a query gave them.
    pub fn key(&self) -> i64 {
        let hasher = quality::FixedState::default();
        let of_sample = |sample: &Sample| {
            let Fraction {
                numerator,
                denominator,
                ..
            } = sample.fraction;
            let counts = [sample.events, sample.exposure].map(f64::to_bits);
            let names = (sample.signal.id, numerator, denominator);
            hasher.hash_one((sample.cell.cell, names, sample.era, counts))
        };
        let samples = self.by_signal.values().flatten().map(of_sample);
        samples.fold(hasher.hash_one(&self.cells), u64::wrapping_add) as i64
    }

    pub fn of(&self, signal: &str) -> &[Sample<'a>] {
        self.by_signal.get(signal).map_or(&[], Vec::as_slice)
    }

    pub fn rate(&self, signal: &str, includes: impl Fn(&Sample) -> bool) -> Option<f64> {
        rate(self.of(signal).iter().copied().filter(includes))
    }

    /// The first active day from `date` on.
    pub fn index_of(&self, date: NaiveDate) -> usize {
        self.days.partition_point(|&day| day < date)
    }
}

/// A sum over a sum, or `None` without a denominator.
pub fn rate<'a>(samples: impl Iterator<Item = Sample<'a>>) -> Option<f64> {
    let (mut events, mut exposure) = (0.0, 0.0);
    for sample in samples {
        // Whole counts add up alike in any order.
        events += (sample.events * sample.signal.grain).round();
        exposure += (sample.exposure * sample.signal.grain).round();
    }
    Some(events / exposure).filter(|rate: &f64| rate.is_finite())
}

/// Numbers keys from 0, as they are first seen.
pub(super) struct Numbering<K>(HashMap<K, usize, FixedState>);

impl<K: Eq + Hash> Numbering<K> {
    pub(super) fn new() -> Self {
        Self(HashMap::default())
    }

    pub(super) fn count(&self) -> usize {
        self.0.len()
    }

    pub fn of(&mut self, key: K) -> usize {
        let next = self.0.len();
        *self.0.entry(key).or_insert(next)
    }
}
