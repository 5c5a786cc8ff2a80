//! The watch: cycles on a fixed schedule, each scored, recorded and announced as it ends.

use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use tokio::time::{Instant, sleep_until};

use super::alerts::{Alerts, State, Step};
use super::baseline::Baseline;
use super::content::Fault;
use super::evidence::Evidence;
use super::folder::FileSet;
use super::measurement::Measurement;
use super::pace::{Batch, LONGEST_DELAY, Pace, Slot};
use super::sampler::{Mode, Sampler};
use super::score::{self, Anomaly, Key, Status};
use super::target::Target;
use crate::monitors::probe::failure::{Failure, Kind};
use crate::monitors::probe::record::{self, Record, RecordFile};
use crate::render;

pub const RECORDS: &str = "cycles.jsonl";

#[derive(Clone)]
pub struct Plan {
    pub duration: Duration,
    pub interval: Duration,
    pub immediate: bool,
    pub release: Option<String>,
}

impl Plan {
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
    pub anomalies: Vec<Finding>,
    pub screenshot: Option<String>,
}

/// An anomaly's state in one cycle.
#[derive(Serialize)]
pub struct Finding {
    #[serde(skip)]
    pub key: Key,
    pub kind: &'static str,
    pub state: State,
    /// What it took off this cycle's score.
    pub deduction: u32,
    pub message: String,
}

/// Everything seen so far. It outlives `run`, which may be dropped at any await.
pub struct Watch {
    pub plan: Plan,
    pub baseline: Baseline,
    pub files: FileSet,
    pub started: DateTime<Utc>,
    pub cycles: Vec<Cycle>,
    /// Cycles that came due and ended with no sample, because the site answered only 429.
    pub throttled_cycles: u32,
    pub alerts: Alerts,
    evidence: Evidence,
    /// Its place among several pages, from 1.
    pub page: Option<usize>,
    pub warnings: Vec<String>,
    records: RecordFile,
}

impl Watch {
    pub fn new(
        plan: Plan,
        baseline: Baseline,
        files: FileSet,
        page: Option<usize>,
    ) -> Result<Self> {
        Ok(Self {
            records: RecordFile::open(&files.path(RECORDS))?,
            alerts: Alerts::new(plan.immediate),
            evidence: Evidence::new(baseline.mode, &baseline.measurement),
            started: record::now(),
            cycles: Vec::new(),
            throttled_cycles: 0,
            warnings: Vec::new(),
            plan,
            baseline,
            files,
            page,
        })
    }

    /// Cycles are due at whole intervals from the start, so a slow one does not shift the rest.
    pub async fn run(
        &mut self,
        sampler: &Sampler,
        target: &Target,
        say: impl Fn(&str) -> Result<()>,
    ) -> Result<()> {
        let mut due = Instant::now();
        let gives_up = due + self.plan.duration + LONGEST_DELAY;
        for number in 1..=self.plan.cycles() {
            sleep_until(due).await;
            let slot = Slot {
                ends: due + self.plan.interval.min(self.plan.duration),
                gives_up,
                wants_picture: self.alerts.may_alert(),
            };
            due += self.plan.interval;
            let timestamp = record::now();
            let pace = Pace {
                sampler,
                target,
                before: Some(self.baseline.before()),
            };
            let batch = pace.cycle(&self.evidence, &slot).await?;
            if batch.samples.is_empty() {
                self.throttled_cycles += 1;
                say(&self.lines(number, None)?)?;
                continue;
            }
            if let Some(doubt) = batch
                .doubt(sampler)
                .filter(|doubt| !self.warnings.contains(doubt))
            {
                self.warnings.push(doubt);
            }
            let mut cycle = self.judge(number, timestamp, &batch, !sampler.expected.is_empty());
            if cycle.count(State::Alert) > 0 {
                let page = self.page.map(|page| format!("page-{page}-"));
                let ending = format!("{}alert-cycle-{number}.png", page.unwrap_or_default());
                cycle.screenshot =
                    self.files
                        .save_screenshot(batch.picture, &ending, &mut self.warnings);
            }
            self.records.append(&self.record(&cycle))?;
            let lines = self.lines(number, Some(&cycle))?;
            self.cycles.push(cycle);
            say(&lines)?;
        }
        Ok(())
    }

    pub fn is_cut_short(&self) -> bool {
        self.cycles.len() + (self.throttled_cycles as usize) < self.plan.cycles() as usize
    }

    /// With an alert standing, the status that more than one cycle vouches for.
    pub fn confirmed_status(&self) -> Option<Status> {
        self.alerts.standing().next().map(|_| self.alerts.held())
    }

