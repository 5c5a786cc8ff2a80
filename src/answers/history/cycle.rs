//! A probe record as the `cycles` table has it, and the latency of many.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::{DateTime, NaiveDate, Utc};
use serde::Serialize;

use crate::base::columns::{
    FromFrame, Name, Timestamp, in_one_piece, keep_rows, result_row, values,
};
use crate::base::keys::KeyMap;
use crate::judge::stats::quantile;
use crate::store::rows::part::BATCH_ROWS;
use crate::store::tables::engine::Engine;
use crate::store::tables::queries::with_row_ids;

/// Rows are read so many at a time, since each is smaller once it is filed under its probe.
const SLICE_ROWS: usize = 50_000;

result_row! {
    struct CycleRow {
        timestamp: Timestamp,
        day: NaiveDate,
        label_key: i64,
        ok: bool,
        http_status: Option<i32>,
        response_ms: Option<f64>,
    }
}

result_row! {
    struct CycleLabels {
        labelled_key: i64,
        arm: Option<Name>,
        probe: Name,
        source: Option<Name>,
        release: Option<Name>,
    }
}

pub struct ProbeCheck {
    pub timestamp: Timestamp,
    pub day: NaiveDate,
    pub ok: bool,
    pub is_of_canary: bool,
    pub http_status: Option<i32>,
    pub response_ms: Option<f64>,
    pub release: Option<Name>,
}

impl ProbeCheck {
    pub fn time(&self) -> DateTime<Utc> {
        DateTime::from_timestamp_millis(self.timestamp.0).unwrap_or_default()
    }
}

/// The tables of a few probes at a time, in order of name. No query compares one probe with another.
pub fn batches(engine: &Engine) -> Result<impl Iterator<Item = Result<Engine>>> {
    let records = engine.table("logged_cycles")?;
    let labels: Vec<i64> = values(&records, "label_key")?;
    let mut rows = KeyMap::<usize>::default();
    labels
        .iter()
        .for_each(|&label| *rows.entry(label).or_default() += 1);
    let mut probes = BTreeMap::<_, Vec<_>>::new();
    for own in engine.rows::<CycleLabels>("cycle_labels")? {
        probes.entry(own.probe).or_default().push(own.labelled_key);
    }
    let mut probes = probes.into_values().peekable();
    Ok(std::iter::from_fn(move || {
        probes.peek()?;
        let (mut chosen, mut count) = (KeyMap::default(), 0);
        while let Some(own) = probes.next_if(|_| count < BATCH_ROWS) {
            count += own
                .iter()
                .filter_map(|label| rows.get(label))
                .sum::<usize>();
            chosen.extend(own.into_iter().map(|label| (label, ())));
        }
        let own = keep_rows(
            &records,
            labels.iter().map(|label| chosen.contains_key(label)),
        );
        let own = own.and_then(in_one_piece).and_then(with_row_ids);
        Some(own.map(|own| engine.with([("logged_cycles", own)])))
    }))
}

#[derive(Default)]
pub struct Cycles {
    pub arms: BTreeSet<Name>,
    /// In order of time.
    pub by_probe: BTreeMap<Name, Vec<ProbeCheck>>,
}

impl Cycles {
    pub fn read(engine: &Engine) -> Result<Self> {
        let (mut all, table) = (Self::default(), engine.table("unique_cycles")?);
        let labels = engine.rows::<CycleLabels>("cycle_labels")?.into_iter();
        let labels = KeyMap::from_iter(labels.map(|own| (own.labelled_key, own)));
        for start in (0..table.height()).step_by(SLICE_ROWS) {
            for row in CycleRow::rows(&table.slice(start as i64, SLICE_ROWS))? {
                let own = &labels[&row.label_key];
                all.arms.extend(own.arm.clone());
                all.by_probe
                    .entry(own.probe.clone())
                    .or_default()
                    .push(ProbeCheck {
                        timestamp: row.timestamp,
                        day: row.day,
                        ok: row.ok,
                        is_of_canary: own.source.as_deref() == Some("canary"),
                        http_status: row.http_status,
                        response_ms: row.response_ms,
                        release: own.release.clone(),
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
pub struct Latency {
    pub p50: Option<f64>,
    pub p95: Option<f64>,
    pub p99: Option<f64>,
}

impl Latency {
    pub fn of<'a>(cycles: impl Iterator<Item = &'a ProbeCheck>) -> Self {
        let mut times: Vec<_> = cycles
            .filter(|cycle| cycle.ok)
            .filter_map(|cycle| cycle.response_ms)
            .collect();
        times.sort_by(f64::total_cmp);
        let [p50, p95, p99] = [0.5, 0.95, 0.99].map(|share| quantile(&times, share));
        Self { p50, p95, p99 }
    }
}
