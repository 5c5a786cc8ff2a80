//! Each release of a probe against the one before it.

use chrono::NaiveDate;
use serde::Serialize;

use super::cycle::{Cycle, Latency};
use super::uptime;
use crate::base::columns::result_row;
use crate::judge::probes;
use crate::judge::result::Estimate;
use crate::judge::samples::Samples;
use crate::judge::track::Track;
use crate::judge::work::Cell;
use crate::signals::LATENCY;

result_row! {
    pub(super) struct ReleaseDay {
        probe: String,
        release: String,
        day: NaiveDate,
        median_ms: f64,
    }
}

#[derive(Debug, Serialize)]
pub struct Release {
    pub release: String,
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub records: usize,
    pub uptime: Option<f64>,
    pub latency_ms: Latency,
    /// In the mean of the daily medians. `None` unless both releases were seen on three days.
    pub latency_change: Option<Estimate>,
}

/// In order of first sight. `days` are this probe's, in order.
pub(super) fn compare(cycles: &[Cycle], known_ms: &[i64], days: &[ReleaseDay]) -> Vec<Release> {
    let mut spans: Vec<_> = cycles
        .iter()
        .zip(known_ms)
        .filter(|span| span.0.release.is_some())
        .collect();
    spans.sort_by_key(|span| &span.0.release);
    let mut groups: Vec<_> = spans.chunk_by(|a, b| a.0.release == b.0.release).collect();
    groups.sort_by_key(|group| group[0].0.timestamp);
    let names: Vec<_> = groups
        .iter()
        .map(|group| group[0].0.release.as_deref().unwrap_or_default().to_owned())
        .collect();

    let cell = |(cell, row): (i64, &ReleaseDay)| Cell {
        cell,
        day: row.day,
        cli_version: row.release.clone(),
        is_measured: true,
        responses: 1,
        ..Cell::default()
    };
    let cells = Vec::from_iter((0..).zip(days).map(cell));
    let mut samples = Samples::empty(&cells);
    let latencies = cells
        .iter()
        .zip(days)
        .map(|(cell, row)| (cell, row.median_ms));
    probes::add_latencies(&mut samples, &Vec::from_iter(latencies));
    let track = Track::whole(&LATENCY, &samples, &probes::own_noise(&samples));
    let against_previous = |index: usize| {
        let pair = [&names[index.checked_sub(1)?], &names[index]];
        track
            .raw_effect(&|cell| Some(pair.iter().position(|name| **name == cell.cli_version)? == 1))
    };
    let changes = Estimate::all(&Vec::from_iter((0..names.len()).map(against_previous)));
    let describe = |((spans, release), latency_change): ((&[(&Cycle, &i64)], String), _)| Release {
        release,
        first_day: spans[0].0.day,
        last_day: spans[spans.len() - 1].0.day,
        records: spans.len(),
        uptime: uptime::share(spans.iter().copied()),
        latency_ms: Latency::of(spans.iter().map(|span| span.0)),
        latency_change,
    };
    groups
        .into_iter()
        .zip(names)
        .zip(changes)
        .map(describe)
        .collect()
}
