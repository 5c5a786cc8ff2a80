//! The watch: cycles on a fixed schedule, each scored, recorded and announced as it ends.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde::Serialize;
use tokio::time::{Instant, sleep_until};

use super::alerts::{Alerts, State, Step};
use super::baseline::Baseline;
use super::folder::FileSet;
use super::measurement::Measurement;
use super::sampler::{Mode, Sampler};
use super::score::{self, Key, Status};
use crate::probe::failure::{Failure, Kind};
use crate::probe::record::{self, Record, RecordFile};
use crate::render;

pub(super) const RECORDS: &str = "cycles.jsonl";

pub(crate) struct Plan {
    pub duration: Duration,
    pub interval: Duration,
    pub immediate: bool,
    pub release: Option<String>,
}

impl Plan {
    pub(crate) fn cycles(&self) -> u32 {
        let whole = self.duration.as_nanos() / self.interval.as_nanos().max(1);
        u32::try_from(whole).unwrap_or(u32::MAX).max(1)
    }
}

#[derive(Serialize)]
pub(super) struct Cycle {
    pub cycle: u32,
    pub timestamp: DateTime<Utc>,
    pub score: u32,
    pub status: Status,
    pub response_ms: Option<f64>,
    #[serde(flatten)]
    pub measurement: Measurement,
    pub anomalies: Vec<Finding>,
    pub screenshot: Option<String>,
}

/// An anomaly's state in one cycle.
#[derive(Serialize)]
pub(super) struct Finding {
    #[serde(skip)]
    pub key: Key,
    pub kind: &'static str,
    pub state: State,
    /// What it took off this cycle's score.
    pub deduction: u32,
    pub message: String,
}

/// Everything seen so far. It outlives `run`, which may be dropped at any await.
pub(crate) struct Watch {
    pub(super) plan: Plan,
    pub(super) baseline: Baseline,
    pub(super) files: FileSet,
    pub(super) started: DateTime<Utc>,
    pub(super) cycles: Vec<Cycle>,
    pub(super) alerts: Alerts,
    pub(crate) warnings: Vec<String>,
    records: RecordFile,
}

impl Watch {
    pub(crate) fn new(plan: Plan, baseline: Baseline, folder: &Path) -> Result<Self> {
        let files = FileSet::claim(folder, RECORDS)?;
        Ok(Self {
            records: RecordFile::open(&files.path(RECORDS))?,
            alerts: Alerts::new(plan.immediate),
            started: record::now(),
            cycles: Vec::new(),
            warnings: Vec::new(),
            plan,
            baseline,
            files,
        })
    }

    /// Cycles are due at whole intervals from the start, so a slow one does not shift the rest.
    pub(crate) async fn run(
        &mut self,
        sampler: &mut Sampler,
        say: impl Fn(&str) -> Result<()>,
    ) -> Result<()> {
        let mut due = Instant::now();
        for number in 1..=self.plan.cycles() {
            sleep_until(due).await;
            due += self.plan.interval;
            let timestamp = record::now();
            let measurement = sampler.cycle(&self.baseline.measurement, due).await?;
            let cycle = self.judge(number, timestamp, measurement);
            self.records.append(&self.record(&cycle))?;
            say(&self.lines(&cycle)?)?;
            let alerted = cycle.count(State::Alert) > 0;
            self.cycles.push(cycle);
            if alerted && let Some(cycle) = self.cycles.last_mut() {
                let ending = format!("alert-cycle-{number}.png");
                cycle.screenshot = self
                    .files
                    .save_screenshot(sampler, &ending, &mut self.warnings)
                    .await;
            }
            sampler.rest().await?;
        }
        Ok(())
    }

    fn judge(&mut self, number: u32, timestamp: DateTime<Utc>, measurement: Measurement) -> Cycle {
        let known_slow = self
            .alerts
            .standing()
            .any(|anomaly| anomaly.key == Key::Slower);
        let seen = score::compare(&self.baseline.measurement, &measurement, known_slow);
        let score = score::score(&seen);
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
        let ok = !found.is_down() && !found.is_failing(self.baseline.measurement.usual_status());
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
            failure: (found.failure.clone())
                .or_else(|| (!ok).then(|| Failure::new(Kind::Status, found.outcome()))),
            body_bytes: found.body_bytes,
            certificate_expires: found.certificate_expires,
            samples: found.samples,
            failed_samples: found.failed_samples,
            ..Record::new("canary", probe, cycle.timestamp)
        }
    }

    fn lines(&self, cycle: &Cycle) -> Result<String> {
        let context = serde_json::json!({
            "cycle": cycle,
            "planned": self.plan.cycles(),
            "answer": cycle.answer(),
            "time": cycle.time(&self.baseline.measurement),
            "flags": cycle.count(State::Flag),
            "active": cycle.count(State::Active),
        });
        render::template(
            "cycle.txt",
            include_str!("../../templates/canary/cycle.txt"),
            &context,
        )
    }
}

impl Cycle {
    pub(super) fn count(&self, state: State) -> usize {
        self.anomalies
            .iter()
            .filter(|finding| finding.state == state)
            .count()
    }

    /// The HTTP status, or the kind of failure.
    pub(super) fn answer(&self) -> String {
        match (&self.measurement.failure, self.measurement.http_status) {
            (Some(failure), _) => failure.kind.name().to_owned(),
            (None, status) => status.map_or("-".to_owned(), |status| status.to_string()),
        }
    }

    /// Such as "0.245s (+5%)". An error page's speed is not compared with the real page's.
    pub(super) fn time(&self, baseline: &Measurement) -> String {
        let time = super::units::seconds(self.response_ms);
        match self.measurement.time_change(baseline) {
            Some(change) => format!("{time} ({change})"),
            None => time,
        }
    }
}
