//! What the chart of a signal's story shows.

use chrono::NaiveDate;

use super::chart::axes::Unit;
use super::chart::daily::{Daily, Point, Step};
use super::chart::{Key, Palette};
use super::lists::distinct;
use super::numbers::{self, count, grouped, name};
use super::stories::{Lead, Story};
use crate::answers::daily::SignalDay;
use crate::answers::drift::Report;
use crate::answers::gist::Gist;
use crate::judge::explanation::Fact;
use crate::judge::result::{Change, VersionKind};
use crate::judge::stats::{median, quantile};
use crate::signals::{Definition, HEALTH, Scale};

/// The usual range holds the middle eight days in ten.
const USUAL: [f64; 2] = [0.1, 0.9];
const FEWEST_USUAL_DAYS: usize = 4;
/// A day is thin with under this share of the median day's sample.
const THIN: f64 = 0.2;

pub(super) fn thin_below(days: &[SignalDay]) -> f64 {
    THIN * median(&Vec::from_iter(days.iter().map(|of| of.sample))).unwrap_or(0.0)
}

pub(super) fn axis_unit(signal: &Definition) -> Unit {
    if signal.scale == Scale::Share {
        Unit::Share
    } else {
        Unit::Plain
    }
}

/// The two sides of a step, each at its level.
pub(super) fn sides(
    since: NaiveDate,
    [first, last]: [NaiveDate; 2],
    [before, after]: [f64; 2],
) -> Vec<([NaiveDate; 2], f64)> {
    let eve = since.pred_opt().unwrap_or(since);
    vec![([first, eve], before), ([since, last], after)]
}

/// The levels that its sentence gives, each over the days that it is of.
pub(super) fn levels(change: &Change) -> Vec<([NaiveDate; 2], f64)> {
    let gist = Gist::from(change);
    let mut levels = sides(change.since, change.compared, gist.levels());
    if gist.is_present() {
        levels[1].0 = [change.latest_days.first_day, change.latest_days.last_day];
    }
    levels
}

/// Of the days before the first step.
pub(super) fn usual(daily: &Daily) -> Option<[f64; 2]> {
    let first_step = daily.steps.iter().map(|step| step.since).min();
    let is_usual = |of: &&Point| !of.is_thin && first_step.is_none_or(|since| of.day < since);
    let mut values = Vec::from_iter(daily.points.iter().filter(is_usual).map(|of| of.value));
    values.sort_by(f64::total_cmp);
    let [low, high] = USUAL.map(|share| quantile(&values, share));
    Some([low?, high?]).filter(|_| values.len() >= FEWEST_USUAL_DAYS)
}

/// The versions that a change's sentences name, with the day on which each came.
fn named_versions(change: &Change) -> Vec<(NaiveDate, String)> {
    let explaining = change.explanations.iter().filter_map(|of| {
        let kind = match of.kind {
            Fact::Model | Fact::Provider => "",
            Fact::CliVersion => "CLI ",
            Fact::Effort => "effort ",
            _ => return None,
        };
        Some((of.date?, format!("{kind}{}", of.to.as_ref()?)))
    });
    let later = (change.coincides_with.iter()).filter(|of| of.is_model_after(change.since));
    explaining
        .chain(later.map(|of| (of.date, of.to.clone())))
        .collect()
}

fn of_habits<'a>(report: &'a Report, plain: Daily<'a>) -> Daily<'a> {
    let point = |day, value| Point {
        day,
        value,
        is_thin: false,
        key: Key::new("c0", "●", "a day"),
        cells: vec![grouped(value, 1)],
    };
    let breaks = report.breaks.iter().map(|at| Step {
        since: at.date,
        interval: [at.earliest, at.latest],
        until: None,
        kind: if at.is_worse { "worse" } else { "better" },
    });
    let sides = report.breaks.iter().flat_map(|at| [&at.before, &at.after]);
    let has_steps = !plain.steps.is_empty();
    Daily {
        unit: "in days’ spreads (σ) from your average; lower is worse".into(),
        points: Vec::from_iter(report.health.iter().map(|of| point(of.day, of.score))),
        columns: vec!["σ".into()],
        levels: sides
            .filter(|_| !has_steps)
            .map(|side| ([side.first_day, side.last_day], side.mean_score))
            .collect(),
        levels_label: "the mean on each side".into(),
        steps: if has_steps {
            plain.steps
        } else {
            breaks.collect()
        },
        ..plain
    }
}

fn of_signal<'a>(story: &Story, report: &Report, palette: &Palette, plain: Daily<'a>) -> Daily<'a> {
    let (signal, days) = (story.signal, story.days.map_or(&[][..], |all| &all.days));
    let (thin_below, level) = (thin_below(days), |value| {
        numbers::level(value, signal.scale)
    });
    let point = |of: &SignalDay| Point {
        day: of.day,
        value: of.value,
        is_thin: of.sample < thin_below,
        key: palette.key(&of.model, "●"),
        cells: vec![
            level(of.value),
            count(of.sample),
            name(&of.model),
            name(&of.cli_version),
        ],
    };
    let levels = match (story.lead(), &report.split, story.levels()) {
        (Some(Lead::Step(told)), ..) => levels(&told.change),
        (_, Some(split), Some(both)) => sides(split.date, [split.first_day, split.last_day], both),
        _ => Vec::new(),
    };
    let sample = format!("Sample ({})", signal.sample);
    Daily {
        unit: numbers::unit(signal, story.part),
        axis_unit: axis_unit(signal),
        points: days.iter().map(point).collect(),
        columns: ["Value", &sample, "Model", "CLI"].map(String::from).into(),
        levels,
        levels_label: story.levels().map_or(String::new(), |[before, after]| {
            format!("{} and {}, for the same work", level(before), level(after))
        }),
        ..plain
    }
}

pub(super) fn daily<'a>(story: &Story, report: &'a Report, palette: &Palette) -> Option<Daily<'a>> {
    let span = [report.coverage.first_day?, report.coverage.last_day?];
    let mut steps = Vec::from_iter(story.steps.iter().map(|told| Step::from(&told.change)));
    if let Some((Lead::Finding(found), split)) = story.lead().zip(report.split.as_ref()) {
        let (since, until) = story.changed_days(report)?;
        let at_split = Step {
            since,
            interval: [split.earliest, split.latest],
            until,
            kind: if found.is_worse { "worse" } else { "better" },
        };
        steps.insert(0, at_split);
    }
    let notes = distinct(story.steps.iter().flat_map(|of| named_versions(&of.change)));
    let updates = report.version_changes.iter();
    let updates = updates.filter(|of| of.kind == VersionKind::CliVersion);
    let plain = Daily {
        title: story.label(),
        span,
        steps,
        notes,
        ticks: ("a new CLI version", updates.map(|of| of.date).collect()),
        gaps: &report.coverage.gaps,
        ..Daily::default()
    };
    let daily = if story.signal.id == HEALTH.id {
        of_habits(report, plain)
    } else {
        of_signal(story, report, palette, plain)
    };
    Some(Daily {
        usual: usual(&daily),
        ..daily
    })
}
