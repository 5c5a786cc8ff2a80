//! A probe record as the `cycles` table has it, and the latency of many.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};
use polars::prelude::DataFrame;
use serde::Serialize;

use crate::columns::{FromFrame, Name, Timestamp, result_row};
use crate::stats::quantile;

/// Rows are read so many at a time, since each is smaller once it is filed under its probe.
const SLICE_ROWS: usize = 50_000;

result_row! {
    struct Row {
        timestamp: Timestamp,
        day: NaiveDate,
        arm: Option<Name>,
        probe: Name,
        ok: bool,
        http_status: Option<i32>,
        response_ms: Option<f64>,
        source: Option<Name>,
        release: Option<Name>,
    }
}

pub(super) struct Cycle {
    pub timestamp: Timestamp,
    pub day: NaiveDate,
    pub ok: bool,
    pub is_of_canary: bool,
    pub http_status: Option<i32>,
    pub response_ms: Option<f64>,
    pub release: Option<Name>,
}

impl Cycle {
    pub(super) fn time(&self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.timestamp.0).unwrap_or_default()
    }
}

#[derive(Default)]
pub(super) struct Cycles {
    pub arms: BTreeSet<Name>,
    /// In order of time.
    pub by_probe: BTreeMap<Name, Vec<Cycle>>,
}

impl Cycles {
    pub(super) fn read(table: &DataFrame) -> Result<Self> {
        let mut all = Self::default();
        for start in (0..table.height()).step_by(SLICE_ROWS) {
            for row in Row::rows(&table.slice(start as i64, SLICE_ROWS))? {
                all.arms.extend(row.arm);
                all.by_probe.entry(row.probe).or_default().push(Cycle {
                    timestamp: row.timestamp,
                    day: row.day,
                    ok: row.ok,
                    is_of_canary: row.source.as_deref() == Some("canary"),
                    http_status: row.http_status,
                    response_ms: row.response_ms,
                    release: row.release,
                });
            }
        }
        for cycles in all.by_probe.values_mut() {
            cycles.sort_unstable_by_key(|cycle| (cycle.timestamp, cycle.ok));
        }
        Ok(all)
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
