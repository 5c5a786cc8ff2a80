//! Each signal's usual noise, as many people's logs show it.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use crate::judge::stats::manner::HabitNoise;
use crate::judge::stats::noise::{Component, Noise, Sampling};
use crate::logs::text::habits::HABITS;
use crate::signals::{self, Definition, Scale};

/// For a signal that the table lacks. It is on the wide side of those that it has.
const UNMEASURED: NoiseRow = NoiseRow {
    noise: Noise {
        spread: 0.5,
        dispersion: 1.5,
        autocorrelation: 0.3,
    },
    stratum_spread: 1.0,
    wander: 1.5,
};
/// It gives a new habit little weight until it has been measured.
const UNMEASURED_HABIT: HabitNoise = HabitNoise {
    day_spread: 0.3,
    model_spread: 0.3,
};
/// In the health score no signal counts as steadier than this, so that none outvotes the rest.
pub const LEAST_SCORED_SPREAD: f64 = 0.35;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NoiseRow {
    pub noise: Noise,
    /// The standard deviation of the log ratio between two of a person's models or projects.
    pub stratum_spread: f64,
    /// How far real people's steps on any date stray, in units of what that noise gives. Only a crowd uses it.
    pub wander: f64,
}

#[derive(Clone, Debug, Default)]
pub struct NoiseTable(pub BTreeMap<&'static str, NoiseRow>);

pub static BUILT_IN: LazyLock<NoiseTable> = LazyLock::new(|| {
    let row = |line: &'static str| {
        let mut fields = line.split(',');
        let signal = fields.next()?;
        let mut number = || fields.next()?.parse().ok();
        let noise = Noise {
            spread: number()?,
            dispersion: number()?,
            autocorrelation: number()?,
        };
        let (stratum_spread, wander) = (number()?, number()?);
        Some((
            signal,
            NoiseRow {
                noise,
                stratum_spread,
                wander,
            },
        ))
    };
    NoiseTable(
        include_str!("../../../data/noise.csv")
            .lines()
            .filter_map(row)
            .collect(),
    )
});

impl NoiseTable {
    pub fn row(&self, signal: &Definition) -> NoiseRow {
        let mut row = self.0.get(signal.id).copied().unwrap_or(UNMEASURED);
        if let Some([spread, dispersion]) = signal.known_noise {
            (row.noise.spread, row.noise.dispersion) = (spread, dispersion);
        }
        row
    }

    /// In the order of the habits, and on the arcsine scale.
    pub fn habits(&self) -> Vec<HabitNoise> {
        let of_row = |row: &NoiseRow| HabitNoise {
            day_spread: row.noise.spread,
            model_spread: row.stratum_spread,
        };
        let rows = HABITS.iter().map(|habit| self.0.get(&*habit.id));
        rows.map(|row| row.map_or(UNMEASURED_HABIT, of_row))
            .collect()
    }

    /// `signal` as a part of the series of `whole`, which is itself or the health score.
    pub fn component(&self, whole: &Definition, signal: &Definition) -> Component {
        let own = Component {
            noise: self.row(signal).noise,
            sampling: match signal.scale {
                Scale::PerThousand => Sampling::Poisson,
                Scale::Share => Sampling::Binomial,
                Scale::Plain | Scale::Usd => Sampling::Ratio,
            },
            sign: 1.0,
            is_all_or_nothing: signal.is_of_account && signal.scale == Scale::Share,
        };
        if whole.id != signals::HEALTH.id {
            return own;
        }
        // The health score's row scales its signals' noise, since they move together.
        let scale = self.row(whole).noise;
        let noise = Noise {
            spread: own.noise.spread.max(LEAST_SCORED_SPREAD) * scale.spread,
            dispersion: own.noise.dispersion * scale.dispersion,
            ..scale
        };
        Component {
            noise,
            sign: signal.direction(),
            ..own
        }
    }
}
