//! The history of probes: a judgement of each, with its uptime, incidents and releases.

mod cycle;
mod releases;
mod uptime;

use anyhow::{Result, bail};
use chrono::NaiveDate;
use serde::Serialize;

use super::SCHEMA_VERSION;
use super::coverage::{self, Gap};
use crate::columns::{Name, ToFrame, input_row, result_row};
use crate::judge::arrivals::{self, Usage};
use crate::judge::probes::{self, Level};
use crate::judge::result::{HealthDay, Inflection, Reason, Verdict, VersionChange, VersionKind};
use crate::judge::timeline::{Split, Timeline};
use crate::load::Intake;
use crate::stats::mean;
use crate::tables::engine::Engine;
use crate::window::Window;
use cycle::{Cycle, Cycles, Latency};
use releases::{Release, ReleaseDay};
use uptime::Incident;

input_row! {
    struct Span {
        probe: Name,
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

#[derive(Serialize)]
pub(crate) struct History {
    pub schema_version: u32,
    /// The gravest of the probes' verdicts.
    pub verdict: Verdict,
    pub arm: Option<String>,
    pub timezone: &'static str,
    pub probes: Vec<Probe>,
    #[serde(flatten)]
    pub intake: Intake,
    #[serde(skip)]
    pub tables: Engine,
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

pub(crate) fn analyse(
    engine: &Engine,
    window: &Window,
    split: Option<NaiveDate>,
    intake: Intake,
) -> Result<History> {
    // These take much memory for a moment, so they come before the records are read out.
    let mut release_days: Vec<ReleaseDay> = engine.rows("release_days")?;
    engine.table("probe_medians")?;
    let Cycles { arms, by_probe } = Cycles::read(&engine.table("unique_cycles")?)?;
    if arms.len() > 1 {
        bail!(
            "these records are of {} arms ({}), and arms are kept apart. Choose one with --arm",
            arms.len(),
            Vec::from_iter(arms).join(", ").escape_debug()
        );
    }
    let (mut series, mut spans) = (Vec::new(), Vec::new());
    for (name, cycles) in &by_probe {
        let known_ms = uptime::known_ms(cycles);
        let mut known = known_ms.iter();
        for day in cycles.chunk_by(|a, b| a.day == b.day) {
            let mut span = Span {
                probe: name.clone(),
                day: day[0].day,
                up_ms: 0,
                known_ms: 0,
            };
            for (cycle, lasted) in day.iter().zip(&mut known) {
                span.known_ms += lasted;
                span.up_ms += lasted * i64::from(cycle.ok);
            }
            spans.push(span);
        }
        series.push((&**name, cycles, known_ms));
    }
    let engine = engine.with([("probe_spans", Span::frame(&spans)?)]);
    let mut timelines = probes::timelines(&engine, split)?;
    let mut days: Vec<ProbeDay> = engine.rows("probe_days")?;
    let probes: Vec<_> = series
        .iter()
        .map(|&(name, cycles, ref known_ms)| {
            let days = days.extract_if(.., |day| day.probe == *name).collect();
            let release_days: Vec<_> = release_days
                .extract_if(.., |day| day.probe == *name)
                .collect();
            probe(
                name,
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
        arm: arms.first().map(ToString::to_string),
        timezone: window.zone.name(),
        probes,
        intake,
        tables: engine,
    })
}

fn probe(
    name: &str,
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
    let outcome = timeline.conclude(timeline.active_days_needed() > 0, |_, split| {
        let has_release = !arrivals::near(&arrivals, &split.at, arrivals::UPDATE_SLACK).is_empty();
        probes::at_split(
            split,
            &level(split, false),
            &level(split, true),
            has_release,
        )
    });
    let split = outcome.headline.map(|index| &timeline.splits[index]);
    Probe {
        probe: name.to_owned(),
        records: cycles.len(),
        uptime: uptime::share(cycles.iter().zip(known_ms)),
        verdict: outcome.verdict,
        reason: outcome.reason,
        recovered_on: outcome.recovered_on,
        active_days_needed: timeline.active_days_needed(),
        inflection: split.map(|split| split.inflection.clone()),
        before: split.map(|split| level(split, false)),
        after: split.map(|split| level(split, true)),
        breaks: timeline.breaks(),
        coincides_with: split.map_or(Vec::new(), |split| {
            changes(&arrivals::near(
                &arrivals,
                &split.at,
                arrivals::UPDATE_SLACK,
            ))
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
