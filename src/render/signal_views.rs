//! Each signal as a page shows it: its row in the overview and in the table, and its own section.

use serde::Serialize;
use serde_json::{Value, json};

use super::chart::Palette;
use super::first_screen::{self, Line};
use super::numbers;
use super::series::{self, Calendar};
use super::stories::{Lead, Standing, Story};
use super::{sentences, story_charts};
use crate::answers::drift::Report;
use crate::answers::findings::Finding;
use crate::answers::leads::WithLeads;
use crate::judge::result::Estimate;
use crate::signals::{HEALTH, Worse};

#[derive(Serialize)]
pub(super) struct SignalView<'a> {
    id: &'static str,
    anchor: String,
    label: String,
    unit: String,
    is_context: bool,
    /// It is the scored signals as one figure.
    is_combined: bool,
    standing: Standing,
    /// Only where it changed.
    line: Option<Line<'a>>,
    lead: Option<&'a WithLeads>,
    /// The two levels of all its changed days, where its sentence gives others, of the latest days.
    overall: Option<[String; 2]>,
    other_steps: Vec<Value>,
    finding: Option<&'a Finding>,
    /// Before, after, and the change from one to the other.
    figures: [String; 3],
    /// The one model that those are of, where they are not a sentence's.
    model: Option<&'a str>,
    like_for_like: Option<Estimate>,
    calendar: Option<Calendar>,
    versions: Option<[String; 2]>,
    /// The chart, the sparkline and the usual range.
    drawn: Option<Value>,
}

/// Whether the report's metric is of just this story's work, and not of several parts.
fn is_as_metric(story: &Story, report: &Report) -> bool {
    let member = report.split.as_ref().and_then(|of| of.member.as_deref());
    story.member == member
        && story
            .metric
            .is_some_and(|metric| metric.basis.0 == story.part)
}

/// The levels on each side of the report's split.
fn at_split(story: &Story, report: &Report) -> Option<[Option<f64>; 2]> {
    let (metric, split, days) = (story.metric?, report.split.as_ref()?, &story.days?.days);
    if is_as_metric(story, report) {
        return Some([metric.before, metric.after]);
    }
    let model = metric.basis.1.as_ref();
    Some([false, true].map(|is_after| {
        let own = days.iter().filter(|of| {
            split.side_of_day(of.day) == Some(is_after) && model.is_none_or(|own| *own == of.model)
        });
        let (sum, sample) = own.fold((0.0, 0.0), |(sum, sample), of| {
            (sum + of.value * of.sample, sample + of.sample)
        });
        (sample > 0.0).then(|| sum / sample)
    }))
}

fn figures(story: &Story, report: &Report) -> [String; 3] {
    let levels = story.levels().map(|both| both.map(Some));
    let both = levels
        .or_else(|| at_split(story, report))
        .unwrap_or_default();
    let change = match both {
        [Some(0.0), Some(after)] if after > 0.0 => "up from none".into(),
        [Some(before), Some(after)] if before > 0.0 => numbers::change(after / before - 1.0),
        _ => String::new(),
    };
    let level = |value| numbers::level(value, story.signal.scale);
    let [before, after] = both.map(|value| value.map_or("n/a".into(), level));
    [before, after, change]
}

fn drawn(story: &Story, report: &Report, palette: &Palette) -> Option<Value> {
    let daily = story_charts::daily(story, report, palette)?;
    let usual = daily.usual.map(|range| {
        range.map(|value| match story.signal.id == HEALTH.id {
            true => numbers::grouped(value, 1) + "σ",
            false => numbers::level(value, story.signal.scale),
        })
    });
    Some(json!({"chart": daily.chart(), "sparkline": daily.sparkline(), "usual": usual}))
}

/// With a `palette` it has charts, and without one its days as text.
pub(super) fn of<'a>(
    (number, story): (usize, &Story<'a>),
    report: &'a Report,
    palette: Option<&Palette>,
) -> SignalView<'a> {
    let (signal, today) = (story.signal, report.coverage.last_day.unwrap_or_default());
    let lead = match story.lead() {
        Some(Lead::Step(told)) => Some(told),
        _ => None,
    };
    let figures = figures(story, report);
    let overall = lead.map(|told| [told.change.before, told.change.after]);
    let other_step = |told: &'a WithLeads| {
        let words = sentences::in_short(&(&told.change).into(), today);
        json!({"words": words, "line": first_screen::of_told(told, report), "told": told})
    };
    let metric = story.metric.filter(|_| lead.is_none());
    let text_days = story.days.filter(|_| palette.is_none());
    SignalView {
        id: signal.id,
        anchor: format!("{}-signal-{number}", report.agent),
        label: story.label(),
        unit: numbers::unit(signal, story.part.filter(|_| !signal.has_separate_parts)),
        is_context: signal.worse == Worse::Neither,
        is_combined: signal.id == HEALTH.id,
        standing: story.standing(report),
        line: first_screen::of_story(story, report),
        lead,
        overall: overall
            .map(|both| both.map(|value| numbers::level(value, signal.scale)))
            .filter(|both| *both != figures[..2]),
        other_steps: story.other_steps().into_iter().map(other_step).collect(),
        finding: story.finding,
        figures,
        model: metric.and_then(|metric| metric.basis.1.as_deref()),
        like_for_like: metric
            .filter(|_| is_as_metric(story, report))
            .and_then(|metric| metric.like_for_like),
        calendar: (text_days.zip(story.changed_days(report)))
            .and_then(|(days, (since, until))| series::calendar(days, since, until)),
        versions: (story.days.zip(lead)).map(|(days, told)| series::versions(days, &told.change)),
        drawn: palette.and_then(|palette| drawn(story, report, palette)),
    }
}
