//! Time-weighted uptime and incidents. A state lasts until the next record, and long gaps are unknown.

use std::collections::BTreeMap;

use chrono::{DateTime, NaiveDate, Utc};
use chrono_tz::Tz;
use serde::Serialize;

use crate::answers::history::cycle::ProbeCheck;
use crate::base::columns::{Name, Timestamp, input_row};
use crate::store::window::{self, Window};

/// A gap of more than this many usual ones means that the monitor itself was not running.
const USUAL_GAPS: i64 = 6;
const LONGEST_KNOWN_MS: i64 = 7 * 24 * 3_600_000;
/// With fewer gaps than this there is no telling what is usual.
const FEWEST_GAPS: usize = 10;

input_row! {
    /// The time of one local day in which a probe's state is known.
    pub struct KnownTime {
        probe: Name,
        day: NaiveDate,
        up_ms: i64,
        known_ms: i64,
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Incident {
    pub started: DateTime<Utc>,
    /// The first check that passed again. `None` if the records end, or break off, first.
    pub ended: Option<DateTime<Utc>>,
    /// The time known to be down.
    pub minutes: f64,
    pub http_status: Option<i32>,
}

/// For each of one probe's records, in order, how long its state is known to have lasted.
pub fn known_ms(cycles: &[ProbeCheck]) -> Vec<i64> {
    let mut gaps: Vec<_> = cycles
        .windows(2)
        .map(|pair| pair[1].timestamp.0 - pair[0].timestamp.0)
        .collect();
    let mut sorted = gaps.clone();
    sorted.sort_unstable();
    // Canary cycles come in short runs, which even a few records show.
    let is_regular = sorted.len() >= FEWEST_GAPS || cycles.iter().any(|cycle| cycle.is_of_canary);
    let usual = sorted
        .get(sorted.len().saturating_sub(1) / 2)
        .filter(|_| is_regular);
    let longest = usual.map_or(LONGEST_KNOWN_MS, |usual| {
        (usual * USUAL_GAPS).min(LONGEST_KNOWN_MS)
    });
    gaps.iter_mut()
        .filter(|gap| **gap > longest)
        .for_each(|gap| *gap = 0);
    gaps.push(0);
    gaps
}

/// One for each day with a record or with known time. A state that lasts past midnight is cut there.
pub fn by_day(probe: &Name, cycles: &[ProbeCheck], known_ms: &[i64], zone: Tz) -> Vec<KnownTime> {
    let mut days = BTreeMap::new();
    for (cycle, lasted) in cycles.iter().zip(known_ms) {
        let (mut day, mut from) = (cycle.day, cycle.timestamp.0);
        let until = from + lasted;
        loop {
            let (span, midnight) = days.entry(day).or_insert_with(|| {
                let span = KnownTime {
                    probe: probe.clone(),
                    day,
                    up_ms: 0,
                    known_ms: 0,
                };
                (span, end_of(day, zone))
            });
            // Where clocks go back across midnight, a day returns after it has ended.
            let to = midnight.filter(|&at| at > from).unwrap_or(until).min(until);
            span.known_ms += to - from;
            span.up_ms += (to - from) * i64::from(cycle.ok);
            if to == until {
                break;
            }
            (day, from) = (window::local(Timestamp(to), zone).date(), to);
        }
    }
    days.into_values().map(|(span, _)| span).collect()
}

/// The first millisecond of the next day.
fn end_of(day: NaiveDate, zone: Tz) -> Option<i64> {
    let (first, last) = (Some(day), Some(day));
    Some(Window { first, last, zone }.times()?.end() + 1)
}

/// `None` if no time is known.
pub fn share_of_days<'a>(days: impl Iterator<Item = &'a KnownTime> + Clone) -> Option<f64> {
    let up_ms: i64 = days.clone().map(|day| day.up_ms).sum();
    let known_ms: i64 = days.map(|day| day.known_ms).sum();
    (known_ms > 0).then(|| up_ms as f64 / known_ms as f64)
}

/// The share of the known time that was up. Where no time is known, the share of checks.
pub fn share<'a>(spans: impl Iterator<Item = (&'a ProbeCheck, &'a i64)> + Clone) -> Option<f64> {
    let weighted = |weight: fn(i64) -> f64| {
        let total = |only_up: bool| {
            spans
                .clone()
                .filter(|span| span.0.ok || !only_up)
                .map(|span| weight(*span.1))
                .sum::<f64>()
        };
        (total(false) > 0.0).then(|| total(true).abs() / total(false))
    };
    weighted(|ms| ms as f64).or_else(|| weighted(|_| 1.0))
}

pub fn incidents(cycles: &[ProbeCheck], known_ms: &[i64]) -> Vec<Incident> {
    let (mut incidents, mut open) = (Vec::new(), None);
    for (cycle, &lasted) in cycles.iter().zip(known_ms) {
        if cycle.ok {
            incidents.extend(open.take().map(|open| Incident {
                ended: Some(cycle.time()),
                ..open
            }));
            continue;
        }
        let new = Incident {
            started: cycle.time(),
            ended: None,
            minutes: 0.0,
            http_status: cycle.http_status,
        };
        open.get_or_insert(new).minutes += lasted as f64 / 60_000.0;
        if lasted == 0 {
            incidents.extend(open.take());
        }
    }
    incidents
}
