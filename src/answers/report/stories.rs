//! Each signal's story: all its steps, its days, and its state. The first screen, the overview, the
//! charts and the table all read it from here, in this order, so that they cannot disagree.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate};
use serde::Serialize;

use super::DriftReport;
use super::daily::SignalDay;
use super::leads::WithLeads;
use super::weeks::monday;
use crate::base::ranking::heaviest;
use crate::judge::change::{Change, Estimate, Mark};
use crate::judge::series::cells::UNKNOWN;
use crate::signals::{Definition, HEALTH, Worse};

/// A longer calendar keeps the weeks that are nearest to its step, or to its end.
const MOST_WEEKS: usize = 16;

/// It is of one part of a signal where that has several, and in a team of one person's work.
#[derive(Serialize)]
pub struct Story<'a> {
    pub signal: &'static Definition,
    pub part: Option<&'static str>,
    member: Option<&'a str>,
    /// The one that speaks for the rest comes first.
    pub steps: Vec<&'a WithLeads>,
    /// It may have a line on the first screen.
    pub is_news: bool,
    /// Only for the health score: all its steps, where none is a change of its own.
    echoes: Option<&'a [Change]>,
    mark: Mark,
    pub could_have_shown: Option<f64>,
    days: &'a [SignalDay],
    median_sample: f64,
    /// Only where it has no step.
    at_split: Option<AtSplit<'a>>,
    /// The rest only where it has.
    calendar: Vec<(NaiveDate, [Option<&'a SignalDay>; 7])>,
    weeks_left_out: usize,
    /// Before the leading step, and during it.
    versions: Vec<InUse<'a>>,
}

#[derive(Serialize)]
struct AtSplit<'a> {
    before: Option<f64>,
    after: Option<f64>,
    /// The one that those are of.
    model: Option<&'a str>,
    like_for_like: Option<Estimate>,
    differs: bool,
}

#[derive(Serialize)]
struct InUse<'a> {
    /// The main one first.
    models: Vec<&'a str>,
    /// Each day's.
    cli_versions: Vec<&'a str>,
}

type StoryKey<'a> = (&'static Definition, Option<&'static str>, Option<&'a str>);

/// The gravest first, and those that did not change last.
pub fn all(report: &DriftReport) -> Vec<Story<'_>> {
    let headline = report.review.conclusion.headline.as_ref();
    let mut steps = Vec::from_iter(&report.changes);
    steps.sort_by_key(|WithLeads { change, .. }| {
        let is_headline =
            headline.is_some_and(|own| (own.signal, own.since) == (change.signal, change.since));
        match is_news(change) {
            true if (is_headline || change.is_regression) && change.until.is_none() => {
                (0, !is_headline, false)
            }
            // A step that gives today's level speaks for those that it overtook.
            true => (
                1,
                !change.is_standing_for_worse(),
                change.is_overtaken || (change.is_of_style() && change.until.is_some()),
            ),
            false => (2, false, false),
        }
    });
    let mut steady = Vec::from_iter(&report.signal_days);
    steady.sort_by_key(|own| {
        let is_context = own.signal.worse == Worse::Neither;
        (is_context, own.could_have_shown.is_none(), own.signal.area)
    });
    let changed = steps.iter().map(|step| &step.change);
    let subjects = changed
        .map(|change| (change.definition(), change.part, change.member.as_deref()))
        .chain(
            steady
                .iter()
                .map(|own| (own.signal, own.part, own.member.as_deref())),
        )
        .chain((report.review.health.days.len() > 1).then_some((&HEALTH, None, None)));
    let mut stories = Vec::<Story>::new();
    for subject in subjects {
        let is_told = |story: &Story| {
            (story.signal.id, story.part, story.member) == (subject.0.id, subject.1, subject.2)
        };
        if !stories.iter().any(is_told) {
            stories.push(story(report, subject, &steps));
        }
    }
    stories.sort_by_key(|story| (story.steps.is_empty(), !story.differs_at_split()));
    stories
}

impl Story<'_> {
    fn differs_at_split(&self) -> bool {
        self.at_split.as_ref().is_some_and(|at| at.differs)
    }
}

fn is_news(change: &Change) -> bool {
    change.same_evidence_as.is_none() && (change.is_of_concern() || change.is_better())
}

