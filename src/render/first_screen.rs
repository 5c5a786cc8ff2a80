//! What a reader sees first: each change in its own units, and how sure it is in words.

use chrono::NaiveDate;
use serde::Serialize;

use super::numbers;
use super::sentences::{self, Sentence};
use crate::crowd::changes::Turnout;
use crate::judge::result::{
    Change, Class, Evidence, Reason, State, Verdict, VersionChange, VersionKind,
};
use crate::report::drift::Report;
use crate::report::findings::{Finding, Mark};
use crate::report::reasons;
use crate::signals::{self, Area, Worse};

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
    until: Option<String>,
    recovered: Option<String>,
    /// The model that it is about, and whether that is no longer used.
    model: Option<&'a str>,
    is_model_dropped: bool,
    member: Option<&'a str>,
    has_worse: bool,
    lines: Vec<Line<'a>>,
    /// Changes that have no line here.
    more: usize,
    is_explained: bool,
    /// The latest change of provider, and of logged effort that no command made.
    switches: Vec<(VersionChange, String)>,
    checked: usize,
    /// Labels, each with the smallest change that would have shown.
    sensitivities: Vec<(&'static str, f64)>,
    /// For a thin history: a label, this week's level, the earlier one and the unit.
    this_week: Vec<[String; 4]>,
}

#[derive(Clone, Serialize)]
pub(super) struct Line<'a> {
    label: &'static str,
    #[serde(flatten)]
    sentence: Sentence,
    since: String,
    mark: Mark,
    is_context: bool,
    sureness: &'static str,
    evidence: Evidence,
    /// Its best explanation, or that there is none.
    why: Option<String>,
    /// A model that took over only once it had begun.
    later_model: Option<&'a str>,
    /// How many others moved likewise, and the model that they were on.
    crowd: Option<(Turnout, Option<&'a str>)>,
}

fn day(report: &Report, day: NaiveDate) -> String {
    numbers::day(day, report.coverage.last_day.unwrap_or(day))
}

pub(super) fn sureness(p_value: f64) -> &'static str {
    match p_value {
        ..VERY_SURE => "Very sure",
        ..SURE => "Sure",
        _ => "Fairly sure",
    }
}

fn why(change: &Change) -> Option<String> {
    let is_unexplained =
        change.is_worse && change.class == Class::ModelSide && change.cli_versions.is_some();
    let versions = change.cli_versions.filter(|versions| *versions > 1);
    let arrived = versions
        .map(|versions| format!(" {versions} CLI versions arrived when it may have begun."));
    let none = || {
        format!(
            "Nothing in the logs explains it.{}",
            arrived.unwrap_or_default()
        )
    };
    let best = change.explanations.first().map(|best| best.text.clone());
    best.or_else(|| is_unexplained.then(none))
}

pub(super) fn of_change(change: &Change, last_day: Option<NaiveDate>) -> Option<Line<'_>> {
    let (signal, last_day) = (
        signals::find(change.signal)?,
        last_day.unwrap_or(change.since),
    );
    let later_model = change
        .coincides_with
        .iter()
        .find(|of| of.is_model_after(change.latest));
    Some(Line {
        label: signal.label,
        sentence: sentences::of(&change.into(), last_day),
        since: numbers::day(change.since, last_day),
        mark: match (change.is_worse, change.class) {
            _ if signal.worse == Worse::Neither || change.state != State::Standing => {
                Mark::Untested
            }
            (false, _) => Mark::Green,
            (true, Class::ModelSide)
                if signal.area.judged_as() == Area::Behaviour || change.is_regression =>
            {
                Mark::Red
            }
            _ => Mark::Yellow,
        },
        is_context: signal.worse == Worse::Neither,
        sureness: if change.is_early {
            "Not sure yet"
        } else {
            sureness(change.p_value)
        },
        evidence: change.evidence,
        why: why(change),
        later_model: later_model.map(|of| &*of.to),
        crowd: None,
    })
}

/// For one of the report's changes.
pub(super) fn of_told<'a>(change: &'a Change, report: &Report) -> Option<Line<'a>> {
    let told = report
        .changes
        .iter()
        .find(|of| std::ptr::eq(&of.change, change))?;
    Some(Line {
        crowd: told.crowd.map(|turnout| (turnout, change.model.as_deref())),
        ..of_change(change, report.coverage.last_day)?
    })
}

