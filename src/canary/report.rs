//! What a watch came to: the JSON document, and the Markdown and terminal views of it.

use std::path::PathBuf;

use anyhow::Result;
use chrono::{DateTime, Utc};
use humantime::format_duration;
use serde::Serialize;
use serde_json::{Value, json};

use super::alerts::State;
use super::baseline::Baseline;
use super::sampler::Mode;
use super::score::{Key, Status};
use super::side_by_side::metrics;
use super::watch::{Cycle, RECORDS, Watch};
use crate::{files, render};

const SCHEMA_VERSION: u32 = 1;

#[derive(Serialize)]
pub(crate) struct Report<'a> {
    schema_version: u32,
    url: &'a str,
    mode: Mode,
    release: Option<&'a str>,
    started: DateTime<Utc>,
    interval_seconds: f64,
    planned_cycles: u32,
    cut_short: bool,
    /// Of the last cycle. Null if none finished.
    status: Option<Status>,
    score: Option<u32>,
    /// With an alert standing, the status that more than one cycle vouches for. Otherwise null.
    pub confirmed_status: Option<Status>,
    alerts: Vec<Alert<'a>>,
    cycles: &'a [Cycle],
    baseline: &'a Baseline,
    warnings: &'a [String],
    report: PathBuf,
    records: PathBuf,
    #[serde(skip)]
    watch: &'a Watch,
}

#[derive(Serialize)]
struct Alert<'a> {
    #[serde(skip)]
    key: &'a Key,
    cycle: u32,
    timestamp: DateTime<Utc>,
    kind: &'static str,
    message: &'a str,
    /// Null while it stands.
    cleared_cycle: Option<u32>,
    screenshot: Option<&'a str>,
}

impl<'a> Report<'a> {
    pub(crate) fn of(watch: &'a Watch) -> Self {
        let last = watch.cycles.last();
        Self {
            schema_version: SCHEMA_VERSION,
            url: &watch.baseline.url,
            mode: watch.baseline.mode,
            release: watch.plan.release.as_deref(),
            started: watch.started,
            interval_seconds: watch.plan.interval.as_secs_f64(),
            planned_cycles: watch.plan.cycles(),
            cut_short: last.is_none_or(|cycle| cycle.cycle < watch.plan.cycles()),
            status: last.map(|cycle| cycle.status),
            score: last.map(|cycle| cycle.score),
            confirmed_status: watch.alerts.standing().next().map(|_| watch.alerts.held()),
            alerts: alerts(&watch.cycles),
            cycles: &watch.cycles,
            baseline: &watch.baseline,
            warnings: &watch.warnings,
            report: watch.files.path("report.md"),
            records: watch.files.path(RECORDS),
            watch,
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.cycles.is_empty()
    }

    pub(crate) fn save(&self) -> Result<()> {
        let template = include_str!("../../templates/canary/report.md");
        files::write(
            &self.report,
            render::template("report.md", template, &self.view()?)?,
        )?;
        files::write(
            &self.watch.files.path("report.json"),
            serde_json::to_string_pretty(self)? + "\n",
        )
    }

    pub(crate) fn summary(&self) -> Result<String> {
        let template = include_str!("../../templates/canary/summary.txt");
        render::template("summary.txt", template, &self.view()?)
    }

    fn view(&self) -> Result<Value> {
        let before = &self.baseline.measurement;
        let row = |cycle| json!({ "cycle": cycle, "answer": Cycle::answer(cycle), "time": Cycle::time(cycle, before) });
        let last = self.cycles.last();
        Ok(json!({
            "run": serde_json::to_value(self)?,
            "url": self.baseline.url_in_markdown(),
            "mode": self.mode.name(),
            "interval": format_duration(self.watch.plan.interval).to_string(),
            "baseline_age": self.baseline.age(self.started),
            "timeline": self.cycles.iter().map(row).collect::<Vec<_>>(),
            "metrics": last.map(|cycle| metrics(self.mode, before, &cycle.measurement)),
            "verdict": self.verdict(),
        }))
    }

    fn verdict(&self) -> String {
        let Some(last) = self.cycles.last() else {
            return "No cycle finished, so nothing is known about this deployment.".to_owned();
        };
        let standing = self
            .alerts
            .iter()
            .filter(|alert| alert.cleared_cycle.is_none())
            .count();
        let flagged = self.cycles.iter().any(|cycle| cycle.count(State::Flag) > 0);
        let verdict = match standing {
            1 => "1 alert stands. Investigate it, starting with what this deployment changed.",
            2.. => &format!(
                "{standing} alerts stand. Investigate them, starting with what this deployment changed."
            ),
            _ if last.count(State::Flag) > 0 => {
                "The last cycle saw a change that no second cycle confirmed. Watch again before acting on it."
            }
            _ if last.measurement.is_down() => {
                "Nothing changed, but the site was failing at the baseline and still is. Investigate that."
            }
            _ if !self.alerts.is_empty() => {
                "Every alert cleared before the end. If the rollout does not explain them, investigate."
            }
            _ if flagged => "What was flagged did not last. No action is needed.",
            _ => "Nothing got measurably worse than the baseline. No action is needed.",
        };
        verdict.to_owned()
    }
}

fn alerts(cycles: &[Cycle]) -> Vec<Alert<'_>> {
    let mut alerts: Vec<Alert> = Vec::new();
    for cycle in cycles {
        for finding in &cycle.anomalies {
            if finding.state == State::Alert {
                alerts.push(Alert {
                    key: &finding.key,
                    cycle: cycle.cycle,
                    timestamp: cycle.timestamp,
                    kind: finding.kind,
                    message: &finding.message,
                    cleared_cycle: None,
                    screenshot: cycle.screenshot.as_deref(),
                });
            } else if finding.state == State::Clear {
                for alert in alerts.iter_mut().filter(|alert| *alert.key == finding.key) {
                    alert.cleared_cycle.get_or_insert(cycle.cycle);
                }
            }
        }
    }
    alerts
}
