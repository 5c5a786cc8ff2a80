//! Each metric's daily sums, for rates over any set of days.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::NaiveDate;
use polars::prelude::DataFrame;

use crate::columns::{result_row, values};
use crate::tables::engine::Engine;

/// How figures were counted. Those on different bases are never compared.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Basis {
    /// Empty unless the signal is within one model.
    pub model: String,
    /// Empty unless the signal has several.
    pub unit: String,
    pub version: i64,
}

impl Basis {
    pub(super) fn of_rows(frame: &DataFrame) -> Result<Vec<Self>> {
        let each = values(frame, "model")?
            .into_iter()
            .zip(values(frame, "unit")?)
            .zip(values(frame, "version")?);
        Ok(each
            .map(|((model, unit), version)| Self {
                model,
                unit,
                version,
            })
            .collect())
    }
}

result_row! {
    pub(crate) struct DailyMetric {
        day: NaiveDate,
        metric: String,
        numerator: f64,
        denominator: f64,
    }
}

/// By metric, in order of day.
pub(crate) struct Totals(BTreeMap<String, Vec<(Basis, DailyMetric)>>);

impl Totals {
    pub(crate) fn read(engine: &Engine) -> Result<Self> {
        let bases = Basis::of_rows(&engine.table("daily_metrics")?)?;
        let mut by_metric: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (basis, row) in bases
            .into_iter()
            .zip(engine.rows::<DailyMetric>("daily_metrics")?)
        {
            by_metric
                .entry(row.metric.clone())
                .or_default()
                .push((basis, row));
        }
        Ok(Self(by_metric))
    }

    fn rows(&self, metric: &str) -> std::slice::Iter<'_, (Basis, DailyMetric)> {
        self.0
            .get(metric)
            .map(|rows| rows.iter())
            .unwrap_or_default()
    }

    pub(crate) fn days(&self, metric: &str) -> Vec<&DailyMetric> {
        self.rows(metric).map(|(_, row)| row).collect()
    }

    /// The basis with the most data.
    pub(crate) fn main_basis(&self, metric: &str) -> Option<&Basis> {
        let mut sizes: BTreeMap<&Basis, u64> = BTreeMap::new();
        for (basis, row) in self.rows(metric) {
            *sizes.entry(basis).or_default() += row.denominator as u64;
        }
        sizes
            .into_iter()
            .max_by_key(|(_, size)| *size)
            .map(|(basis, _)| basis)
    }

    /// A sum over a sum, or `None` without a denominator.
    pub(crate) fn rate(
        &self,
        metric: &str,
        basis: Option<&Basis>,
        includes: impl Fn(NaiveDate) -> bool,
    ) -> Option<f64> {
        let rows = self
            .rows(metric)
            .filter(|(own, row)| includes(row.day) && basis.is_none_or(|basis| own == basis));
        let (top, bottom) = rows.fold((0.0, 0.0), |sums, (_, row)| {
            (sums.0 + row.numerator, sums.1 + row.denominator)
        });
        (bottom > 0.0).then(|| top / bottom)
    }
}
