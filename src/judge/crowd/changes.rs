//! The changes that many people have in common, with who had them and on what.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use chrono::NaiveDate;
use serde::Serialize;

use super::contribution::{self, Contribution, Labels};
use super::panel::{self, Calendar, Panel, Shift, Topic, least_log_ratio};
use super::search::{self, Cut};
use crate::base::columns::Name;
use crate::judge::cause::{DOUBTED_SHARE, LEFT_UNEXPLAINED};
use crate::judge::result::State;
use crate::judge::stats::median;
use crate::judge::stats::people::FEWEST_PEOPLE;
use crate::judge::track::FURTHER_SHARE;
use crate::judge::work::UNKNOWN;
use crate::signals::{Area, Definition, Scale};

/// A change, a model or a version is named only if so many people had it, so that no one file puts it on the page.
const FEWEST_TO_NAME: usize = 3;
const MOST_NAMED: usize = 8;
/// A change in one model's work is past once these people have not used that model for so long.
const LEFT_AFTER_DAYS: usize = 14;

#[derive(Clone, Debug, Serialize)]
pub struct SharedChange {
    pub signal: &'static str,
    pub area: Area,
    pub part: Option<&'static str>,
    /// Set if it shows only when this model's work is taken alone.
    pub model: Option<String>,
    pub state: State,
    pub since: NaiveDate,
    pub until: Option<NaiveDate>,
    pub recovered_on: Option<NaiveDate>,
    pub earliest: NaiveDate,
    pub latest: NaiveDate,
    pub compared: [NaiveDate; 2],
    /// The median person's level before, and that moved by the median person's ratio.
    pub before: f64,
    pub after: f64,
    pub is_worse: bool,
    pub is_regression: bool,
    pub p_value: f64,
    #[serde(flatten)]
    pub turnout: Turnout,
    pub models: Vec<Affected>,
    pub cli_versions: Vec<Affected>,
    pub days: Vec<CrowdDay>,
    #[serde(skip)]
    pub each: Vec<OwnLevels>,
    #[serde(skip)]
    is_sure: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct CrowdDay {
    pub day: NaiveDate,
    pub value: f64,
    pub people: usize,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Turnout {
    /// Those who had data on both sides.
    pub people: usize,
    pub people_moved: usize,
}

impl Turnout {
    pub fn of(shifts: &[Shift], signal: &Definition, sign: f64) -> Self {
        Self {
            people: shifts.len(),
            people_moved: shifts
                .iter()
                .filter(|of| of.has_moved(signal, sign))
                .count(),
        }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Affected {
    pub name: String,
    #[serde(flatten)]
    pub turnout: Turnout,
    /// The median person's, where −0.25 is a quarter less.
    pub change: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct OwnLevels {
    pub member: String,
    pub before: f64,
    pub after: f64,
    pub has_moved: bool,
}

/// Each series that a crowd is judged in, with its share of the error budget.
pub fn topics<'a>() -> impl Iterator<Item = (Topic<'a>, f64)> {
    contribution::signals().flat_map(|signal| {
        let mut parts = Vec::from_iter(signal.fractions.iter().map(|of| signal.part_of(of)));
        parts.dedup();
        parts.into_iter().enumerate().map(move |(index, part)| {
            let share = if index > 0 && signal.has_separate_parts {
                FURTHER_SHARE
            } else {
                1.0
            };
            (
                Topic {
                    signal,
                    part,
                    model: None,
                },
                signal.budget * share,
            )
        })
    })
}

/// Those for the worse come first, and the latest of those.
pub fn find(people: &[&Contribution], calendar: Calendar) -> Vec<SharedChange> {
    let models = common(people, FEWEST_PEOPLE, |row| Some(&row.labels.model));
    let mut all: Vec<SharedChange> = Vec::new();
    for (topic, budget) in topics() {
        let mut found = of_panel(&Panel::new(topic, people, calendar), budget);
        // The other models would dilute a change in one.
        for &model in models
            .iter()
            .filter(|_| models.len() > 1 && !topic.signal.is_of_account)
        {
            let panel = Panel::new(
                Topic {
                    model: Some(model),
                    ..topic
                },
                people,
                calendar,
            );
            for own in of_panel(
                &panel,
                budget * FURTHER_SHARE.min(1.0 / models.len() as f64),
            ) {
                let ends = |of: &SharedChange| {
                    own.is_worse != of.is_worse
                        && of
                            .recovered_on
                            .is_some_and(|day| (own.earliest..=own.latest).contains(&day))
                };
                if !found
                    .iter()
                    .any(|of| (of.is_worse == own.is_worse && of.is_near(&own)) || ends(of))
                {
                    found.push(own);
                }
            }
        }
        all.extend(found);
    }
    for index in 0..all.len() {
        let own = &all[index];
        let bears_out = |other: &SharedChange| {
            other.signal != own.signal && other.is_regression && other.is_near(own)
        };
        all[index].is_sure = own.is_sure || all.iter().any(bears_out);
    }
    all.iter_mut()
        .for_each(|change| change.is_regression &= change.is_sure);
    all.sort_by_key(|of| {
        (
            !of.is_regression,
            !of.is_worse,
            of.state != State::Standing,
            std::cmp::Reverse(of.since),
        )
    });
    all
}

impl SharedChange {
    fn is_near(&self, other: &Self) -> bool {
        self.earliest <= other.latest && other.earliest <= self.latest
    }
}

/// The public names that at least `fewest` people have, the commonest first.
fn common<'a>(
    people: &[&'a Contribution],
    fewest: usize,
    name: impl Fn(&'a contribution::Row) -> Option<&'a Name>,
) -> Vec<&'a str> {
    let mut users = BTreeMap::<&str, usize>::new();
    for person in people {
        for name in BTreeSet::from_iter(person.rows.iter().filter_map(&name)) {
            *users.entry(name).or_default() += 1;
        }
    }
    // One person's `custom model 1` is not another's.
    users
        .retain(|name, users| *users >= fewest && *name != UNKNOWN && !name.starts_with("custom "));
    let mut names = Vec::from_iter(users);
    names.sort_by_key(|of| std::cmp::Reverse(of.1));
    names.into_iter().take(MOST_NAMED).map(|of| of.0).collect()
}

fn median_log_ratio(shifts: &[Shift]) -> Option<f64> {
    median(&Vec::from_iter(shifts.iter().map(|of| of.log_ratio)))
}

/// The median person's level before, and that moved by the median person's ratio.
pub fn typical_levels(shifts: &[Shift], signal: &Definition) -> Option<[f64; 2]> {
    let of = |level: fn(&Shift) -> f64| median(&Vec::from_iter(shifts.iter().map(level)));
    let before = of(|own| own.before)?;
    let after = if before > 0.0 {
        before * median_log_ratio(shifts)?.exp()
    } else {
        of(|own| own.after)?
    };
    Some([
        before,
        if signal.scale == Scale::Share {
            after.min(1.0)
        } else {
            after
        },
    ])
}

fn of_panel(panel: &Panel, budget: f64) -> Vec<SharedChange> {
    let (calendar, signal) = (panel.calendar, panel.topic.signal);
    let cuts = search::cuts(panel, 0..calendar.days, budget);
    let mut all: Vec<(f64, SharedChange)> = Vec::new();
    for (index, cut) in cuts.iter().enumerate() {
        let start = cuts[..index]
            .last()
            .map_or(0, |earlier| earlier.day)
            .max(cut.days.start);
        let days = start
            ..cuts
                .get(index + 1)
                .map_or(usize::MAX, |later| later.day)
                .min(cut.days.end);
        let shifts = panel.shifts(&days, cut.day);
        let size = median_log_ratio(&shifts).filter(|size| {
            shifts.len() >= FEWEST_PEOPLE && size * cut.sign >= least_log_ratio(signal)
        });
        let moved = Turnout::of(&shifts, signal, cut.sign).people_moved;
        let Some(size) = size.filter(|_| moved >= FEWEST_TO_NAME) else {
            continue;
        };
        if let Some((earlier_size, earlier)) = all.last_mut()
            && earlier.is_worse
            && earlier.state != State::Recovered
            && (*earlier_size + size) / *earlier_size < LEFT_UNEXPLAINED
        {
            let recovered_on = calendar.date(cut.day);
            (earlier.state, earlier.recovered_on, earlier.until) = (
                State::Recovered,
                Some(recovered_on),
                recovered_on.pred_opt(),
            );
            continue;
        }
        all.extend(describe(panel, cut, days, &shifts, budget).map(|change| (size, change)));
    }
    all.into_iter().map(|of| of.1).collect()
}

fn describe(
    panel: &Panel,
    cut: &Cut,
    days: Range<usize>,
    shifts: &[Shift],
    budget: f64,
) -> Option<SharedChange> {
    let (
        calendar,
        Topic {
            signal,
            part,
            model,
        },
    ) = (panel.calendar, panel.topic);
    let ([before, after], is_worse) = (typical_levels(shifts, signal)?, signal.is_worse(cut.sign));
    let people = Vec::from_iter(shifts.iter().map(|of| of.person));
    let later = calendar.date(cut.day)..calendar.date(days.end);
    let affected = |name: &str, is_kept: &(dyn Fn(usize, &Labels) -> bool + Sync)| {
        let own = Panel::keeping(panel.topic, &people, calendar, is_kept)
            .shifts_keeping(&days, cut.day, is_kept);
        (own.len() >= FEWEST_TO_NAME).then_some(Affected {
            name: name.to_owned(),
            turnout: Turnout::of(&own, signal, cut.sign),
            change: median_log_ratio(&own)?.exp_m1(),
        })
    };
    // The work that was done on it since, against all that came before.
    let breakdown = |label: fn(&Labels) -> &Name| {
        let names = common(&people, FEWEST_TO_NAME, |row| {
            later.contains(&row.day).then(|| label(&row.labels))
        });
        let each = names
            .into_iter()
            .filter_map(|name| affected(name, &|day, of| day < cut.day || **label(of) == *name));
        each.collect()
    };
    let own_levels = |of: &Shift| OwnLevels {
        member: of.person.person.clone(),
        before: of.before,
        after: of.after,
        has_moved: of.has_moved(signal, cut.sign),
    };
    let values = day_values(panel, &people, days.start..cut.day, before);
    let last_seen = values.last()?.day;
    let is_left_behind =
        model.is_some() && calendar.days - calendar.day(last_seen) > LEFT_AFTER_DAYS;
    Some(SharedChange {
        signal: signal.id,
        area: signal.area,
        part: Some(part).filter(|part| !part.is_empty()),
        model: model.map(Into::into),
        state: if is_left_behind {
            State::LeftBehind
        } else {
            State::Standing
        },
        since: later.start,
        until: is_left_behind.then_some(last_seen),
        recovered_on: None,
        earliest: calendar.date(*cut.interval.start()),
        latest: calendar.date(*cut.interval.end()),
        compared: [calendar.date(days.start), calendar.date(days.end - 1)],
        before,
        after,
        is_worse,
        is_regression: is_worse
            && signal.area.judged_as() == Area::Behaviour
            && median_log_ratio(shifts)?.abs() >= signal.matters_from.ln(),
        is_sure: cut.p_value <= DOUBTED_SHARE * budget,
        p_value: cut.p_value,
        turnout: Turnout::of(shifts, signal, cut.sign),
        models: breakdown(|of| &of.model),
        cli_versions: breakdown(|of| &of.cli_version),
        days: values,
        each: shifts.iter().map(own_levels).collect(),
    })
}

/// The median of people's days, each against their own `usual` days, on the scale of `level`.
fn day_values(
    panel: &Panel,
    people: &[&Contribution],
    usual: Range<usize>,
    level: f64,
) -> Vec<CrowdDay> {
    let (calendar, mut days) = (panel.calendar, BTreeMap::<usize, Vec<f64>>::new());
    for person in people {
        let counts = panel.topic.counts(person, calendar, &|_, _| true);
        let shown = panel::within(&counts, usual.start..calendar.days);
        for (day, [events, expected, exposure]) in
            panel::against(panel::within(&counts, usual.clone()), shown)
        {
            let value = if level > 0.0 {
                level * events / expected
            } else {
                panel.topic.signal.scaled(events / exposure)
            };
            days.entry(day)
                .or_default()
                .extend(value.is_finite().then_some(value));
        }
    }
    // A day of one person would show that person.
    let value = |(day, values): (usize, Vec<f64>)| {
        Some(CrowdDay {
            day: calendar.date(day),
            people: values.len(),
            value: median(&values).filter(|_| values.len() > 1)?,
        })
    };
    days.into_iter().filter_map(value).collect()
}
