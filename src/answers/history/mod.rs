//! The history of probes: a judgement of each, with its uptime, incidents and releases.

mod cycle;
mod judged;
mod releases;
mod uptime;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use chrono::{DateTime, NaiveDate, Utc};
use chrono_tz::Tz;
use serde::Serialize;

use super::SCHEMA_VERSION;
use super::coverage::{self, Gap};
use super::health::{self, Health};
use crate::base::columns::{Name, ToFrame};
use crate::judge::result::{State, Verdict};
use crate::store::load::Intake;
use crate::store::tables::engine::Engine;
use crate::store::window::Window;
use cycle::{Cycle, Cycles, Latency};
use judged::Judged;
pub use judged::ProbeDay;
use releases::{Release, ReleaseDay};
pub use uptime::Incident;
use uptime::Span;

#[derive(Serialize)]
pub struct History {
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
pub struct Probe {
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
    pub fn standing_verdict(&self) -> Option<Verdict> {
        self.judged
            .state
            .is_none_or(|state| state == State::Standing)
            .then_some(self.judged.verdict)
    }

    pub fn is_worse_now(&self) -> bool {
        self.outage.is_some()
            || self
                .judged
                .changes
                .iter()
                .any(|change| change.is_standing_for_worse())
    }
}

pub fn analyse(
    engine: &Engine,
    window: &Window,
    split: Option<NaiveDate>,
    intake: Intake,
) -> Result<History> {
    let (mut probes, mut arms, mut tables) = (Vec::new(), BTreeSet::new(), Engine::default());
    for batch in cycle::batches(engine)? {
        tables = batch?;
        let cycles = Cycles::read(&tables)?;
        tables = analyse_batch(&tables, &cycles.by_probe, window.zone, split, &mut probes)?;
        arms.extend(cycles.arms);
    }
    if arms.len() > 1 {
        bail!(
            "these records are of {} arms ({}), and arms are kept apart. Choose one with --arm",
            arms.len(),
            Vec::from_iter(arms).join(", ").escape_debug()
        );
    }
    split.map_or(Ok(()), |date| require_split(date, &probes))?;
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

/// The date has to split some probe of the whole input, whichever batch that probe is in.
fn require_split(date: NaiveDate, probes: &[Probe]) -> Result<()> {
    let ends = |probe: &Probe| Some((probe.days.first()?.day, probe.days.last()?.day));
    let ends = Vec::from_iter(probes.iter().filter_map(ends));
    let first = ends.iter().map(|&(first, _)| first).min().unwrap_or(date);
    let last = ends.iter().map(|&(_, last)| last).max().unwrap_or(date);
    ensure!(
        (ends.iter()).any(|&(first, last)| first < date && date <= last),
        "--split {date} needs a probe with records on both sides, and none has. The records cover {first} to {last}"
    );
    Ok(())
}

/// Adds each probe to `probes`, and returns the tables that they were made from.
fn analyse_batch(
    engine: &Engine,
    by_probe: &BTreeMap<Name, Vec<Cycle>>,
    zone: Tz,
    split: Option<NaiveDate>,
    probes: &mut Vec<Probe>,
) -> Result<Engine> {
    let mut release_days: Vec<ReleaseDay> = engine.rows("release_days")?;
    let (mut series, mut spans) = (Vec::new(), Vec::new());
    for (name, cycles) in by_probe {
        let known_ms = uptime::known_ms(cycles);
        let first = spans.len();
        spans.extend(uptime::by_day(name, cycles, &known_ms, zone));
        series.push((&**name, cycles, known_ms, first..spans.len()));
    }
    let engine = engine.with([("probe_spans", Span::frame(&spans)?)]);
    // The health score is the same query as for sessions, with the days of probes put in their place.
    let engine = engine.with([
        ("deviations", engine.table("probe_deviations")?),
        ("active_days", engine.table("probe_active_days")?),
    ]);
    let mut healths = health::read(&engine, None)?;
    let mut days: Vec<ProbeDay> = engine.rows("probe_days")?;
    let judged = series.into_iter().map(|(name, cycles, known_ms, own)| {
        let days = days.extract_if(.., |day| day.probe == *name).collect();
        let release_days: Vec<_> = release_days
            .extract_if(.., |day| day.probe == *name)
            .collect();
        probe(
            name,
            cycles,
            (&known_ms, &spans[own]),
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
    (known_ms, spans): (&[i64], &[Span]),
    (health, split): (Health, Option<NaiveDate>),
    days: Vec<ProbeDay>,
    release_days: &[ReleaseDay],
) -> Probe {
    let incidents = uptime::incidents(cycles, known_ms);
    let recorded = days.iter().filter(|day| day.records > 0);
    Probe {
        probe: name.to_owned(),
        records: cycles.len(),
        uptime: uptime::share(cycles.iter().zip(known_ms)),
        judged: judged::judge(cycles, spans, &days, health, split),
        last_checked: cycles.last().map(Cycle::time).unwrap_or_default(),
        outage: incidents
            .last()
            .filter(|_| cycles.last().is_some_and(|last| !last.ok))
            .cloned(),
        latency_ms: Latency::of(cycles.iter()),
        incidents,
        releases: releases::compare(cycles, known_ms, release_days),
        gaps: coverage::gaps(&Vec::from_iter(recorded.map(|day| day.day))),
        days,
        daily_releases: cycles
            .iter()
            .filter_map(|cycle| Some((cycle.day, cycle.release.clone()?)))
            .collect(),
    }
}