fn story<'a>(
    report: &'a DriftReport,
    (signal, part, member): StoryKey<'a>,
    steps: &[&'a WithLeads],
) -> Story<'a> {
    let is_own = |id, own_part, own_member: &Option<String>| {
        (id, own_part, own_member.as_deref()) == (signal.id, part, member)
    };
    let mut steps = steps.to_vec();
    steps.retain(|step| is_own(step.change.signal, step.change.part, &step.change.member));
    let lead = steps.first().map(|step| &step.change);
    let daily = report.signal_days.iter().find(|all| {
        is_own(all.signal.id, all.part, &all.member)
            && all
                .only_of
                .is_none_or(|day| lead.is_some_and(|lead| lead.since == day))
    });
    let days = daily.map_or(&[][..], |all| &all.days);
    let at_split = at_split(report, (signal, part, member), days).filter(|_| lead.is_none());
    let is_steady = at_split.as_ref().is_none_or(|at| !at.differs);
    let could_have_shown = daily
        .filter(|_| is_steady)
        .and_then(|all| all.could_have_shown);
    let is_seen = days.iter().any(|day| day.value != 0.0);
    let mut calendar = lead.map_or(Vec::new(), |lead| calendar(days, lead));
    let weeks_left_out = calendar.drain(calendar.len().min(MOST_WEEKS)..).count();
    calendar.sort_by_key(|(monday, _)| *monday);
    Story {
        signal,
        part,
        member,
        is_news: steps.iter().any(|step| is_news(&step.change)),
        echoes: (signal.id == HEALTH.id).then_some(&report.health_steps),
        mark: match (lead, could_have_shown) {
            (Some(lead), _) => lead.mark(),
            (None, Some(_)) if is_seen => Mark::Green,
            _ => Mark::Untested,
        },
        could_have_shown,
        days,
        median_sample: daily.map_or(0.0, |all| all.median_sample),
        at_split,
        calendar,
        weeks_left_out,
        versions: lead
            .iter()
            .flat_map(|lead| [false, true].map(|is_after| in_use(days, lead, is_after)))
            .collect(),
        steps,
    }
}

/// The report's metric, unless that is of other work or of several parts.
fn at_split<'a>(
    report: &'a DriftReport,
    (signal, part, member): StoryKey,
    days: &[SignalDay],
) -> Option<AtSplit<'a>> {
    let metric = report
        .review
        .metrics
        .iter()
        .find(|metric| metric.id == signal.id)?;
    let (split, model) = (report.review.split.as_ref()?, metric.model.as_deref());
    let is_as_metric = (member, part) == (split.member.as_deref(), metric.part);
    let level = |is_after| {
        let own = days.iter().filter(|day| {
            split.side_of_day(day.day) == Some(is_after) && model.is_none_or(|own| own == day.model)
        });
        let sample: f64 = own.clone().map(|day| day.sample).sum();
        (sample > 0.0).then(|| own.map(|day| day.value * day.sample).sum::<f64>() / sample)
    };
    Some(AtSplit {
        before: if is_as_metric {
            metric.before
        } else {
            level(false)
        },
        after: if is_as_metric {
            metric.after
        } else {
            level(true)
        },
        model,
        like_for_like: metric.like_for_like.filter(|_| is_as_metric),
        differs: metric.differs_at_split,
    })
}

/// Each Monday with its days, the nearest to the change first.
fn calendar<'a>(
    days: &'a [SignalDay],
    change: &Change,
) -> Vec<(NaiveDate, [Option<&'a SignalDay>; 7])> {
    let mut weeks = BTreeMap::<_, [_; 7]>::new();
    for own in days {
        let weekday = own.day.weekday().num_days_from_monday() as usize;
        weeks.entry(monday(own.day)).or_default()[weekday] = Some(own);
    }
    let end = change
        .until
        .or(days.last().map(|last| last.day))
        .unwrap_or(change.since);
    let mut weeks = Vec::from_iter(weeks);
    weeks.sort_by_key(|(monday, _)| (*monday - change.since).abs().min((*monday - end).abs()));
    weeks
}

fn in_use<'a>(days: &'a [SignalDay], change: &Change, is_after: bool) -> InUse<'a> {
    let own = days
        .iter()
        .filter(|day| change.side_of_day(day.day) == Some(is_after));
    let models = heaviest(own.clone().map(|day| (&*day.model, day.sample)));
    let versions = own.map(|day| &*day.cli_version);
    InUse {
        models: models.into_iter().map(|(model, _)| model).collect(),
        cli_versions: versions.filter(|version| *version != UNKNOWN).collect(),
    }
}
