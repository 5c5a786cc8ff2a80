//! What a reader sees first: each change in its own units, and how sure it is in words.

use chrono::NaiveDate;
use serde::Serialize;

use super::numbers::{self, name};
use super::sentences::{self, Sentence};
use super::stories::{self, Lead, Story};
use crate::answers::drift::Report;
use crate::answers::findings::{Finding, Mark};
use crate::answers::leads::WithLeads;
use crate::answers::reasons;
use crate::answers::recording::RecordingChange;
use crate::judge::crowd::changes::Turnout;
use crate::judge::result::{
    Change, Class, Evidence, Reason, State, Verdict, VersionChange, VersionKind,
};
use crate::signals::{self, Area, Worse};

const MOST_LINES: usize = 5;
const MOST_OTHER_STEPS: usize = 2;
/// The p-values under which a change is very sure, and sure. Every one has passed its own search.
const VERY_SURE: f64 = 0.001;
const SURE: f64 = 0.005;

#[derive(Serialize)]
pub(super) struct FirstScreen<'a> {
    /// Areas in which a change for the worse stands beside the verdict.
    worse_areas: Vec<Area>,
    /// When what the verdict is about began, and ended.
    since: Option<String>,
    /// The same, as a span if it began in a gap.
    start: Option<String>,
    until: Option<String>,
    recovered: Option<String>,
    /// The model that it is about, and whether that is no longer used.
    model: Option<&'a str>,
    is_model_dropped: bool,
    member: Option<&'a str>,
    has_worse: bool,
    /// How many of the report's stories, from the first, have a line here.
    lines: usize,
    /// Those of a change that have none.
    more: usize,
    is_explained: bool,
    /// The latest change of provider, and of logged effort that no command made.
    switches: Vec<(VersionChange, String)>,
    /// The labels of the signals that are not compared across a change of rule, and its day.
    recounts: Vec<(Vec<&'static str>, String)>,
    checked: usize,
    /// Labels, each with the smallest change that would have shown.
    sensitivities: Vec<(String, f64)>,
    /// For a thin history: a label, this week's level, the earlier one and the unit.
    this_week: Vec<[String; 4]>,
}

#[derive(Clone, Serialize)]
pub(super) struct Line<'a> {
    #[serde(flatten)]
    sentence: Sentence,
    mark: Mark,
    /// The same signal's other steps, in short.
    also: String,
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
        .find(|of| of.is_model_after(change.since));
    Some(Line {
        sentence: sentences::of(&change.into(), last_day),
        mark: stories::mark(change, signal),
        also: String::new(),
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

/// What the two versions that confirm the verdict show of a signal.
fn confirmation(signal: &str, report: &Report) -> Option<String> {
    let pair = report.version_comparisons.get(report.confirmed_by?)?;
    let mut effects = pair.changes.iter();
    let is_shown = effects.any(|of| of.metric == signal && of.is_clear && of.is_worse);
    let kind = match pair.kind {
        VersionKind::CliVersion => "CLI ",
        VersionKind::Effort => "effort ",
        _ => "",
    };
    let [from, to] = [&pair.from, &pair.to].map(|version| name(version));
    is_shown.then(|| {
        format!("It is worse on {kind}{to} than on {from}, which you used on the same days.")
    })
}

pub(super) fn of_told<'a>(told: &'a WithLeads, report: &Report) -> Option<Line<'a>> {
    let change = &told.change;
    let line = of_change(change, report.coverage.last_day)?;
    let is_open = change.is_worse && change.explanations.is_empty();
    let confirmed = confirmation(change.signal, report).filter(|_| is_open);
    Some(Line {
        crowd: told.crowd.map(|turnout| (turnout, change.model.as_deref())),
        why: confirmed.or(line.why),
        ..line
    })
}

/// It has no change of its own, so nothing is known of its latest days.
fn of_finding<'a>(finding: &Finding, story: &Story, report: &Report) -> Option<Line<'a>> {
    let (metric, split) = (story.metric?, report.split.as_ref()?);
    let headline = report.headline.as_ref().zip(report.coverage.last_day);
    let when = match headline.filter(|(change, _)| change.since == split.date) {
        Some((change, today)) => sentences::when(&change.into(), today),
        None => format!("on {}", day(report, split.date)),
    };
    let mut sentence = sentences::moved(story.signal, story.part, story.levels()?, &when);
    let model = report.one_model.as_ref().map(|one| &*one.model);
    sentence.rest += &sentences::whose(model.or(metric.basis.1.as_deref()), story.member);
    Some(Line {
        sentence,
        mark: story.standing(report).mark,
        also: String::new(),
        sureness: sureness(metric.like_for_like.or(metric.raw)?.q_value),
        evidence: finding.evidence,
        why: None,
        later_model: None,
        crowd: None,
    })
}

/// `None` if it did not change.
pub(super) fn of_story<'a>(story: &Story<'a>, report: &Report) -> Option<Line<'a>> {
    let line = match story.lead()? {
        Lead::Step(told) => of_told(told, report)?,
        Lead::Finding(finding) => of_finding(finding, story, report)?,
    };
    let (others, today) = (story.other_steps(), report.coverage.last_day?);
    let also = match others.len() {
        ..=MOST_OTHER_STEPS => String::from_iter(others.iter().enumerate().map(|(index, told)| {
            let words = sentences::in_short(&(&told.change).into(), today);
            format!("It {} {words}. ", if index == 0 { "also" } else { "then" })
        })),
        times => format!("It moved {times} other times."),
    };
    Some(Line { also, ..line })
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

pub(super) fn of<'a>(report: &'a Report, stories: &[Story]) -> FirstScreen<'a> {
    let changes = || report.changes.iter().map(|of| &of.change);
    let headline = report.headline.as_ref();
    let news = stories.iter().take_while(|story| story.is_news);
    let lines = news.take(MOST_LINES).count();
    let changed = stories.iter().filter(|story| story.lead().is_some());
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
    let recounts = report.recording_changes.iter();
    let recounts = recounts.filter(|recount| !recount.incomparable_signals.is_empty());
    let recount = |recount: &RecordingChange| {
        let own = recount
            .incomparable_signals
            .iter()
            .filter_map(|id| signals::find(id));
        (
            own.map(|signal| signal.label).collect(),
            day(report, recount.date),
        )
    };
    FirstScreen {
        recounts: recounts.map(recount).collect(),
        worse_areas,
        since: report.split.as_ref().map(|split| day(report, split.date)),
        start: (headline.zip(report.coverage.last_day))
            .map(|(change, today)| sentences::start(&change.into(), today)),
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
        more: changed.count() - lines,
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
                let mut own = stories.iter().filter(|story| story.signal.id == *id);
                let story = own.find(|story| story.lead().is_none())?;
                Some((story.label(), story.days?.could_have_shown?))
            })
            .collect(),
    }
}
