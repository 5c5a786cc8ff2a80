//! Axes for the charts. Places are percentages, so that a chart fills any width and its text
//! keeps its size.

use chrono::NaiveDate;

use super::numbers;

/// As many labels as fit side by side on a phone.
const DATE_TICKS: i32 = 4;
const VALUE_STEPS: f64 = 4.0;
/// Ratios from an eighth to eight times. Anything beyond is drawn at the edge.
const RATIO_REACH: f64 = 8.0;

pub(super) struct Axis {
    pub low: f64,
    pub high: f64,
    pub ticks: Vec<Tick>,
}

pub(super) struct Tick {
    pub value: f64,
    pub label: String,
}

impl Axis {
    /// How far along it a value lies.
    pub(super) fn place(&self, value: f64) -> f64 {
        percentage((value - self.low) / (self.high - self.low))
    }

    /// The place of a day's noon, and `offset` days more.
    pub(super) fn place_day(&self, day: NaiveDate, offset: f64) -> f64 {
        self.place(f64::from(day.to_epoch_days()) + offset)
    }
}

/// Round numbers that span `values` and zero.
pub(super) fn value_axis(values: impl Iterator<Item = f64>) -> Axis {
    let (least, most) = values.fold((0.0_f64, 0.0_f64), |(least, most), value| {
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
    Axis {
        low: first as f64 * step,
        high: last as f64 * step,
        ticks: (first..=last).map(tick).collect(),
    }
}

/// From the start of `first` to the end of `last`.
pub(super) fn date_axis(first: NaiveDate, last: NaiveDate) -> Axis {
    let (start, end) = (first.to_epoch_days(), last.to_epoch_days());
    let stride = (end - start + DATE_TICKS) / DATE_TICKS;
    let format = if end - start > 300 { "%b %Y" } else { "%b %-d" };
    let tick = |day: i32| {
        let date = NaiveDate::from_epoch_days(day)?;
        Some(Tick {
            value: day as f64,
            label: date.format(format).to_string(),
        })
    };
    let ticks = (start + stride / 2..=end)
        .step_by(stride.max(1) as usize)
        .filter_map(tick)
        .collect();
    Axis {
        low: start as f64 - 0.5,
        high: end as f64 + 0.5,
        ticks,
    }
}

/// Where a relative change lies on a log scale, with no change in the middle.
pub(super) fn place_change(change: f64) -> f64 {
    percentage(0.5 + 0.5 * change.ln_1p() / RATIO_REACH.ln())
}

fn percentage(share: f64) -> f64 {
    (share.clamp(0.0, 1.0) * 1e4).round() / 100.0
}