    fn judge(
        &mut self,
        number: u32,
        timestamp: DateTime<Utc>,
        batch: &Batch,
        has_expectations: bool,
    ) -> Cycle {
        let (measurement, seen) = self.evidence.judge(&batch.samples, &self.alerts);
        // Someone who names a 404, or what it must say, means to watch that 404.
        let is_meant = has_expectations
            && measurement.failure.is_none()
            && measurement.http_status < Some(500);
        let has_failed = seen.iter().any(Anomaly::is_fatal);
        let is_still_down = (measurement.is_down() && !is_meant)
            || measurement.plain_fault.is_some()
            || measurement.is_unseen();
        let is_notice = matches!(measurement.fault, Some(Fault::Notice(_)));
        let mut score = score::score(&seen);
        if is_still_down && !has_failed {
            score = score.saturating_sub(score::PAGE_FAILED);
        }
        let finding = |Step { state, anomaly }| Finding {
            deduction: if seen.iter().any(|one| one.key == anomaly.key) {
                anomaly.deduction
            } else {
                0
            },
            kind: anomaly.key.kind(),
            key: anomaly.key,
            message: anomaly.message,
            state,
        };
        Cycle {
            cycle: number,
            timestamp,
            score,
            status: Status::of(score),
            works: !has_failed && !is_still_down && !is_notice,
            throttled_samples: batch.throttled.len(),
            response_ms: measurement.response_ms(),
            measurement,
            anomalies: self
                .alerts
                .advance(&seen)
                .into_iter()
                .map(finding)
                .collect(),
            screenshot: None,
        }
    }

    fn record(&self, cycle: &Cycle) -> Record {
        let found = &cycle.measurement;
        let ok = cycle.works;
        // Under one name, a change of mode would look like a change of speed.
        let probe = match self.baseline.mode {
            Mode::Http => self.baseline.url.clone(),
            Mode::Browser => format!("{} (browser)", self.baseline.url),
        };
        let scored = cycle
            .anomalies
            .iter()
            .filter(|finding| finding.deduction > 0);
        Record {
            ok,
            http_status: found.http_status,
            response_ms: cycle.response_ms,
            release: self.plan.release.clone(),
            score: Some(cycle.score),
            status: Some(cycle.status.name()),
            anomalies: scored.map(|finding| finding.kind.to_owned()).collect(),
            failure: (!ok).then(|| cycle.failure()),
            body_bytes: found.body_bytes,
            certificate_expires: found.certificate_expires,
            samples: found.samples,
            failed_samples: found.failed_samples,
            ..Record::new("canary", probe, cycle.timestamp)
        }
    }

    fn lines(&self, number: u32, cycle: Option<&Cycle>) -> Result<String> {
        let context = serde_json::json!({
            "url": self.page.map(|_| &self.baseline.url),
            "number": number,
            "cycle": cycle,
            "planned": self.plan.cycles(),
            "answer": cycle.map(Cycle::answer),
            "time": cycle.map(|cycle| cycle.time(&self.baseline.measurement)),
            "flags": cycle.map(|cycle| cycle.count(State::Flag)),
            "active": cycle.map(|cycle| cycle.count(State::Active)),
        });
        render::template(
            "cycle.txt",
            include_str!("../../../templates/canary/cycle.txt"),
            &context,
        )
    }
}

impl Cycle {
    pub fn count(&self, state: State) -> usize {
        self.anomalies
            .iter()
            .filter(|finding| finding.state == state)
            .count()
    }

    /// Why it does not work.
    pub fn failure(&self) -> Failure {
        let found = &self.measurement;
        let broken_asset = (self.anomalies.iter()).find(|of| {
            matches!(of.key, Key::FailedRequest(_)) && of.deduction >= score::PAGE_FAILED
        });
        let other = || match found.fault.as_ref().or(found.plain_fault.as_ref()) {
            Some(fault) if found.is_unseen() => Failure::new(Kind::Status, fault.describe()),
            _ if found.http_status >= Some(400) => Failure::new(Kind::Status, found.outcome()),
            Some(fault) => Failure::new(Kind::Body, fault.describe()),
            None => Failure::new(
                Kind::Body,
                broken_asset.map_or("it fails at times", |of| &of.message),
            ),
        };
        found.failure.clone().unwrap_or_else(other)
    }

    /// The HTTP status, or the kind of failure.
    pub fn answer(&self) -> String {
        match (&self.measurement.failure, self.measurement.http_status) {
            (Some(failure), _) => failure.kind.name().to_owned(),
            (None, status) => status.map_or("-".to_owned(), |status| status.to_string()),
        }
    }

    /// Such as "0.245s (+5%)". An error page's speed is not compared with the real page's.
    pub fn time(&self, baseline: &Measurement) -> String {
        let time = super::units::seconds(self.response_ms);
        match self.measurement.time_change(baseline) {
            Some(change) => format!("{time} ({change})"),
            None => time,
        }
    }
}
