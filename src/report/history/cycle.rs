//! A probe record as the `cycles` table has it, and the latency of many.

use chrono::NaiveDate;
use serde::Serialize;

use crate::columns::{Timestamp, result_row};
use crate::stats::quantile;

result_row! {
    pub(super) struct Cycle {
        timestamp: Timestamp,
        day: NaiveDate,
        arm: Option<String>,
        probe: String,
        ok: bool,
        http_status: Option<i64>,
        response_ms: Option<f64>,
        source: Option<String>,
        release: Option<String>,
    }
}

/// Of the checks that passed.
#[derive(Debug, Serialize)]
pub(crate) struct Latency {
    pub p50: Option<f64>,
    pub p95: Option<f64>,
    pub p99: Option<f64>,
}

impl Latency {
    pub(super) fn of<'a>(cycles: impl Iterator<Item = &'a Cycle>) -> Self {
        let mut times: Vec<_> = cycles
            .filter(|cycle| cycle.ok)
            .filter_map(|cycle| cycle.response_ms)
            .collect();
        times.sort_by(f64::total_cmp);
        let [p50, p95, p99] = [0.5, 0.95, 0.99].map(|share| quantile(&times, share));
        Self { p50, p95, p99 }
    }
}
