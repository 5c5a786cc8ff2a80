//! Cost and each metric, week by week. A week without data is there, and empty.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::usage;
use crate::base::columns::result_row;
use crate::signals;
use crate::store::load::Dataset;

result_row! {
    struct WeeklyMetric {
        week: NaiveDate,
        metric: String,
        rate: f64,
    }
}

#[derive(Debug, Serialize)]
pub struct Week {
    /// Its Monday.
    pub week: NaiveDate,
    /// By metric id, and `cost_usd`.
    pub values: BTreeMap<&'static str, f64>,
}

pub(super) fn weeks(dataset: &Dataset) -> Result<Vec<Week>> {
    let mut values: BTreeMap<NaiveDate, BTreeMap<_, _>> = BTreeMap::new();
    for row in dataset.engine.rows::<WeeklyMetric>("weekly_metrics")? {
        if let Some(metric) = signals::metrics().find(|metric| metric.id == row.metric) {
            values
                .entry(row.week)
                .or_default()
                .insert(metric.id, metric.scaled(row.rate));
        }
    }
    if dataset.logs.is_some() {
        for row in usage::rows(&dataset.engine, "week")? {
            values
                .entry(row.key.parse()?)
                .or_default()
                .insert("cost_usd", row.amounts.cost_usd);
        }
    }
    let (Some(&first), Some(&last)) = (values.keys().next(), values.keys().next_back()) else {
        return Ok(Vec::new());
    };
    let mondays = first.iter_weeks().take_while(|week| *week <= last);
    Ok(mondays
        .map(|week| Week {
            week,
            values: values.remove(&week).unwrap_or_default(),
        })
        .collect())
}
