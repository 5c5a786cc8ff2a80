//! The drift report: a judgement of sessions, and the evidence around it.

use std::path::PathBuf;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::SCHEMA_VERSION;
use super::appendices::{self, Appendices};
use super::cost::{self, Trend};
use super::coverage::{self, Coverage};
use super::leads::{self, WithLeads};
use super::naming::{self, Naming};
use super::weekly::{self, Week};
use crate::agents::Wording;
use crate::judge::result::{
    Caveat, Finding, HealthDay, Inflection, Metric, OneModel, OwnSetting, Reason, RecordingChange,
    Verdict, VersionChange, VersionComparison, WorkShift,
};
use crate::judge::sessions;
use crate::load::Dataset;
use crate::signals;

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    /// A date to test in place of searching for one.
    pub split: Option<NaiveDate>,
    pub is_anonymous: bool,
    /// Where the release notes may be.
    pub changelogs: Vec<PathBuf>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Report {
    pub schema_version: u32,
    pub agent: &'static str,
    #[serde(skip)]
    pub wording: Wording,
    pub verdict: Verdict,
    pub reason: Reason,
    pub recovered_on: Option<NaiveDate>,
    /// The verdict rests on `changes`, and not on the health score.
    pub is_by_changes: bool,
    pub changes: Vec<WithLeads>,
    /// `None` for a report from a table of sums.
    pub cost: Option<Trend>,
    pub own_settings: Vec<OwnSetting>,
    /// Set when only one model's work shows a regression. All but cost and sessions is then of it.
    pub one_model: Option<OneModel>,
    pub is_simulated: bool,
    pub is_anonymous: bool,
    /// The split that `metrics` and `findings` are about. `None` with fewer than two active days.
    pub inflection: Option<Inflection>,
    /// Every significant break, in order.
    pub breaks: Vec<Inflection>,
    pub coincides_with: Vec<VersionChange>,
    pub metrics: Vec<Metric>,
    /// The scored metrics in which the smallest change would have shown, best first.
    pub most_sensitive: Vec<&'static str>,
    pub findings: Vec<Finding>,
    pub work_shifts: Vec<WorkShift>,
    pub recording_changes: Vec<RecordingChange>,
    pub version_comparisons: Vec<VersionComparison>,
    pub version_changes: Vec<VersionChange>,
    pub health: Vec<HealthDay>,
    pub weeks: Vec<Week>,
    pub coverage: Coverage,
    pub appendices: Appendices,
}

impl Report {
    /// The verdict, unless what it is about has passed.
    pub(crate) fn standing_verdict(&self) -> Option<Verdict> {
        self.recovered_on.is_none().then_some(self.verdict)
    }

    pub(crate) fn has_standing_change(&self) -> bool {
        self.changes
            .iter()
            .any(|of| of.change.is_standing_for_worse())
    }
}

pub(crate) fn analyse(dataset: Dataset, options: Options) -> Result<Report> {
    let mut dataset = naming::prepared(dataset, options.is_anonymous)?;
    // Judging is a chain of small queries, which leaves the other cores free.
    let evidence = [
        "usage",
        "spending",
        "sessions",
        "left_out_work",
        "phrase_hits",
        "tool_mix",
        "thinking_hours",
    ];
    let evidence: &[_] = if dataset.logs.is_some() {
        &evidence
    } else {
        &[]
    };
    let judge = || sessions::judge(&dataset.engine, options.split, dataset.scope);
    let mut judged = dataset.engine.preparing(evidence, judge)?;
    let changes = std::mem::take(&mut judged.changes);
    let with_leads = || leads::add(changes, &dataset, &options.changelogs, options.is_anonymous);
    let changes = judged.tables.preparing(&["weekly_metrics"], with_leads)?;
    // A date with measured days on both sides may still have priced ones on one only.
    let cost = dataset
        .logs
        .as_ref()
        .map(|_| cost::trend(&dataset, options.split).or_else(|_| cost::trend(&dataset, None)))
        .transpose()?;
    dataset.engine = judged.tables.clone();
    let naming = Naming::new(&judged.cells, options.is_anonymous);
    let coverage = coverage::coverage(&dataset, &judged, &naming)?;
    let appendices = appendices::build(&dataset, &judged, &naming)?;
    let wording = dataset.agent.wording();
    judged
        .findings
        .work_shifts
        .iter_mut()
        .for_each(|shift| naming.rename(shift));
    for metric in &mut judged.findings.metrics {
        if signals::find(metric.id)
            .is_some_and(|signal| !signal.is_given(|count| dataset.agent.gives(count)))
        {
            metric.caveat = Some(Caveat::NotLogged);
        }
    }
    for change in &mut judged.recording_changes {
        change.description = wording.fill(&change.description);
    }
    Ok(Report {
        schema_version: SCHEMA_VERSION,
        agent: dataset.agent.id(),
        wording,
        verdict: judged.outcome.verdict,
        reason: judged.outcome.reason,
        recovered_on: judged.outcome.recovered_on,
        is_by_changes: judged.is_by_changes,
        is_simulated: false,
        is_anonymous: options.is_anonymous,
        inflection: judged.headline().map(|split| split.inflection.clone()),
        one_model: judged.one_model,
        changes,
        cost,
        own_settings: judged.own_settings,
        breaks: judged.timeline.breaks(),
        most_sensitive: judged.findings.most_sensitive(),
        coincides_with: judged.findings.coincides_with,
        metrics: judged.findings.metrics,
        findings: judged.findings.found,
        work_shifts: judged.findings.work_shifts,
        recording_changes: judged.recording_changes,
        version_comparisons: judged.version_comparisons,
        version_changes: judged.version_changes,
        health: judged.timeline.health(),
        weeks: weekly::weeks(&dataset)?,
        coverage,
        appendices,
    })
}
