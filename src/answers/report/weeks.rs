//! Cost and each metric, week by week. A week without data is there, and empty.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::{NaiveDate, Weekday};
use serde::Serialize;

use crate::answers::usage;
use crate::judge::series::samples::{self, Samples};
use crate::signals;
use crate::store::load::Dataset;

#[derive(Debug, Serialize)]
pub struct Week {
    /// Its Monday.
    pub week: NaiveDate,
    /// By metric id, and `cost_usd`.
    pub values: BTreeMap<&'static str, f64>,
}

pub fn monday(day: NaiveDate) -> NaiveDate {
    day.week(Weekday::Mon).checked_first_day().unwrap_or(day)
}

pub fn all(dataset: &Dataset, samples: &Samples) -> Result<Vec<Week>> {
    let mut weeks: BTreeMap<NaiveDate, BTreeMap<_, _>> = BTreeMap::new();
    for signal in signals::metrics() {
        // A signal that has several units must not be added up.
        let own = samples.of(signal.id).iter().copied();
        let mut own = Vec::from_iter(own.filter(|sample| sample.fraction.unit.is_empty()));
        own.sort_by_key(|sample| sample.cell.day);
        for week in own.chunk_by(|a, b| monday(a.cell.day) == monday(b.cell.day)) {
            if let Some(rate) = samples::rate(week.iter().copied()) {
                let values = weeks.entry(monday(week[0].cell.day)).or_default();
                values.insert(signal.id, signal.scaled(rate));
            }
        }
    }
    if dataset.logs.is_some() {
        for row in usage::rows(&dataset.engine, "week")? {
            let values = weeks.entry(row.key.parse()?).or_default();
            values.insert("cost_usd", row.amounts.cost_usd);
        }
    }
    let (first, last) = (weeks.keys().next().copied(), weeks.keys().last().copied());
    let mondays = first.iter().flat_map(NaiveDate::iter_weeks);
    let week = |week| Week {
        week,
        values: weeks.remove(&week).unwrap_or_default(),
    };
    Ok(mondays
        .take_while(|week| Some(*week) <= last)
        .map(week)
        .collect())
}
