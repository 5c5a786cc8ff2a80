//! Where to split spending into before and after, and how many days each side has.

use chrono::{NaiveDate, TimeDelta};
use serde::Serialize;

use crate::answers::coverage;
use crate::judge::probes;
use crate::judge::stats::effect::SIGNIFICANT;
use crate::judge::stats::mean;
use crate::judge::stats::noise::{Component, Noise, Sampling};
use crate::judge::stats::regression::Regression;
use crate::judge::stats::series::{DayCount, Series};

/// Between the typical days of the two sides.
const CLEAR_RATIO: f64 = 1.5;
/// So that even a cheap day is many events.
const EVENTS_A_DOLLAR: f64 = 1e4;
/// Real days of spending resemble the one before by about this much.
const AUTOCORRELATION: f64 = 0.2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SplitBy {
    Given,
    /// Spending clearly changed there.
    Change,
    Halves,
}

/// The calendar days from the first of `active` to the last, less the long gaps, in which logs may be missing.
pub(super) fn counted_days(active: &[NaiveDate]) -> Vec<NaiveDate> {
    let gaps = coverage::gaps(active);
    let all = active.first().into_iter().flat_map(NaiveDate::iter_days);
    let all = all.take_while(|day| Some(day) <= active.last());
    all.filter(|day| {
        !gaps
            .iter()
            .any(|gap| (gap.first_day..=gap.last_day).contains(day))
    })
    .collect()
}

/// `days` are the active ones with what each cost, and are two or more.
pub(super) fn split(days: &[(NaiveDate, f64)], counted: &[NaiveDate]) -> (NaiveDate, SplitBy) {
    let middle = counted
        .get(counted.len() / 2)
        .copied()
        .unwrap_or(days[0].0 + TimeDelta::days(1));
    clear_change(days).map_or((middle, SplitBy::Halves), |day| (day, SplitBy::Change))
}

/// By the judge's own test of a step.
fn clear_change(days: &[(NaiveDate, f64)]) -> Option<NaiveDate> {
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
            spread: probes::spread(&logs),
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
