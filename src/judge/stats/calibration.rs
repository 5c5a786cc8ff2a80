//! Estimates noise from series, by the method of moments.

use std::ops::AddAssign;

#[cfg(any(test, feature = "internals"))]
use super::noise::Noise;
use super::regression::Regression;
use super::series::{CAP, Residual, Series};

/// A shift this sure is a change, and no part of the noise.
const CLEAR_SHIFT: f64 = 0.01;
const MOST_AUTOCORRELATION: f64 = 0.8;

/// Sums over residuals, each beside what it would be if the assumed noise were right.
#[derive(Clone, Copy, Debug, Default)]
pub struct Moments {
    /// Squares, weighted towards the days on which the day's own noise prevails.
    own: [f64; 2],
    /// The same towards those on which sampling does.
    sampling: [f64; 2],
    /// Products of neighbours, and what a correlation of 1 would give.
    lagged: [f64; 2],
}

impl AddAssign for Moments {
    fn add_assign(&mut self, more: Self) {
        let sum = |a: [f64; 2], b: [f64; 2]| [a[0] + b[0], a[1] + b[1]];
        self.own = sum(self.own, more.own);
        self.sampling = sum(self.sampling, more.sampling);
        self.lagged = sum(self.lagged, more.lagged);
    }
}

impl Moments {
    pub fn add(&mut self, series: &Series) {
        // Only one shift is taken out below, and a second collapse would pass for days that resemble each other.
        if series.residuals.iter().any(|day| day.value.abs() > CAP) {
            return;
        }
        let model = Regression::new(series);
        let Some(shift) = model.best_shift(CLEAR_SHIFT) else {
            return;
        };
        let (days, is_clear) = (&series.residuals, shift.p_value < CLEAR_SHIFT);
        let shifted = shift.start..shift.end.unwrap_or(usize::MAX);
        let side = |day: &Residual| usize::from(is_clear && shifted.contains(&day.day));
        let mut sums = [[0.0; 2]; 2];
        for day in days {
            sums[side(day)][0] += day.value * day.precision;
            sums[side(day)][1] += day.precision.powi(2);
        }
        let left =
            |day: &Residual| day.value - sums[side(day)][0] / sums[side(day)][1] * day.precision;
        let values = Vec::from_iter(days.iter().map(left));
        let kept =
            (series.degrees_of_freedom() - f64::from(u8::from(is_clear))) / days.len() as f64;
        let add = |sums: &mut [f64; 2], weight: f64, seen: f64, usual: f64| {
            *sums = [sums[0] + weight * seen, sums[1] + weight * usual];
        };
        for (day, value) in days.iter().zip(&values) {
            let square = (value * series.scale).powi(2);
            add(&mut self.own, day.own_share, square, kept);
            add(&mut self.sampling, 1.0 - day.own_share, square, kept);
        }
        let variance = values.iter().map(|value| value * value).sum::<f64>() / days.len() as f64;
        for (two, values) in days.windows(2).zip(values.windows(2)) {
            let share = (two[0].own_share * two[1].own_share).sqrt();
            // Each level that was fitted takes about one day's worth from the products.
            let product = values[0] * values[1] + (1.0 - kept) * variance;
            add(&mut self.lagged, share, product, share * variance * kept);
        }
    }

    /// One step from `assumed` towards the noise that was seen. `prior` is the weight of `assumed`, in days.
    #[cfg(any(test, feature = "internals"))]
    pub fn update(&self, assumed: Noise, prior: f64) -> Noise {
        let ratio = |[seen, usual]: [f64; 2]| (seen + prior) / (usual + prior);
        Noise {
            spread: assumed.spread * ratio(self.own).sqrt(),
            dispersion: assumed.dispersion * ratio(self.sampling),
            autocorrelation: self.autocorrelation(assumed.autocorrelation, prior),
        }
    }

    pub fn autocorrelation(&self, assumed: f64, prior: f64) -> f64 {
        let [seen, usual] = self.lagged;
        ((seen + prior * assumed) / (usual + prior)).clamp(0.0, MOST_AUTOCORRELATION)
    }
}
