//! The watch: cycles on a fixed schedule, each scored, recorded and announced as it ends.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use serde_json::json;
use tokio::time::{Instant, sleep_until};

use super::alerts::Alerts;
use super::anomaly::{self, Anomaly, AnomalyKey, AnomalyState, FATAL, Status};
use super::baseline::Baseline;
use super::content::Fault;
use super::folder::FileSet;
use super::measurement::Measurement;
use super::pace::{LONGEST_DELAY, Pace, SampleBatch, TimeSlot};
use super::recent::RecentCycles;
use super::sample::Mode;
use super::sampler::Sampler;
use super::target::ProbeTarget;
use super::units::seconds;
use crate::monitors::probe::failure::{Failure, FailureKind};
use crate::monitors::probe::record::{self, CycleRecord, RecordFile};
use crate::render;

pub const RECORDS: &str = "cycles.jsonl";

pub struct WatchPlan {
    pub duration: Duration,
    pub interval: Duration,
    pub immediate: bool,
    pub release: Option<String>,
    /// All the pages of a run share them.
    pub files: FileSet,
}

impl WatchPlan {
    pub fn cycles(&self) -> u32 {
        let whole = self.duration.as_nanos() / self.interval.as_nanos().max(1);
        u32::try_from(whole).unwrap_or(u32::MAX).max(1)
    }
}

#[derive(Serialize)]
pub struct Cycle {
    pub cycle: u32,
    pub timestamp: DateTime<Utc>,
    pub score: u32,
    pub status: Status,
    /// It gave a page that a visitor could use, whatever the baseline did.
    pub works: bool,
    pub throttled_samples: usize,
    pub response_ms: Option<f64>,
    #[serde(flatten)]
    pub measurement: Measurement,
    pub anomalies: Vec<Anomaly>,
    pub screenshot: Option<String>,
}

/// Everything seen of one page so far. It outlives `run`, which may be dropped at any await.
pub struct Watch<'a> {
    pub plan: &'a WatchPlan,
    pub baseline: Baseline,
    pub started: DateTime<Utc>,
    pub cycles: Vec<Cycle>,
    /// Cycles that came due and ended with no sample, because the site answered only 429.
    pub throttled_cycles: u32,
    pub alerts: Alerts,
    pub warnings: Vec<String>,
    recent: RecentCycles,
    /// Its place among several pages, from 1.
    page: Option<usize>,
    records: RecordFile,
}

impl<'a> Watch<'a> {
    pub fn new(plan: &'a WatchPlan, baseline: Baseline, page: Option<usize>) -> Result<Self> {
        Ok(Self {
            records: RecordFile::open(&plan.files.path(RECORDS))?,
            alerts: Alerts::new(plan.immediate),
            recent: RecentCycles::new(baseline.mode, &baseline.measurement),
            started: record::now(),
            cycles: Vec::new(),
            throttled_cycles: 0,
            warnings: Vec::new(),
            plan,
            baseline,
            page,
        })
    }

    /// Cycles are due at whole intervals from the start, so a slow one does not shift the rest.
    pub async fn run(
        &mut self,
        sampler: &Sampler,
        target: &ProbeTarget,
        say: impl Fn(&str) -> Result<()>,
    ) -> Result<()> {
        let (plan, mut due) = (self.plan, Instant::now());
        let gives_up = due + plan.duration + LONGEST_DELAY;
        for number in 1..=plan.cycles() {
            sleep_until(due).await;
            let slot = TimeSlot {
                ends: due + plan.interval.min(plan.duration),
                gives_up,
                wants_picture: self.alerts.may_alert(),
            };
            due += plan.interval;
            let timestamp = record::now();
            let pace = Pace::new(sampler, target, Some(&self.baseline));
            let batch = pace.cycle(&self.recent, slot).await?;
            if batch.samples.is_empty() {
                self.throttled_cycles += 1;
                say(&self.lines(number, None)?)?;
                continue;
            }
            let doubt = batch
                .doubt(sampler.mode)
                .filter(|doubt| !self.warnings.contains(doubt));
            self.warnings.extend(doubt);
            let mut cycle = self.judge(number, timestamp, &batch, !target.expected.is_empty());
            if cycle.has(AnomalyState::Alert) {
                let page = self.page.map(|page| format!("page-{page}-"));
                let ending = format!("{}alert-cycle-{number}.png", page.unwrap_or_default());
                cycle.screenshot =
                    plan.files
                        .save_screenshot(batch.picture, &ending, &mut self.warnings);
            }
            self.records.append(&self.record(&cycle))?;
            self.cycles.push(cycle);
            say(&self.lines(number, self.cycles.last())?)?;
        }
        Ok(())
    }

