//! What a watch came to: the JSON document, and the Markdown and terminal views of it.

use anyhow::Result;
use chrono::{DateTime, Utc};
use humantime::format_duration;
use serde::Serialize;
use serde_json::{Value, json};

use super::anomaly::{AnomalyKey, AnomalyState, Status};
use super::gate::Gate;
use super::side_by_side::metrics;
use super::watch::{Cycle, RECORDS, Watch};
use crate::base::escape::code_span;
use crate::render;

const SCHEMA_VERSION: u32 = 1;

/// Of a whole run, which has at least one watch.
pub struct CanaryReport<'a> {
    pub watches: &'a [Watch<'a>],
    /// The status from which a standing alert fails the deploy.
    pub fails_from: Status,
}

impl CanaryReport<'_> {
    /// The worst of any page.
    pub fn gate(&self) -> Gate {
        let gate = |watch: &Watch| match Gate::of(watch, self.fails_from) {
            Gate::Unproven(why) if self.watches.len() > 1 => {
                Gate::Unproven(format!("{}: {why}", watch.baseline.url))
            }
            gate => gate,
        };
        self.watches.iter().map(gate).max().unwrap_or(Gate::Passed)
    }

    pub fn document(&self) -> Value {
        let watches = self.watches.iter();
        let mut pages = Vec::from_iter(watches.clone().map(|watch| self.page(watch)));
        if pages.len() == 1 {
            return pages.remove(0);
        }
        let last_cycles = watches.clone().filter_map(|watch| watch.cycles.last());
        json!({
            "schema_version": SCHEMA_VERSION,
            "exit_code": self.gate().exit_code(),
            "cut_short": watches.clone().any(Watch::is_cut_short),
            "status": last_cycles.clone().map(|cycle| cycle.status).max(),
            "score": last_cycles.map(|cycle| cycle.score).min(),
            "confirmed_status": watches.filter_map(|watch| watch.alerts.confirmed_status()).max(),
            "report": pages[0]["report"],
            "records": pages[0]["records"],
            "pages": pages,
        })
    }

    /// The document that a run of this page alone would give.
    fn page(&self, watch: &Watch) -> Value {
        let (plan, last) = (watch.plan, watch.cycles.last());
        let gate = Gate::of(watch, self.fails_from);
        let alerts = alerts(&watch.cycles);
        json!({
            "schema_version": SCHEMA_VERSION,
            "exit_code": gate.exit_code(),
            "url": watch.baseline.url,
            "mode": watch.baseline.mode,
            "release": plan.release,
            "started": watch.started,
            "interval_seconds": plan.interval.as_secs_f64(),
            "planned_cycles": plan.cycles(),
            "cut_short": watch.is_cut_short(),
            "status": last.map(|cycle| cycle.status),
            "score": last.map(|cycle| cycle.score),
            "confirmed_status": watch.alerts.confirmed_status(),
            "verdict": verdict(&gate, &watch.cycles, &alerts),
            "alerts": alerts,
            "cycles": watch.cycles,
            "baseline": watch.baseline,
            "warnings": watch.warnings,
            "report": plan.files.path("report.md").to_string_lossy(),
            "records": plan.files.path(RECORDS).to_string_lossy(),
        })
    }

    pub fn save(&self) -> Result<()> {
        let files = &self.watches[0].plan.files;
        let page = render::text("canary/report.md", &self.view())?;
        files.write("report.md", page)?;
        let document = serde_json::to_string_pretty(&self.document())?;
        files.write("report.json", document + "\n")
    }

    pub fn summary(&self) -> Result<String> {
        render::text("canary/summary.txt", &self.view())
    }

    /// What the templates are given.
    fn view(&self) -> Value {
        let page = |watch: &Watch| {
            let (baseline, last) = (&watch.baseline, watch.cycles.last());
            json!({
                "run": self.page(watch),
                // As code, since escaped text holds invisible characters that would be copied with it.
                "url": code_span(&baseline.url),
                "mode": baseline.mode.name(),
                "interval": format_duration(watch.plan.interval).to_string(),
                "baseline_age": baseline.age(watch.started),
                "times": Vec::from_iter(watch.cycles.iter().map(|cycle| watch.time(cycle))),
                "metrics": last.map(|cycle| metrics(baseline.mode, &baseline.measurement, &cycle.measurement)),
            })
        };
        json!({ "pages": Vec::from_iter(self.watches.iter().map(page)) })
    }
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

fn verdict(gate: &Gate, cycles: &[Cycle], alerts: &[FiredAlert]) -> String {
    let standing = alerts
        .iter()
        .filter(|alert| alert.cleared_cycle.is_none())
        .count();
    let is_flagged = |cycle: &Cycle| cycle.has(AnomalyState::Flag);
    let ends_badly = cycles
        .last()
        .is_some_and(|last| is_flagged(last) || !last.works);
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
