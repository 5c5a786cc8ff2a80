//! Drift in probe history: the same health score and break test, over uptime and latency.

mod releases;
mod uptime;

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use chrono::NaiveDate;
use serde::Serialize;

use super::arrivals::{self, Usage};
use super::coverage::{self, FEWEST_ACTIVE_DAYS, Gap};
use super::result::{
    HealthDay, Inflection, Reason, SCHEMA_VERSION, Verdict, VersionChange, VersionKind,
};
use super::timeline::{Split, Timeline};
use crate::columns::{Timestamp, input_row, result_row};
use crate::load::Intake;
use crate::stats::{mean, quantile};
use crate::tables::engine::Engine;
use crate::window::Window;
use releases::{Release, ReleaseDay};
use uptime::Incident;

/// A break matters if it is this much slower, or loses this much uptime.
const SLOWER_THAT_MATTERS: f64 = 1.2;
const UPTIME_THAT_MATTERS: f64 = 0.01;

result_row! {
    struct Cycle {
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

input_row! {
    struct Span {
        probe: String,
        day: NaiveDate,
        up_ms: i64,
        known_ms: i64,
    }
}

result_row! {
    #[derive(Debug, Serialize)]
    pub(crate) struct ProbeDay {
        #[serde(skip)]
        probe: String,
        day: NaiveDate,
        records: i64,
        median_ms: Option<f64>,
        uptime: Option<f64>,
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct History {
    pub schema_version: u32,
    /// The gravest of the probes' verdicts.
    pub verdict: Verdict,
    pub arm: Option<String>,
    pub timezone: &'static str,
    pub probes: Vec<Probe>,
    #[serde(flatten)]
    pub intake: Intake,
}

#[derive(Debug, Serialize)]
pub(crate) struct Probe {
    pub probe: String,
    pub records: usize,
    pub uptime: Option<f64>,
    pub verdict: Verdict,
    pub reason: Reason,
    pub recovered_on: Option<NaiveDate>,
    pub active_days_needed: usize,
    pub inflection: Option<Inflection>,
    pub before: Option<Level>,
    pub after: Option<Level>,
    pub breaks: Vec<Inflection>,
    pub coincides_with: Vec<VersionChange>,
    pub latency_ms: Latency,
    pub incidents: Vec<Incident>,
    pub releases: Vec<Release>,
    pub version_changes: Vec<VersionChange>,
    pub gaps: Vec<Gap>,
    pub health: Vec<HealthDay>,
    pub days: Vec<ProbeDay>,
}

/// One side of a break.
#[derive(Debug, Serialize)]
pub(crate) struct Level {
    pub uptime: Option<f64>,
    /// The geometric mean of the daily medians.
    pub typical_ms: Option<f64>,
}

/// Of the checks that passed.
#[derive(Debug, Serialize)]
pub(crate) struct Latency {
    pub p50: Option<f64>,
    pub p95: Option<f64>,
    pub p99: Option<f64>,
}

impl Latency {
    fn of<'a>(cycles: impl Iterator<Item = &'a Cycle>) -> Self {
        let mut times: Vec<_> = cycles
            .filter(|cycle| cycle.ok)
            .filter_map(|cycle| cycle.response_ms)
            .collect();
        times.sort_by(f64::total_cmp);
        let [p50, p95, p99] = [0.5, 0.95, 0.99].map(|share| quantile(&times, share));
        Self { p50, p95, p99 }
    }
}

pub(crate) fn analyse(
    engine: &mut Engine,
    window: &Window,
    split: Option<NaiveDate>,
    intake: Intake,
) -> Result<History> {
    let mut cycles: Vec<Cycle> = engine.rows("cycles")?;
    let arms: BTreeSet<_> = cycles
        .iter()
        .filter_map(|cycle| cycle.arm.clone())
        .collect();
    if arms.len() > 1 {
        bail!(
            "these records are of {} arms ({}), and arms are kept apart. Choose one with --arm",
            arms.len(),
            Vec::from_iter(arms).join(", ")
        );
    }
    cycles.sort_by(|a, b| (&a.probe, a.timestamp).cmp(&(&b.probe, b.timestamp)));
    let series: Vec<_> = cycles
        .chunk_by(|a, b| a.probe == b.probe)
        .map(|cycles| (cycles, uptime::known_ms(cycles)))
        .collect();
    let spans = series
        .iter()
        .flat_map(|(cycles, known)| cycles.iter().zip(known))
        .map(|(cycle, &known_ms)| Span {
            probe: cycle.probe.clone(),
            day: cycle.day,
            up_ms: if cycle.ok { known_ms } else { 0 },
            known_ms,
        });
    engine.set_rows("probe_spans", &spans.collect::<Vec<_>>())?;
    for (name, query) in [
        ("signals", "probe_signals"),
        ("active_days", "probe_active_days"),
    ] {
        let frame = engine.table(query)?;
        engine.set(name, frame);
    }

    let mut timelines = Timeline::all(engine, split)?;
    let mut days: Vec<ProbeDay> = engine.rows("probe_days")?;
    let mut release_days: Vec<ReleaseDay> = engine.rows("release_days")?;
    let probes: Vec<_> = series
        .iter()
        .map(|(cycles, known_ms)| {
            let name = &cycles[0].probe;
            let days = days.extract_if(.., |day| day.probe == *name).collect();
            let release_days: Vec<_> = release_days
                .extract_if(.., |day| day.probe == *name)
                .collect();
            probe(
                cycles,
                known_ms,
                &timelines.remove(name).unwrap_or_default(),
                days,
                &release_days,
            )
        })
        .collect();
    Ok(History {
        schema_version: SCHEMA_VERSION,
        verdict: probes
            .iter()
            .map(|probe| probe.verdict)
            .max()
            .unwrap_or(Verdict::Inconclusive),
        arm: arms.into_iter().next(),
        timezone: window.zone.name(),
        probes,
        intake,
    })
}

fn probe(
    cycles: &[Cycle],
    known_ms: &[i64],
    timeline: &Timeline,
    days: Vec<ProbeDay>,
    release_days: &[ReleaseDay],
) -> Probe {
    let releases = cycles
        .iter()
        .filter_map(|cycle| Some((cycle.day, cycle.release.as_deref()?, 1.0)));
    let arrivals = Usage::new(timeline, releases).arrivals(1);
    let changes = |arrivals: &[arrivals::Arrival]| {
        arrivals
            .iter()
            .map(|arrival| arrival.change(VersionKind::Release, timeline))
            .collect()
    };
    let level = |split: &Split, is_after| {
        let is_inside = |day| split.side(day) == Some(is_after);
        let medians = days
            .iter()
            .filter(|day| is_inside(day.day))
            .filter_map(|day| day.median_ms);
        let logs: Vec<_> = medians.map(f64::ln_1p).collect();
        Level {
            uptime: uptime::share(
                cycles
                    .iter()
                    .zip(known_ms)
                    .filter(|span| is_inside(span.0.day)),
            ),
            typical_ms: (!logs.is_empty()).then(|| mean(&logs).exp_m1()),
        }
    };
    let judge = |split| {
        judge(
            split,
            &level(split, false),
            &level(split, true),
            !arrivals::near(&arrivals, split).is_empty(),
        )
    };
    let (verdicts, reasons): (Vec<_>, Vec<_>) = timeline.splits.iter().map(judge).unzip();
    let outcome = timeline.outcome(
        &verdicts,
        &reasons,
        timeline.days.len() < FEWEST_ACTIVE_DAYS,
    );
    let split = outcome.headline.map(|index| &timeline.splits[index]);
    Probe {
        probe: cycles[0].probe.clone(),
        records: cycles.len(),
        uptime: uptime::share(cycles.iter().zip(known_ms)),
        verdict: outcome.verdict,
        reason: outcome.reason,
        recovered_on: outcome.recovered_on,
        active_days_needed: FEWEST_ACTIVE_DAYS.saturating_sub(timeline.days.len()),
        inflection: split.map(|split| split.inflection.clone()),
        before: split.map(|split| level(split, false)),
        after: split.map(|split| level(split, true)),
        breaks: timeline.breaks(),
        coincides_with: split.map_or(Vec::new(), |split| {
            changes(&arrivals::near(&arrivals, split))
        }),
        latency_ms: Latency::of(cycles.iter()),
        incidents: uptime::incidents(cycles, known_ms),
        releases: releases::compare(cycles, known_ms, release_days),
        version_changes: changes(&arrivals),
        gaps: coverage::gaps(&timeline.days),
        health: timeline.health(),
        days,
    }
}

fn judge(split: &Split, before: &Level, after: &Level, has_release: bool) -> (Verdict, Reason) {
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
