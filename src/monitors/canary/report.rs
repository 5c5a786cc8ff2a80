//! What a watch came to: the JSON document, and the Markdown and terminal views of it.

use anyhow::Result;
use chrono::{DateTime, Utc};
use humantime::format_duration;
use serde::Serialize;
use serde_json::{Value, json};

use super::anomaly::{AnomalyKey, AnomalyState, Status};
use super::baseline::Baseline;
use super::gate::Gate;
use super::measurement::Mode;
use super::side_by_side::metrics;
use super::watch::{Cycle, RECORDS, Watch};
use crate::logs::text::escape::code_span;
use crate::render;

const SCHEMA_VERSION: u32 = 1;

/// Of a whole run. With one page, its document is that page's.
pub struct CanaryReport<'a> {
    pages: Vec<PageReport<'a>>,
    pub gate: Gate,
}

impl<'a> CanaryReport<'a> {
    /// There is at least one watch.
    pub fn of(watches: &'a [Watch<'a>], fails_from: Status) -> Self {
        let pages = Vec::from_iter(
            watches
                .iter()
                .map(|watch| PageReport::of(watch, fails_from)),
        );
        let gates = pages.iter().map(|page| match &page.gate {
            Gate::Unproven(why) if pages.len() > 1 => {
                Gate::Unproven(format!("{}: {why}", page.url))
            }
            gate => gate.clone(),
        });
        Self {
            gate: gates.max().unwrap_or(Gate::Passed),
            pages,
        }
    }

    pub fn document(&self) -> Value {
        let pages = &self.pages;
        if let [page] = &pages[..] {
            return json!(page);
        }
        json!({
            "schema_version": SCHEMA_VERSION,
            "exit_code": self.gate.exit_code(),
            "cut_short": pages.iter().any(|page| page.cut_short),
            "status": pages.iter().filter_map(|page| page.status).max(),
            "score": pages.iter().filter_map(|page| page.score).min(),
            "confirmed_status": pages.iter().filter_map(|page| page.confirmed_status).max(),
            "report": pages[0].report,
            "records": pages[0].records,
            "pages": pages,
        })
    }

    pub fn save(&self) -> Result<()> {
        let files = &self.pages[0].watch.plan.files;
        let template = include_str!("../../../templates/canary/report.md");
        let page = render::template("report.md", template, &self.view())?;
        files.write("report.md", page)?;
        let document = serde_json::to_string_pretty(&self.document())?;
        files.write("report.json", document + "\n")
    }

    pub fn summary(&self) -> Result<String> {
        let template = include_str!("../../../templates/canary/summary.txt");
        render::template("summary.txt", template, &self.view())
    }

    fn view(&self) -> Value {
        json!({ "pages": Vec::from_iter(self.pages.iter().map(PageReport::view)) })
    }
}

#[derive(Serialize)]
struct PageReport<'a> {
    schema_version: u32,
    /// What a run of this page alone would exit with.
    exit_code: u8,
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
    confirmed_status: Option<Status>,
    verdict: String,
    alerts: Vec<FiredAlert<'a>>,
    cycles: &'a [Cycle],
    baseline: &'a Baseline,
    warnings: &'a [String],
    report: String,
    records: String,
    #[serde(skip)]
    gate: Gate,
    #[serde(skip)]
    watch: &'a Watch<'a>,
}

#[derive(Serialize)]
struct FiredAlert<'a> {
    cycle: u32,
    timestamp: DateTime<Utc>,
    kind: &'a AnomalyKey,
    message: &'a str,
    /// Null while it stands.
    cleared_cycle: Option<u32>,
    screenshot: Option<&'a str>,
}

