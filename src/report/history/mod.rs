//! The history of probes: a judgement of each, with its uptime, incidents and releases.

mod cycle;
mod judged;
mod releases;
mod uptime;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail};
use chrono::{DateTime, NaiveDate, Utc};
use chrono_tz::Tz;
use serde::Serialize;

use super::SCHEMA_VERSION;
use super::coverage::{self, Gap};
use super::health::{self, Health};
use crate::columns::{Name, ToFrame, input_row};
use crate::judge::result::{State, Verdict};
use crate::load::Intake;
use crate::tables::engine::Engine;
use crate::window::Window;
use cycle::{Cycle, Cycles, Latency};
use judged::Judged;
pub(crate) use judged::ProbeDay;
use releases::{Release, ReleaseDay};
pub(crate) use uptime::Incident;

input_row! {
    struct Span {
        probe: Name,
        day: NaiveDate,
        up_ms: i64,
        known_ms: i64,
    }
}

#[derive(Serialize)]
pub(crate) struct History {
    pub schema_version: u32,
    /// The gravest of the probes' verdicts.
    pub verdict: Verdict,
    pub arm: Option<String>,
    pub timezone: &'static str,
    #[serde(skip)]
    pub zone: Tz,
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
    #[serde(flatten)]
    pub judged: Judged,
    pub last_checked: DateTime<Utc>,
    /// The last incident, if the last check failed too.
    pub outage: Option<Incident>,
    pub latency_ms: Latency,
    pub incidents: Vec<Incident>,
    pub releases: Vec<Release>,
    pub gaps: Vec<Gap>,
    pub days: Vec<ProbeDay>,
    /// That of each day's last record.
    #[serde(skip)]
    pub daily_releases: BTreeMap<NaiveDate, Name>,
}

impl Probe {
    /// The verdict, unless what it is about has passed.
    pub(crate) fn standing_verdict(&self) -> Option<Verdict> {
        self.judged
            .state
            .is_none_or(|state| state == State::Standing)
            .then_some(self.judged.verdict)
    }

    pub(crate) fn is_worse_now(&self) -> bool {
        self.outage.is_some()
            || self
                .judged
                .changes
                .iter()
                .any(|change| change.is_standing_for_worse())
    }
}

pub(crate) fn analyse(
    engine: &Engine,
    window: &Window,
    split: Option<NaiveDate>,
    intake: Intake,
) -> Result<History> {
    let (mut probes, mut arms, mut tables) = (Vec::new(), BTreeSet::new(), Engine::default());
    for batch in cycle::batches(engine)? {
        tables = batch?;
        let cycles = Cycles::read(&tables)?;
        tables = analyse_batch(&tables, &cycles.by_probe, split, &mut probes)?;
        arms.extend(cycles.arms);
    }
    if arms.len() > 1 {
        bail!(
            "these records are of {} arms ({}), and arms are kept apart. Choose one with --arm",
            arms.len(),
            Vec::from_iter(arms).join(", ").escape_debug()
        );
    }
    Ok(History {
        schema_version: SCHEMA_VERSION,
        verdict: probes
            .iter()
            .map(|probe| probe.judged.verdict)
            .max()
            .unwrap_or(Verdict::Inconclusive),
        arm: arms.first().map(ToString::to_string),
        timezone: window.zone.name(),
        zone: window.zone,
        probes,
        intake,
        tables,
    })
}

/// Adds each probe to `probes`, and returns the tables that they were made from.
fn analyse_batch(
    engine: &Engine,
    by_probe: &BTreeMap<Name, Vec<Cycle>>,
    split: Option<NaiveDate>,
    probes: &mut Vec<Probe>,
) -> Result<Engine> {
    let mut release_days: Vec<ReleaseDay> = engine.rows("release_days")?;
    let (mut series, mut spans) = (Vec::new(), Vec::new());
    for (name, cycles) in by_probe {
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
    // The health score is the same query as for sessions, with the days of probes put in their place.
    let engine = engine.with([
        ("deviations", engine.table("probe_deviations")?),
        ("active_days", engine.table("probe_active_days")?),
    ]);
    let mut healths = health::read(&engine, split)?;
    let mut days: Vec<ProbeDay> = engine.rows("probe_days")?;
    let judged = series.iter().map(|&(name, cycles, ref known_ms)| {
        let days = days.extract_if(.., |day| day.probe == *name).collect();
        let release_days: Vec<_> = release_days
            .extract_if(.., |day| day.probe == *name)
            .collect();
        probe(
            name,
            cycles,
            known_ms,
            (healths.remove(name).unwrap_or_default(), split),
            days,
            &release_days,
        )
    });
    probes.extend(judged);
    Ok(engine)
}

fn probe(
    name: &str,
    cycles: &[Cycle],
    known_ms: &[i64],
    (health, split): (Health, Option<NaiveDate>),
    days: Vec<ProbeDay>,
    release_days: &[ReleaseDay],
) -> Probe {
    let incidents = uptime::incidents(cycles, known_ms);
    Probe {
        probe: name.to_owned(),
        records: cycles.len(),
        uptime: uptime::share(cycles.iter().zip(known_ms)),
        judged: judged::judge(cycles, known_ms, &days, health, split),
        last_checked: cycles.last().map(Cycle::time).unwrap_or_default(),
        outage: incidents
            .last()
            .filter(|_| cycles.last().is_some_and(|last| !last.ok))
            .cloned(),
        latency_ms: Latency::of(cycles.iter()),
        incidents,
        releases: releases::compare(cycles, known_ms, release_days),
        gaps: coverage::gaps(&Vec::from_iter(days.iter().map(|day| day.day))),
        days,
        daily_releases: cycles
            .iter()
            .filter_map(|cycle| Some((cycle.day, cycle.release.clone()?)))
            .collect(),
    }
}
