//! The history of probes: a judgement of each, with its uptime, incidents and releases.

mod cycle;
mod releases;
mod uptime;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Result, bail, ensure};
use chrono::{DateTime, NaiveDate, Utc};
use chrono_tz::Tz;
use serde::Serialize;

use super::gaps::{Gap, gaps};
use crate::answers::SCHEMA_VERSION;
use crate::base::columns::{Name, ToFrame, result_row};
use crate::judge::health::{self, Scores};
use crate::judge::probes::{self, ProbeJudgement};
use crate::judge::series::cells::UNKNOWN;
use crate::judge::series::samples::WEEK;
use crate::judge::stats::median;
use crate::judge::verdict::Verdict;
use crate::store::load::Intake;
use crate::store::tables::engine::Engine;
use crate::store::window::Window;
use cycle::{Cycles, Latency, ProbeCheck};
use releases::{Release, ReleaseDay};
use uptime::{Incident, KnownTime};

result_row! {
    #[derive(Debug, Serialize)]
    pub struct ProbeDay {
        #[serde(skip)]
        probe: String,
        day: NaiveDate,
        records: i64,
        median_ms: Option<f64>,
        uptime: Option<f64>,
    }
}

/// Uptime and latency over some days.
#[derive(Debug, Serialize)]
pub struct Stretch {
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub uptime: Option<f64>,
    /// The median of the daily medians.
    pub typical_ms: Option<f64>,
}

#[derive(Serialize)]
pub struct ProbeHistory {
    pub schema_version: u32,
    /// The gravest of the probes' verdicts.
    pub verdict: Verdict,
    pub arm: Option<String>,
    pub timezone: &'static str,
    pub probes: Vec<ProbeSummary>,
    #[serde(flatten)]
    pub intake: Intake,
    /// With the inputs of every query, for `dev/` to export.
    #[serde(skip)]
    #[cfg_attr(not(feature = "internals"), expect(dead_code))]
    pub tables: Engine,
}

#[derive(Debug, Serialize)]
pub struct ProbeSummary {
    pub probe: String,
    pub records: usize,
    pub uptime: Option<f64>,
    #[serde(flatten)]
    pub judged: ProbeJudgement,
    /// The two sides of its inflection, and its last days.
    pub before: Option<Stretch>,
    pub after: Option<Stretch>,
    pub latest: Option<Stretch>,
    pub last_checked: DateTime<Utc>,
    /// The last incident, if the last check failed too.
    pub outage: Option<Incident>,
    pub latency_ms: Latency,
    pub incidents: Vec<Incident>,
    pub releases: Vec<Release>,
    pub gaps: Vec<Gap>,
    pub days: Vec<ProbeDay>,
    /// That of each day's last record.
    pub daily_releases: BTreeMap<NaiveDate, Name>,
}

impl ProbeSummary {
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
) -> Result<ProbeHistory> {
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
    Ok(ProbeHistory {
        schema_version: SCHEMA_VERSION,
        verdict: probes
            .iter()
            .map(|probe| probe.judged.conclusion.verdict)
            .max()
            .unwrap_or(Verdict::Inconclusive),
        arm: arms.first().map(ToString::to_string),
        timezone: window.zone.name(),
        probes,
        intake,
        tables,
    })
}

/// The date has to split some probe of the whole input, whichever batch that probe is in.
fn require_split(date: NaiveDate, probes: &[ProbeSummary]) -> Result<()> {
    let ends = |probe: &ProbeSummary| Some((probe.days.first()?.day, probe.days.last()?.day));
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
    by_probe: &BTreeMap<Name, Vec<ProbeCheck>>,
    zone: Tz,
    split: Option<NaiveDate>,
    probes: &mut Vec<ProbeSummary>,
) -> Result<Engine> {
    let mut release_days: Vec<ReleaseDay> = engine.rows("release_days")?;
    let (mut series, mut spans) = (Vec::new(), Vec::new());
    for (name, cycles) in by_probe {
        let known_ms = uptime::known_ms(cycles);
        let first = spans.len();
        spans.extend(uptime::by_day(name, cycles, &known_ms, zone));
        series.push((&**name, cycles, known_ms, first..spans.len()));
    }
    let engine = engine.with([("probe_spans", KnownTime::frame(&spans)?)]);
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
    cycles: &[ProbeCheck],
    (known_ms, spans): (&[i64], &[KnownTime]),
    (scores, split): (Scores, Option<NaiveDate>),
    days: Vec<ProbeDay>,
    release_days: &[ReleaseDay],
) -> ProbeSummary {
    let incidents = uptime::incidents(cycles, known_ms);
    let recorded = Vec::from_iter(days.iter().filter(|day| day.records > 0).map(|day| day.day));
    let mut checks = BTreeMap::<_, usize>::new();
    for cycle in cycles {
        *checks
            .entry((cycle.day, cycle.release.as_deref().unwrap_or(UNKNOWN)))
            .or_default() += 1;
    }
    let cells = checks.into_iter().enumerate();
    let cells = Vec::from_iter(
        cells.map(|(number, ((day, release), checks))| probes::cell(number, day, release, checks)),
    );
    let figures = days.iter().map(|day| (day.day, day.median_ms, day.uptime));
    let judged = probes::judge(&cells, figures, scores, split);
    let stretch = |first_day: NaiveDate, last_day: NaiveDate| {
        let is_inside = |day: NaiveDate| (first_day..=last_day).contains(&day);
        let medians = days
            .iter()
            .filter(|day| is_inside(day.day))
            .filter_map(|day| day.median_ms);
        let checks = cycles.iter().filter(|cycle| is_inside(cycle.day));
        Stretch {
            first_day,
            last_day,
            uptime: uptime::share_of_days(spans.iter().filter(|span| is_inside(span.day)))
                .or_else(|| uptime::share(checks.map(|cycle| (cycle, &0)))),
            typical_ms: median(&Vec::from_iter(medians)),
        }
    };
    let (at, latest) = (
        judged.health.inflection.as_ref(),
        &recorded[recorded.len().saturating_sub(WEEK)..],
    );
    ProbeSummary {
        probe: name.to_owned(),
        records: cycles.len(),
        uptime: uptime::share(cycles.iter().zip(known_ms)),
        before: at.map(|at| stretch(at.before.first_day, at.before.last_day)),
        after: at.map(|at| stretch(at.after.first_day, at.after.last_day)),
        latest: latest
            .first()
            .zip(latest.last())
            .map(|(&first, &last)| stretch(first, last)),
        judged,
        last_checked: cycles.last().map(ProbeCheck::time).unwrap_or_default(),
        outage: incidents
            .last()
            .filter(|_| cycles.last().is_some_and(|last| !last.ok))
            .cloned(),
        latency_ms: Latency::of(cycles.iter()),
        incidents,
        releases: releases::compare(cycles, known_ms, release_days),
        gaps: gaps(&recorded),
        days,
        daily_releases: cycles
            .iter()
            .filter_map(|cycle| Some((cycle.day, cycle.release.clone()?)))
            .collect(),
    }
}