impl<'a> PageReport<'a> {
    fn of(watch: &'a Watch<'a>, fails_from: Status) -> Self {
        let (last, alerts) = (watch.cycles.last(), alerts(&watch.cycles));
        let gate = Gate::of(watch, fails_from);
        Self {
            schema_version: SCHEMA_VERSION,
            exit_code: gate.exit_code(),
            url: &watch.baseline.url,
            mode: watch.baseline.mode,
            release: watch.plan.release.as_deref(),
            started: watch.started,
            interval_seconds: watch.plan.interval.as_secs_f64(),
            planned_cycles: watch.plan.cycles(),
            cut_short: watch.is_cut_short(),
            status: last.map(|cycle| cycle.status),
            score: last.map(|cycle| cycle.score),
            confirmed_status: watch.alerts.confirmed_status(),
            verdict: verdict(&gate, &watch.cycles, &alerts),
            alerts,
            gate,
            cycles: &watch.cycles,
            baseline: &watch.baseline,
            warnings: &watch.warnings,
            report: watch.plan.files.path("report.md").display().to_string(),
            records: watch.plan.files.path(RECORDS).display().to_string(),
            watch,
        }
    }

    fn view(&self) -> Value {
        let before = &self.baseline.measurement;
        let last = self.cycles.last();
        json!({
            "run": self,
            // As code, since escaped text holds invisible characters that would be copied with it.
            "url": code_span(self.url),
            "mode": self.mode.name(),
            "interval": format_duration(self.watch.plan.interval).to_string(),
            "baseline_age": self.baseline.age(self.started),
            "times": Vec::from_iter(self.cycles.iter().map(|cycle| self.watch.time(cycle))),
            "metrics": last.map(|cycle| metrics(self.mode, before, &cycle.measurement)),
        })
    }
}

fn verdict(gate: &Gate, cycles: &[Cycle], alerts: &[FiredAlert]) -> String {
    let standing = (alerts.iter().filter(|alert| alert.cleared_cycle.is_none())).count();
    let is_flagged = |cycle: &Cycle| cycle.has(AnomalyState::Flag);
    let ends_badly = (cycles.last()).is_some_and(|last| is_flagged(last) || !last.works);
    let measured = cycles.iter().map(|cycle| &cycle.measurement);
    let samples: usize = measured.clone().map(|found| found.samples).sum();
    let failed: usize = measured.map(|found| found.failed_samples).sum();
    let verdict = match (gate, standing) {
        (Gate::Unproven(why), _) => &format!("Nothing was shown to work: {why}."),
        (_, 1) => "1 alert stands. Investigate it, starting with what this deployment changed.",
        (_, 2..) => &format!(
            "{standing} alerts stand. Investigate them, starting with what this deployment changed."
        ),
        _ if ends_badly => {
            "The last cycle saw a change that no second cycle confirmed. Watch again before acting on it."
        }
        _ if !alerts.is_empty() => {
            "Every alert cleared before the end. If the rollout does not explain them, investigate."
        }
        _ if cycles.iter().any(is_flagged) => "What was flagged did not last. No action is needed.",
        _ if failed > 0 => &format!(
            "Nothing got measurably worse than the baseline, though {failed} of {samples} samples failed."
        ),
        _ => &format!(
            "Nothing got measurably worse than the baseline in {samples} samples. No action is needed."
        ),
    };
    verdict.to_owned()
}

fn alerts(cycles: &[Cycle]) -> Vec<FiredAlert<'_>> {
    let mut alerts: Vec<FiredAlert> = Vec::new();
    for cycle in cycles {
        for anomaly in &cycle.anomalies {
            if anomaly.state == AnomalyState::Alert {
                alerts.push(FiredAlert {
                    cycle: cycle.cycle,
                    timestamp: cycle.timestamp,
                    kind: &anomaly.key,
                    message: &anomaly.message,
                    cleared_cycle: None,
                    screenshot: cycle.screenshot.as_deref(),
                });
            } else if anomaly.state == AnomalyState::Clear {
                for alert in alerts.iter_mut().filter(|alert| *alert.kind == anomaly.key) {
                    alert.cleared_cycle.get_or_insert(cycle.cycle);
                }
            }
        }
    }
    alerts
}
