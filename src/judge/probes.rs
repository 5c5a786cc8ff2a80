//! Judges probes: the same health score and break test as for sessions, over uptime and latency.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::result::{Reason, Verdict};
use super::timeline::{Split, Timeline};
use crate::tables::engine::Engine;

/// A break matters if it is this much slower, or loses this much uptime.
const SLOWER_THAT_MATTERS: f64 = 1.2;
const UPTIME_THAT_MATTERS: f64 = 0.01;

/// One side of a break.
#[derive(Debug, Serialize)]
pub(crate) struct Level {
    pub uptime: Option<f64>,
    /// The geometric mean of the daily medians.
    pub typical_ms: Option<f64>,
}

/// One for each probe.
pub(crate) fn timelines(
    tables: &Engine,
    given: Option<NaiveDate>,
) -> Result<BTreeMap<String, Timeline>> {
    Timeline::all(&scored(tables)?, given, None)
}

/// Puts the days of probes where the health score expects those of sessions.
pub(crate) fn scored(tables: &Engine) -> Result<Engine> {
    Ok(tables.with([
        ("deviations", tables.table("probe_deviations")?),
        ("active_days", tables.table("probe_active_days")?),
    ]))
}

pub(crate) fn at_split(
    split: &Split,
    before: &Level,
    after: &Level,
    has_release: bool,
) -> (Verdict, Reason) {
    let is_slower = before
        .typical_ms
        .zip(after.typical_ms)
        .is_some_and(|(before, after)| after > 0.0 && after >= before * SLOWER_THAT_MATTERS);
    let is_down_more = before
        .uptime
        .zip(after.uptime)
        .is_some_and(|(before, after)| before - after >= UPTIME_THAT_MATTERS);
    if !split.is_significantly_worse() {
        (Verdict::Holding, split.reason_to_hold())
    } else if !is_slower && !is_down_more {
        (Verdict::Holding, Reason::TooSmall)
    } else if split.is_beyond_doubt() && has_release {
        (Verdict::ConfirmedRegression, Reason::Regression)
    } else {
        (Verdict::SuspectedRegression, Reason::Regression)
    }
}
