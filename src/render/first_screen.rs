//! What a reader sees first: each change in its own units, and how sure it is in words.

use chrono::NaiveDate;
use serde::Serialize;

use super::numbers;
use crate::judge::result::{
    Change, Class, Evidence, Finding, Mark, Reason, Verdict, VersionChange, VersionKind,
};
use crate::report::drift::Report;
use crate::signals::{self, Area, Definition, Worse};

const MOST_LINES: usize = 5;
/// The p-values under which a change is very sure, and sure. Every one has passed its own search.
const VERY_SURE: f64 = 0.001;
const SURE: f64 = 0.005;

#[derive(Serialize)]
pub(super) struct FirstScreen<'a> {
    /// Areas in which a change for the worse stands beside the verdict.
    worse_areas: Vec<Area>,
    /// When what the verdict is about began, and ended.
    since: Option<String>,
    recovered: Option<String>,
    has_worse: bool,
    lines: Vec<Line<'a>>,
    /// Changes that have no line here.
    more: usize,
    /// Changes of logged effort that no command made.
    efforts: Vec<(&'a VersionChange, String)>,
    checked: usize,
    /// Labels, each with the smallest change that would have shown.
    sensitivities: Vec<(&'static str, f64)>,
}

#[derive(Clone, Serialize)]
pub(super) struct Line<'a> {
    label: &'static str,
    /// "Thinks on 19% of responses", and "39%".
    level: String,
    before: String,
    has_risen: bool,
    since: String,
    until: Option<String>,
    model: Option<&'a str>,
    mark: Mark,
    is_context: bool,
    sureness: &'static str,
    evidence: Evidence,
    /// The nearest of each kind.
    versions: Vec<&'a VersionChange>,
    /// A model that took over only once it had begun.
    later_model: Option<&'a str>,
}

/// The figures of a change, or of a finding at the health score's break.
struct Move<'a> {
    signal: &'static Definition,
    part: Option<&'a str>,
    levels: [f64; 2],
    dates: (NaiveDate, Option<NaiveDate>),
    /// The last day on which it may have begun.
    latest: NaiveDate,
    model: Option<&'a str>,
    p_value: f64,
    verdict: (bool, Class, Evidence),
    versions: &'a [VersionChange],
}

fn day(report: &Report, day: NaiveDate) -> String {
    numbers::day(day, report.coverage.last_day.unwrap_or(day))
}

impl<'a> Move<'a> {
    fn line(self, report: &Report) -> Line<'a> {
        let (signal, (is_worse, class, evidence)) = (self.signal, self.verdict);
        let (later, versions): (Vec<_>, _) = self
            .versions
            .chunk_by(|a, b| a.kind == b.kind)
            .map(|of_kind| &of_kind[0])
            .partition(|version| version.is_model_after(self.latest));
        Line {
            label: signal.label,
            level: numbers::sentence(signal, self.levels[1], self.part),
            before: numbers::level(self.levels[0], signal.scale),
            has_risen: self.levels[1] > self.levels[0],
            since: day(report, self.dates.0),
            until: self.dates.1.map(|until| day(report, until)),
            model: self.model,
            mark: match (is_worse, class) {
                _ if signal.worse == Worse::Neither || (is_worse && self.dates.1.is_some()) => {
                    Mark::Untested
                }
                (false, _) => Mark::Green,
                (true, Class::ModelSide) if signal.area == Area::Behaviour => Mark::Red,
                _ => Mark::Yellow,
            },
            is_context: signal.worse == Worse::Neither,
            sureness: match self.p_value {
                ..VERY_SURE => "Very sure",
                ..SURE => "Sure",
                _ => "Fairly sure",
            },
            evidence,
            versions,
            later_model: later.first().map(|version| &*version.to),
        }
    }
}

pub(super) fn of_change<'a>(change: &'a Change, report: &Report) -> Option<Line<'a>> {
    let moved = Move {
        signal: signals::find(change.signal)?,
        part: change.part,
        levels: [change.before, change.after],
        dates: (change.since, change.until),
        latest: change.latest,
        model: change.model.as_deref(),
        p_value: change.p_value,
        verdict: (change.is_worse, change.class, change.evidence),
        versions: &change.coincides_with,
    };
    Some(moved.line(report))
}

