//! Axes for the charts. Places are percentages, so that a chart fills any width and its text
//! keeps its size.

use chrono::NaiveDate;
use minijinja::value::Serde;
use minijinja::{Error, ErrorKind, Value};
use serde::Serialize;

use super::numbers;

/// As many labels as fit side by side on a phone.
const DATE_TICKS: i64 = 4;
const VALUE_STEPS: f64 = 4.0;
/// Ratios from an eighth to eight times. Anything beyond is drawn at the edge.
const RATIO_REACH: f64 = 8.0;

#[derive(Serialize)]
struct Axis {
    low: f64,
    high: f64,
    ticks: Vec<Tick>,
}

#[derive(Serialize)]
struct Tick {
    value: f64,
    label: String,
}

/// Round numbers that span `values` and zero.
pub(super) fn value_axis(values: Vec<Option<f64>>) -> Value {
    let (least, most) = values
        .iter()
        .flatten()
        .fold((0.0_f64, 0.0_f64), |(least, most), &value| {
            (least.min(value), most.max(value))
        });
    let rough = if most > least {
        (most - least) / VALUE_STEPS
    } else {
        1.0
    };
    let power = 10_f64.powf(rough.log10().floor());
    let step = power
        * [1.0, 2.0, 5.0]
            .into_iter()
            .find(|factor| factor * power >= rough)
            .unwrap_or(10.0);
    let (first, last) = ((least / step).floor() as i64, (most / step).ceil() as i64);
    let last = last.max(first + 1);
    let tick = |index: i64| {
        let value = index as f64 * step;
        let decimals = (-step.log10().floor()).max(0.0) as usize;
        let label = if step >= 5e4 {
            numbers::number(Some(value))
        } else {
            numbers::grouped(value, decimals)
        };
        Tick { value, label }
    };
    Value::from(Serde(Axis {
        low: first as f64 * step,
        high: last as f64 * step,
        ticks: (first..=last).map(tick).collect(),
    }))
}

/// From the start of `first` to the end of `last`.
pub(super) fn date_axis(first: &str, last: &str) -> Result<Value, Error> {
    let (start, end) = (day_number(first)?, day_number(last)?);
    let stride = (end - start + DATE_TICKS) / DATE_TICKS;
    let format = if end - start > 300 { "%b %Y" } else { "%b %-d" };
    let tick = |day: i64| {
        let date = NaiveDate::from_epoch_days(day as i32)?;
        Some(Tick {
            value: day as f64,
            label: date.format(format).to_string(),
        })
    };
    let ticks = (start + stride / 2..=end)
        .step_by(stride.max(1) as usize)
        .filter_map(tick)
        .collect();
    Ok(Value::from(Serde(Axis {
        low: start as f64 - 0.5,
        high: end as f64 + 0.5,
        ticks,
    })))
}

pub(super) fn day_number(date: &str) -> Result<i64, Error> {
    let date: NaiveDate = date
        .parse()
        .map_err(|_| Error::new(ErrorKind::InvalidOperation, "not a date"))?;
    Ok(date.to_epoch_days().into())
}

/// How far along `axis` a value lies.
pub(super) fn place(value: f64, axis: &Value) -> Result<f64, Error> {
    let [low, high] = ["low", "high"].map(|end| axis.get_attr(end).and_then(f64::try_from));
    let low = low?;
    Ok(percentage((value - low) / (high? - low)))
}

/// Where a relative change lies on a log scale, with no change in the middle.
pub(super) fn place_change(change: f64) -> f64 {
    percentage(0.5 + 0.5 * change.ln_1p() / RATIO_REACH.ln())
}

fn percentage(share: f64) -> f64 {
    (share.clamp(0.0, 1.0) * 1e4).round() / 100.0
}