/// It has no change of its own, so nothing is known of its latest days.
fn of_finding<'a>(finding: &'a Finding, report: &'a Report) -> Option<Line<'a>> {
    let metric = report
        .metrics
        .iter()
        .find(|metric| metric.id == finding.metric)?;
    let (signal, split) = (signals::find(finding.metric)?, report.split.as_ref()?);
    let (since, part) = (
        day(report, split.date),
        metric.short_unit.strip_suffix(" per block"),
    );
    let mut sentence = sentences::moved(signal, part, [metric.before?, metric.after?], &since);
    sentence.rest += &sentences::whose(
        report.one_model.as_ref().map(|one| &*one.model),
        split.member.as_deref(),
    );
    let is_past = report
        .headline
        .as_ref()
        .is_some_and(|change| change.state != State::Standing);
    Some(Line {
        label: signal.label,
        sentence,
        since,
        mark: if is_past { Mark::Untested } else { metric.mark },
        is_context: false,
        sureness: sureness(metric.like_for_like.or(metric.raw)?.q_value),
        evidence: finding.evidence,
        why: None,
        later_model: None,
        crowd: None,
    })
}

fn this_week(report: &Report) -> Vec<[String; 4]> {
    let figures = report.this_week.iter().flat_map(|week| &week.signals);
    let rows = figures.filter_map(|figure| {
        let signal = signals::find(figure.signal)?;
        let level = |value| numbers::level(value, signal.scale);
        Some([
            signal.label.into(),
            level(figure.value),
            figure.earlier.map_or("n/a".into(), level),
            signal.unit.into(),
        ])
    });
    rows.collect()
}

pub(super) fn of<'a>(report: &'a Report) -> FirstScreen<'a> {
    let changes = || report.changes.iter().map(|of| &of.change);
    let is_told = |change: &&Change| {
        change.same_evidence_as.is_none()
            && signals::find(change.signal).is_some_and(|signal| signal.worse != Worse::Neither)
    };
    let headline = report.headline.as_ref();
    let is_headline = |change: &Change| {
        headline.is_some_and(|own| (own.signal, own.since) == (change.signal, change.since))
    };
    // What the verdict is about comes first, even if it has passed.
    let (grave, rest): (Vec<_>, Vec<_>) = changes()
        .filter(is_told)
        .partition(|change| change.is_regression || is_headline(change));
    let is_untold = |found: &&Finding| {
        found.is_worse && !changes().any(|change| change.signal == found.metric && change.is_worse)
    };
    let line = |change: &&'a Change| of_told(change, report);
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

    let is_regression =
        report.reason == Reason::Regression && report.state == Some(State::Standing);
    let is_beside = |change: &&Change| {
        change.is_standing_for_worse()
            && (change.area.judged_as() != Area::Behaviour
                || (change.class != Class::UserSide
                    && !is_regression
                    && report.verdict != Verdict::Inconclusive))
    };
    let mut worse_areas = Vec::from_iter(changes().filter(is_beside).map(|change| change.area));
    worse_areas.sort();
    worse_areas.dedup();
    let latest_switch = |kind| {
        let mut all = report.version_changes.iter();
        let mut last = all
            .rfind(|of| of.kind == kind && (kind == VersionKind::Provider || !of.is_own_choice))?
            .clone();
        if kind == VersionKind::Provider {
            (last.from, last.to) = (
                reasons::provider(&last.from).into(),
                reasons::provider(&last.to).into(),
            );
        }
        let date = day(report, last.date);
        Some((last, date))
    };
    FirstScreen {
        worse_areas,
        since: report.split.as_ref().map(|split| day(report, split.date)),
        until: headline
            .and_then(|change| change.until)
            .map(|until| day(report, until)),
        model: headline.and_then(|change| {
            change
                .model
                .as_deref()
                .filter(|_| change.model == change.latest_days.model)
        }),
        is_model_dropped: headline.is_some_and(|change| change.is_model_dropped),
        member: headline.and_then(|change| change.member.as_deref()),
        this_week: this_week(report),
        recovered: report.recovered_on.map(|on| day(report, on)),
        has_worse: changes().any(|change| change.is_worse)
            || report.findings.iter().any(|found| found.is_worse),
        more: all - lines.len(),
        lines,
        is_explained: headline.is_some_and(|change| change.evidence == Evidence::Explained),
        switches: [VersionKind::Provider, VersionKind::Effort]
            .into_iter()
            .filter_map(latest_switch)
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
