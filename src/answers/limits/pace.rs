//! When a limit will be reached, at the pace of its window so far.

use chrono::{DateTime, Utc};
use serde::Serialize;

use crate::logs::agents::claude::status_line::Reading;

/// A window's first few turns say little of its pace.
const LEAST_PERCENT: f64 = 20.0;

#[derive(Debug, PartialEq, Serialize)]
pub struct Pace {
    pub limit: &'static str,
    pub minutes: f64,
}

/// `None` if each will reset first, or one is reached already.
pub fn first_reached(readings: &[Reading], now: DateTime<Utc>) -> Option<Pace> {
    let pace = |own: &Reading| {
        let wait_ms = (own.resets_at * 1000 - now.timestamp_millis()) as f64;
        let left_ms = (own.length_ms as f64 - wait_ms) * (100.0 / own.used_percent - 1.0);
        (own.used_percent >= LEAST_PERCENT && 0.0 < left_ms && left_ms < wait_ms).then_some(Pace {
            limit: own.limit,
            minutes: left_ms / 60_000.0,
        })
    };
    let is_open = readings.iter().all(|own| own.used_percent < 100.0);
    let all = readings.iter().filter(|_| is_open).filter_map(pace);
    all.min_by(|a, b| a.minutes.total_cmp(&b.minutes))
}