    pub fn is_cut_short(&self) -> bool {
        self.cycles.len() + (self.throttled_cycles as usize) < self.plan.cycles() as usize
    }

    fn judge(
        &mut self,
        number: u32,
        timestamp: DateTime<Utc>,
        batch: &SampleBatch,
        has_expectations: bool,
    ) -> Cycle {
        let (found, seen) = self.recent.judge(&batch.samples, &self.alerts);
        // Someone who names a 404, or what it must say, means to watch that 404.
        let is_meant = has_expectations && found.failure.is_none() && found.http_status < Some(500);
        let has_failed = seen.iter().any(Anomaly::is_fatal);
        // A page that was down at the baseline too has no anomaly, and must not score as healthy.
        let is_still_down =
            (found.is_down() && !is_meant) || found.plain_fault.is_some() || found.is_unseen();
        let is_notice = matches!(found.fault, Some(Fault::Notice(_)));
        let mut score = anomaly::score(&seen);
        if is_still_down && !has_failed {
            score = score.saturating_sub(FATAL);
        }
        Cycle {
            cycle: number,
            timestamp,
            score,
            status: Status::of(score),
            works: !has_failed && !is_still_down && !is_notice,
            throttled_samples: batch.throttled.len(),
            response_ms: found.response_ms(),
            measurement: found,
            anomalies: self.alerts.advance(seen),
            screenshot: None,
        }
    }

    fn record(&self, cycle: &Cycle) -> CycleRecord {
        let found = &cycle.measurement;
        // Under one name, a change of mode would look like a change of speed.
        let probe = match self.baseline.mode {
            Mode::Http => self.baseline.url.clone(),
            Mode::Browser => format!("{} (browser)", self.baseline.url),
        };
        let scored = cycle
            .anomalies
            .iter()
            .filter(|anomaly| anomaly.deduction > 0);
        CycleRecord {
            ok: cycle.works,
            http_status: found.http_status,
            response_ms: cycle.response_ms,
            release: self.plan.release.clone(),
            score: Some(cycle.score),
            status: Some(cycle.status.to_string()),
            anomalies: scored.map(|anomaly| anomaly.key.kind()).collect(),
            failure: (!cycle.works).then(|| cycle.failure()),
            body_bytes: found.body_bytes,
            certificate_expires: found.certificate_expires,
            samples: found.samples,
            failed_samples: found.failed_samples,
            ..CycleRecord::new("canary", probe, cycle.timestamp)
        }
    }

    fn lines(&self, number: u32, cycle: Option<&Cycle>) -> Result<String> {
        let context = json!({
            "url": self.page.map(|_| &self.baseline.url),
            "number": number,
            "cycle": cycle,
            "planned": self.plan.cycles(),
            "time": cycle.map(|cycle| self.time(cycle)),
        });
        render::text("canary/cycle.txt", &context)
    }

    /// Such as "0.245s (+5%)". An error page's speed is not compared with the real page's.
    pub fn time(&self, cycle: &Cycle) -> String {
        let time = seconds(cycle.response_ms);
        match cycle.measurement.time_change(&self.baseline.measurement) {
            Some(change) => format!("{time} ({change})"),
            None => time,
        }
    }
}

impl Cycle {
    pub fn has(&self, state: AnomalyState) -> bool {
        self.anomalies.iter().any(|anomaly| anomaly.state == state)
    }

    /// Why it does not work.
    pub fn failure(&self) -> Failure {
        let found = &self.measurement;
        let is_broken_asset = |anomaly: &&Anomaly| {
            anomaly.is_fatal() && matches!(anomaly.key, AnomalyKey::FailedRequest(_))
        };
        let broken_asset = self.anomalies.iter().find(is_broken_asset);
        let broken_asset = broken_asset.map(|anomaly| anomaly.message.as_str());
        let other = || match found.fault.as_ref().or(found.plain_fault.as_ref()) {
            Some(fault) if found.is_unseen() => FailureKind::Status.because(fault.describe()),
            _ if found.http_status >= Some(400) => FailureKind::Status.because(found.outcome()),
            Some(fault) => FailureKind::Body.because(fault.describe()),
            None => FailureKind::Body.because(broken_asset.unwrap_or("it fails at times")),
        };
        found.failure.clone().unwrap_or_else(other)
    }
}
