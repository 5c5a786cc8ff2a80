//! Axes for the charts. Places are shares of the plot, so that a chart fills any width and its
//! text keeps its size.

use chrono::{Datelike, NaiveDate};
use serde::Deserialize;

use crate::render::numbers::grouped;

/// As many labels as fit side by side on a phone.
const DATE_TICKS: i32 = 4;
const VALUE_STEPS: f64 = 4.0;
/// A longer axis is labelled by month.
const MOST_DAYS_BY_DAY: i32 = 300;

pub struct Axis {
    pub low: f64,
    pub high: f64,
    pub ticks: Vec<Tick>,
}

pub struct Tick {
    pub value: f64,
    pub label: String,
}

/// What the labels of a value axis are in.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    #[serde(alias = "per_thousand")]
    Plain,
    Usd,
    Share,
    /// A share that is near 100%, so its axis ends there and need not reach zero.
    NearlyAll,
}

impl Axis {
    /// How far along it a value lies, in thousandths. What lies beyond it is at its end.
    pub fn place(&self, value: f64) -> u32 {
        (((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0) * 1000.0).round() as u32
    }

    /// Each with its place.
    pub fn labels(&self) -> Vec<(u32, String)> {
        let ticks = self.ticks.iter();
        ticks
            .map(|tick| (self.place(tick.value), tick.label.clone()))
            .collect()
    }

    /// The place of a day's noon, and `offset` days more.
    pub(super) fn place_day(&self, day: NaiveDate, offset: f64) -> u32 {
        self.place(f64::from(day.to_epoch_days()) + offset)
    }
}

/// Round numbers that span `values` and zero. Every label has the same multiple and decimals.
pub(super) fn value_axis(values: impl Iterator<Item = f64>, unit: Unit) -> Axis {
    let start = if unit == Unit::NearlyAll {
        (0.99, 1.0)
    } else {
        (0.0, 0.0)
    };
    let (least, most) = values.fold(start, |(least, most): (f64, f64), value| {
        (least.min(value), most.max(value))
    });
    let (multiple, suffix) = match (unit, most) {
        (Unit::Share | Unit::NearlyAll, _) => (0.01, "%"),
        (_, 2e9..) => (1e9, "B"),
        (_, 2e6..) => (1e6, "M"),
        (_, 1e4..) => (1e3, "K"),
        _ => (1.0, ""),
    };
    let (least, most) = (least / multiple, most / multiple);
    let rough = Some((most - least) / VALUE_STEPS).filter(|step| *step > 0.0);
    let rough = rough.unwrap_or(1.0);
    let power = 10_f64.powf(rough.log10().floor());
    let factor = [1.0, 2.0, 5.0]
        .into_iter()
        .find(|factor| factor * power >= rough);
    let step = power * factor.unwrap_or(10.0);
    // Without the margin, rounding would put a tick above 100%.
    let (first, last) = ((least / step + 1e-9).floor(), (most / step - 1e-9).ceil());
    let (first, last) = (first as i64, (last as i64).max(first as i64 + 1));
    let decimals = (-step.log10().floor()).max(0.0) as usize;
    let prefix = if unit == Unit::Usd { "$" } else { "" };
    let tick = |index: i64| Tick {
        value: index as f64 * step * multiple,
        label: format!("{prefix}{}{suffix}", grouped(index as f64 * step, decimals)),
    };
    Axis {
        low: tick(first).value,
        high: tick(last).value,
        ticks: (first..=last).map(tick).collect(),
    }
}

/// From the start of the first day to the end of the last.
pub fn date_axis([first, last]: [NaiveDate; 2]) -> Axis {
    let (start, end) = (first.to_epoch_days(), last.to_epoch_days());
    let stride = (end - start + DATE_TICKS) / DATE_TICKS;
    let tick = |day: i32| {
        let date = NaiveDate::from_epoch_days(day)?;
        let (date, format) = match end - start {
            ..=MOST_DAYS_BY_DAY => (date, "%-d %b"),
            _ => (date.with_day(1)?, "%b %Y"),
        };
        Some(Tick {
            value: f64::from(date.to_epoch_days()),
            label: date.format(format).to_string(),
        })
    };
    let days = (start + stride / 2..=end).step_by(stride.max(1) as usize);
    Axis {
        low: f64::from(start) - 0.5,
        high: f64::from(end) + 0.5,
        ticks: days.filter_map(tick).collect(),
    }
}

pub fn hour_axis() -> Axis {
    let tick = |value| Tick {
        value,
        label: format!("{value}:00"),
    };
    Axis {
        low: -0.5,
        high: 23.5,
        ticks: [0.0, 6.0, 12.0, 18.0].map(tick).into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_has_one_kind_of_unit() {
        let labels = |values: &[f64], unit| {
            let ticks = value_axis(values.iter().copied(), unit).ticks;
            Vec::from_iter(ticks.into_iter().map(|tick| tick.label)).join(" ")
        };
        assert_eq!(labels(&[140_000.0], Unit::Plain), "0K 50K 100K 150K");
        assert_eq!(labels(&[1.0], Unit::Share), "0% 50% 100%");
        assert_eq!(labels(&[1.0], Unit::NearlyAll), "99.0% 99.5% 100.0%");
        assert_eq!(labels(&[-1.4, 0.2], Unit::Plain), "−1.5 −1.0 −0.5 0.0 0.5");
        assert_eq!(labels(&[], Unit::Usd), "$0 $1");
    }
}
