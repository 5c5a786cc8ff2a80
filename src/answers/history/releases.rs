//! Each release of a probe against the one before it.

use chrono::NaiveDate;
use serde::Serialize;

use crate::answers::history::cycle::{Latency, ProbeCheck};
use crate::answers::history::uptime;
use crate::base::columns::result_row;
use crate::judge::change::Estimate;
use crate::judge::probes;

result_row! {
    pub struct ReleaseDay {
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
pub fn compare(cycles: &[ProbeCheck], known_ms: &[i64], days: &[ReleaseDay]) -> Vec<Release> {
    let mut spans: Vec<_> = cycles
        .iter()
        .zip(known_ms)
        .filter(|span| span.0.release.is_some())
        .collect();
    spans.sort_by_key(|span| &span.0.release);
    let mut groups: Vec<_> = spans.chunk_by(|a, b| a.0.release == b.0.release).collect();
    groups.sort_by_key(|group| group[0].0.timestamp);
    let names = Vec::from_iter(
        groups
            .iter()
            .map(|group| group[0].0.release.as_deref().unwrap_or_default()),
    );
    let latency = |(number, row): (usize, &ReleaseDay)| {
        (
            probes::cell(number, row.day, &row.release, 1),
            row.median_ms,
        )
    };
    let changes = probes::release_changes(
        &names,
        &Vec::from_iter(days.iter().enumerate().map(latency)),
    );
    let describe =
        |((spans, release), latency_change): ((&[(&ProbeCheck, &i64)], &str), _)| Release {
            release: release.into(),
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