fn of_finding<'a>(finding: &'a Finding, report: &'a Report) -> Option<Line<'a>> {
    let (metric, at) = (
        report
            .metrics
            .iter()
            .find(|metric| metric.id == finding.metric)?,
        report.inflection.as_ref()?,
    );
    let moved = Move {
        signal: signals::find(finding.metric)?,
        part: metric.short_unit.strip_suffix(" per block"),
        levels: [metric.before?, metric.after?],
        dates: (
            at.date,
            report
                .recovered_on
                .filter(|_| !report.is_by_changes)
                .map(|_| at.after.last_day),
        ),
        latest: at.latest,
        model: report.one_model.as_ref().map(|one| &*one.model),
        p_value: metric
            .like_for_like
            .or(metric.raw)?
            .p_value
            .max(at.p_value?),
        verdict: (finding.is_worse, finding.class, finding.evidence),
        versions: &finding.coincides_with,
    };
    Some(moved.line(report))
}

pub(super) fn of<'a>(report: &'a Report) -> FirstScreen<'a> {
    let changes = || report.changes.iter().map(|of| &of.change);
    let is_told = |change: &&Change| {
        change.same_evidence_as.is_none()
            && signals::find(change.signal).is_some_and(|signal| signal.worse != Worse::Neither)
    };
    // What the verdict is about comes first, even if it has passed.
    let (grave, rest): (Vec<_>, Vec<_>) = changes()
        .filter(is_told)
        .partition(|change| change.is_regression);
    let is_untold = |found: &&Finding| {
        found.is_worse && !changes().any(|change| change.signal == found.metric && change.is_worse)
    };
    let line = |change: &&'a Change| of_change(change, report);
    let findings = report
        .findings
        .iter()
        .filter(is_untold)
        .filter_map(|found| of_finding(found, report));
    let mut lines: Vec<_> = grave
        .iter()
        .filter_map(line)
        .chain(findings)
        .chain(rest.iter().filter_map(line))
        .collect();
    let all = lines.len() + changes().count() - grave.len() - rest.len();
    lines.truncate(MOST_LINES);

    let is_regression = report.reason == Reason::Regression && report.recovered_on.is_none();
    let is_beside = |change: &&Change| {
        change.is_standing_for_worse()
            && (change.area != Area::Behaviour
                || (change.class != Class::UserSide
                    && !is_regression
                    && report.verdict != Verdict::Inconclusive))
    };
    let mut worse_areas = Vec::from_iter(changes().filter(is_beside).map(|change| change.area));
    worse_areas.sort();
    worse_areas.dedup();
    let lead = changes()
        .find(|change| change.is_regression)
        .or(changes().next())
        .filter(|_| report.is_by_changes);
    let since = lead
        .map(|change| change.since)
        .or(report.inflection.as_ref().map(|at| at.date));
    let efforts = report
        .version_changes
        .iter()
        .filter(|of| of.kind == VersionKind::Effort && !of.is_own_choice);
    FirstScreen {
        worse_areas,
        since: since.map(|since| day(report, since)),
        recovered: report.recovered_on.map(|on| day(report, on)),
        has_worse: changes().any(|change| change.is_worse)
            || report.findings.iter().any(|found| found.is_worse),
        more: all - lines.len(),
        lines,
        efforts: efforts
            .rev()
            .take(1)
            .map(|of| (of, day(report, of.date)))
            .collect(),
        checked: report
            .metrics
            .iter()
            .filter(|metric| metric.worse != Worse::Neither && metric.overall.is_some())
            .count(),
        sensitivities: signals::ALWAYS_NAMED
            .iter()
            .filter_map(|id| {
                let metric = report.metrics.iter().find(|metric| metric.id == *id)?;
                Some((metric.label, metric.detectable_change?))
            })
            .collect(),
    }
}
