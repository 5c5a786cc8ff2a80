//! A signal's level on some days, against what the same work gave before.

use std::collections::{BTreeMap, HashMap};

use foldhash::fast::FixedState;

use crate::judge::series::track::{Entry, Track};
use crate::judge::stats::effect::HALF_EVENT;
use crate::judge::stats::noise::{Component, variance_inflation};
use crate::signals::{self, Definition};

/// Events and exposure, by stratum and by basis.
#[derive(Clone)]
pub struct UsualRates {
    strata: HashMap<usize, [f64; 2], FixedState>,
    bases: HashMap<usize, [f64; 2], FixedState>,
}

/// One signal's sums.
#[derive(Clone, Copy)]
struct Sums {
    signal: &'static Definition,
    component: Component,
    observed: f64,
    expected: f64,
    /// What would be expected if the baseline had half an event, for where it has none.
    least_expected: f64,
    exposure: f64,
    days: usize,
    last_day: usize,
}

/// Observed against expected, for entries that are added in order of day, either way.
#[derive(Clone, Default)]
pub struct LevelSums(BTreeMap<&'static str, Sums>);

#[derive(Clone, Copy, Debug)]
pub struct Level {
    /// What this work would have given at the baseline's rates.
    pub before: f64,
    pub after: f64,
    /// Finite even where one of them is 0.
    pub log_ratio: f64,
    pub days: usize,
    pub exposure: f64,
    day_variance: f64,
    sampling_variance: f64,
}

impl Level {
    /// Of the log ratio, if its true value is `log_ratio`.
    pub fn standard_error(&self, log_ratio: f64) -> f64 {
        (self.day_variance + self.sampling_variance * (-log_ratio).exp()).sqrt()
    }

    pub fn matters(&self, signal: &Definition, ratio: f64) -> bool {
        self.log_ratio.abs() >= ratio.ln()
            && (self.after - self.before).abs() >= signal.least_difference
    }
}

impl UsualRates {
    pub fn new<'e>(entries: impl IntoIterator<Item = &'e Entry<'e>>) -> Self {
        let (mut strata, mut bases) = (HashMap::default(), HashMap::default());
        for Entry { count, basis, .. } in entries {
            for sums in [strata.entry(count.stratum), bases.entry(*basis)] {
                let [events, exposure] = sums.or_insert([0.0; 2]);
                *events += count.events;
                *exposure += count.exposure;
            }
        }
        for sums in [&mut strata, &mut bases] {
            sums.retain(|_, [_, exposure]| *exposure > 0.0);
        }
        Self { strata, bases }
    }

    pub fn knows(&self, entry: &Entry) -> bool {
        self.strata.contains_key(&entry.count.stratum)
    }

    /// An entry of a stratum that is new is set against its basis.
    pub fn add(&self, tally: &mut LevelSums, track: &Track, entry: &Entry) {
        let (count, signal) = (entry.count, entry.sample.signal);
        let known = self.strata.get(&count.stratum);
        let Some([events, exposure]) = known.or(self.bases.get(&entry.basis)) else {
            return;
        };
        let sums = tally.0.entry(signal.id).or_insert(Sums {
            signal,
            component: track.components[count.component],
            observed: 0.0,
            expected: 0.0,
            least_expected: 0.0,
            exposure: 0.0,
            days: 0,
            last_day: usize::MAX,
        });
        sums.observed += count.events;
        sums.expected += count.exposure * events / exposure;
        sums.least_expected += count.exposure * HALF_EVENT / self.bases[&entry.basis][1];
        sums.exposure += count.exposure;
        sums.days += usize::from(std::mem::replace(&mut sums.last_day, count.day) != count.day);
    }

    pub fn level<'e>(
        &self,
        track: &Track,
        entries: impl IntoIterator<Item = &'e Entry<'e>>,
    ) -> Option<Level> {
        let mut tally = LevelSums::default();
        for entry in entries {
            self.add(&mut tally, track, entry);
        }
        tally.level(track)
    }
}

impl Sums {
    fn level(&self) -> Level {
        let (noise, expected) = (self.component.noise, self.expected.max(self.least_expected));
        Level {
            before: self.signal.scaled(self.expected / self.exposure),
            after: self.signal.scaled(self.observed / self.exposure),
            log_ratio: self.component.sign
                * (self.observed.max(HALF_EVENT.min(expected)) / expected).ln(),
            days: self.days,
            exposure: self.exposure,
            day_variance: noise.spread.powi(2)
                * (variance_inflation(noise.autocorrelation) / self.days as f64).min(1.0),
            sampling_variance: self.component.sampling_variance(expected, self.exposure),
        }
    }
}

impl LevelSums {
    pub fn level(&self, track: &Track) -> Option<Level> {
        let mut levels = self
            .0
            .values()
            .filter(|sums| sums.exposure > 0.0)
            .map(Sums::level);
        if track.signal.id != signals::HEALTH.id {
            return levels.next();
        }
        let weight = |level: &Level| level.standard_error(0.0).powi(-2);
        let information: f64 = levels.clone().map(|level| weight(&level)).sum();
        let log_ratio = levels
            .clone()
            .map(|level| weight(&level) * level.log_ratio)
            .sum::<f64>()
            / information;
        Some(Level {
            before: 1.0,
            after: log_ratio.exp(),
            log_ratio,
            days: levels.map(|level| level.days).max()?,
            exposure: information,
            day_variance: 1.0 / information,
            sampling_variance: 0.0,
        })
    }
}
