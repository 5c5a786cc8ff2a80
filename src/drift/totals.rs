//! Each metric's daily sums, for rates over any set of days.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::NaiveDate;

use crate::columns::result_row;
use crate::tables::engine::Engine;

result_row! {
    pub(super) struct DailyMetric {
        day: NaiveDate,
        metric: String,
        basis: String,
        numerator: f64,
        denominator: f64,
    }
}

/// In order of metric, then day.
pub(super) struct Totals(Vec<DailyMetric>);

impl Totals {
    pub(super) fn read(engine: &Engine) -> Result<Self> {
        Ok(Self(engine.rows("daily_metrics")?))
    }

    pub(super) fn days<'a>(&'a self, metric: &'a str) -> impl Iterator<Item = &'a DailyMetric> {
        self.0.iter().filter(move |row| row.metric == metric)
    }

    /// The basis with the most data.
    pub(super) fn main_basis<'a>(&'a self, metric: &'a str) -> &'a str {
        let mut sizes: BTreeMap<&str, u64> = BTreeMap::new();
        self.days(metric)
            .for_each(|row| *sizes.entry(&row.basis).or_default() += row.denominator as u64);
        sizes
            .into_iter()
            .max_by_key(|(_, size)| *size)
            .map_or("", |(basis, _)| basis)
    }

    /// A sum over a sum, or `None` without a denominator.
    pub(super) fn rate(
        &self,
        metric: &str,
        basis: Option<&str>,
        includes: impl Fn(NaiveDate) -> bool,
    ) -> Option<f64> {
        let rows = self
            .days(metric)
            .filter(|row| includes(row.day) && basis.is_none_or(|basis| row.basis == basis));
        let (top, bottom) = rows.fold((0.0, 0.0), |sums, row| {
            (sums.0 + row.numerator, sums.1 + row.denominator)
        });
        (bottom > 0.0).then(|| top / bottom)
    }
}
