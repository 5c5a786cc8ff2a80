//! The date at which spending clearly changed.

use chrono::NaiveDate;

use super::stats::effect::SIGNIFICANT;
use super::stats::mean;
use super::stats::noise::{Component, Noise, Sampling, day_to_day_spread};
use super::stats::regression::Regression;
use super::stats::series::{DayCount, Series};

/// Between the typical days of the two sides.
const CLEAR_RATIO: f64 = 1.5;
/// So that even a cheap day is many events.
const EVENTS_A_DOLLAR: f64 = 1e4;
/// Real days of spending resemble the one before by about this much.
const AUTOCORRELATION: f64 = 0.2;

/// `days` are the active ones, each with what it cost.
pub fn clear_change(days: &[(NaiveDate, f64)]) -> Option<NaiveDate> {
    let logs = Vec::from_iter(days.iter().map(|day| (day.1 * EVENTS_A_DOLLAR).ln_1p()));
    let count = |(day, (_, usd)): (usize, &(_, f64))| DayCount {
        day,
        component: 0,
        stratum: 0,
        events: usd * EVENTS_A_DOLLAR,
        exposure: 1.0,
    };
    let components = [Component {
        noise: Noise {
            spread: day_to_day_spread(&logs),
            dispersion: 0.0,
            autocorrelation: AUTOCORRELATION,
        },
        sampling: Sampling::Poisson,
        sign: 1.0,
        is_all_or_nothing: false,
    }];
    let counts = Vec::from_iter(days.iter().enumerate().map(count));
    let series = Series::new(&counts, &components, AUTOCORRELATION);
    let model = Regression::new(&series);
    let step = model.best_step(model.inner_places(), f64::abs)?;
    let (before, after) = logs.split_at(step.start);
    let is_large = (mean(after) - mean(before)).abs() >= CLEAR_RATIO.ln();
    (step.p_value < SIGNIFICANT && is_large).then_some(days[step.start].0)
}
