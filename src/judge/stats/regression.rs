//! Tests a shift in a series by weighted least squares, with a variance that allows for autocorrelation.

use statrs::distribution::{ContinuousCDF, StudentsT};

use super::series::{PRIOR_DAYS, Series};

/// What a fit leaves of the residuals counts as at least this share of their expected variance.
const LEAST_LEFT: f64 = 0.8;
/// Information under this is only rounding.
const ROUNDING: f64 = 1e-9;

/// A series, ready for any number of shifts to be tried.
pub struct Regression<'a> {
    pub(super) series: &'a Series<'a>,
    /// Each day's correlation with the one before.
    pub(super) lags: Vec<f64>,
    sum_of_squares: f64,
    /// Of all days together.
    weight: f64,
    freedom: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Test {
    /// Positive for a rise.
    pub t: f64,
    pub standard_error: f64,
    /// The part of the residuals' sum of squares that the shift explains, with the sign of `t`.
    pub explained: f64,
    freedom: f64,
}

impl Test {
    /// The chance of a statistic this far from 0, either way.
    pub fn tail(&self, t: f64) -> f64 {
        StudentsT::new(0.0, 1.0, self.freedom).map_or(1.0, |law| 2.0 * law.cdf(-t.abs()))
    }

    /// The statistic that has this two-sided p-value.
    pub fn critical_value(&self, p_value: f64) -> f64 {
        StudentsT::new(0.0, 1.0, self.freedom)
            .map_or(f64::INFINITY, |law| -law.inverse_cdf(p_value / 2.0))
    }
}

impl<'a> Regression<'a> {
    pub fn new(series: &'a Series<'a>) -> Self {
        let days = &series.residuals;
        let lags = days.windows(2).map(|two| series.lag(two));
        Self {
            series,
            lags: [0.0].into_iter().chain(lags).collect(),
            sum_of_squares: days.iter().map(|day| day.value.powi(2)).sum(),
            weight: days.iter().map(|day| day.precision.powi(2)).sum(),
            freedom: PRIOR_DAYS + series.degrees_of_freedom() - 1.0,
        }
    }

    /// What a unit shift leaves in each day's log rate, once the strata's rates have taken their part.
    pub(super) fn regressor(&self, is_shifted: impl Fn(usize) -> bool) -> Vec<f64> {
        let (days, terms) = (&self.series.residuals, &self.series.terms);
        let mut absorbed = vec![0.0; self.series.strata];
        for term in terms.iter().filter(|term| is_shifted(term.index)) {
            absorbed[term.count.stratum] += term.stratum_share;
        }
        let mut values = vec![0.0; days.len()];
        for term in terms {
            let shift = f64::from(u8::from(is_shifted(term.index))) - absorbed[term.count.stratum];
            values[term.index] += shift * term.day_share;
        }
        let each = days.iter().zip(&values);
        let sum: f64 = each.map(|(day, value)| day.precision.powi(2) * value).sum();
        let mean = sum / self.weight;
        values.iter_mut().for_each(|value| *value -= mean);
        values
    }

    /// `is_shifted` is given places in the series. `None` if the strata absorb the shift.
    pub(super) fn test_shift(&self, is_shifted: impl Fn(usize) -> bool) -> Option<Test> {
        let (mut score, mut information, mut variance, mut carried) = (0.0, 0.0, 0.0, 0.0);
        let days = self.series.residuals.iter().zip(self.regressor(is_shifted));
        for ((day, shift), lag) in days.zip(&self.lags).rev() {
            let value = shift * day.precision;
            score += value * day.value;
            information += value * value;
            // A day's own innovation also reaches the score through the days after it.
            variance += (value + carried).powi(2) * (1.0 - lag * lag);
            carried = (value + carried) * lag;
        }
        let explained = score * score / information;
        let left = (PRIOR_DAYS + self.sum_of_squares - explained) / self.freedom;
        let deviation = (variance * left.max(LEAST_LEFT)).sqrt();
        (information > ROUNDING).then(|| Test {
            t: score / deviation,
            standard_error: deviation / information,
            explained: explained.copysign(score),
            freedom: self.freedom,
        })
    }
}
