//! Changes of manner under one model's name. Only the test of a date is their own, since it is of
//! many habits at once. The habits that moved most then stand for a change, as one series.

use std::ops::Range;

use serde::Serialize;

use super::course;
use super::describe::describe;
use super::detection::Detection;
use super::scan::in_whole_or_half;
use super::step::Step;
use super::watch::{LONGEST_RUN, MEMORY_DAYS};
use crate::judge::cause::Causes;
use crate::judge::change::{Change, Class, MovedHabit, State};
use crate::judge::series::arrivals::Arrivals;
use crate::judge::series::cells::Cell;
use crate::judge::series::habits::{self, ModelHabits};
use crate::judge::series::noise_table::NoiseTable;
use crate::judge::series::track::Track;
use crate::judge::stats::FEWEST_DAYS;
use crate::judge::stats::effect::SIGNIFICANT;
use crate::judge::stats::manner::{HabitDay, HabitNoise, MannerSeries, MannerShift};
use crate::judge::stats::search::segment;
use crate::signals::STYLE;

/// New days resemble others if their squared distance from those is clearly under this share of the change's.
const NEAR: f64 = 1.0 / 3.0;

/// What the absence of a change of manner is worth.
#[derive(Clone, Debug, Serialize)]
pub struct StyleReach {
    /// The latest one with enough days.
    pub model: String,
    /// The chance that a switch to another model, under that name, would show after three active days.
    pub switch_would_show: f64,
}

pub struct Styles<'c, 'a> {
    causes: &'c Causes<'a>,
    noise: Vec<HabitNoise>,
    models: Vec<ModelHabits<'a>>,
}

struct Found<'a> {
    step: Step,
    habits: Vec<MovedHabit>,
    track: Track<'a>,
    is_scanned: bool,
    raised_on: Option<usize>,
}

/// A step, with the days as far as its neighbours.
pub struct Stretch {
    days: Range<usize>,
    pub shift: MannerShift,
}

impl Stretch {
    pub fn sides(&self) -> [Range<usize>; 2] {
        [
            self.days.start..self.shift.start,
            self.shift.start..self.days.end,
        ]
    }
}

/// One set of days against another.
fn between([one, other]: [&[HabitDay]; 2], noise: &[HabitNoise]) -> Option<MannerShift> {
    (one.len().min(other.len()) >= FEWEST_DAYS).then_some(())?;
    MannerSeries::new(one.iter().chain(other), noise).best_step(one.len()..one.len() + 1)
}

/// Looks back over one model's days. A `given` day is tested in place of searching.
pub fn stretches(own: &ModelHabits, noise: &[HabitNoise], given: Option<usize>) -> Vec<Stretch> {
    let is_sure = |shift: &MannerShift| shift.p_value <= STYLE.budget;
    let best = |days: Range<usize>| {
        let days = own.within(days);
        let search = |places: Range<usize>, penalty: f64| {
            let series = MannerSeries::new(days[places].iter(), noise);
            let mut shift = series.best_step(series.inner_places())?;
            shift.p_value *= penalty;
            is_sure(&shift).then_some(shift)
        };
        let shift = in_whole_or_half(0..days.len(), search, |shift| shift.p_value);
        Vec::from_iter(shift.map(|shift| (shift.start, shift)))
    };
    let across = |sides: [Range<usize>; 2]| between(sides.map(|days| own.within(days)), noise);
    let cuts = match given {
        Some(day) => Vec::from_iter(across([0..day, day..usize::MAX]).filter(is_sure)),
        None => segment(0..usize::MAX, &best),
    };
    let starts = cuts.iter().map(|cut| cut.start);
    let bounds = Vec::from_iter([0].into_iter().chain(starts).chain([usize::MAX]));
    // Each cut has to hold between its neighbours too.
    let held = cuts
        .into_iter()
        .zip(bounds.windows(3))
        .filter_map(|(cut, near)| {
            let own = across([near[0]..near[1], near[1]..near[2]])
                .filter(|own| own.p_value <= SIGNIFICANT)?;
            let shift = MannerShift {
                support: own.support,
                ..cut
            };
            Some(Stretch {
                days: near[0]..near[2],
                shift,
            })
        });
    held.collect()
}

impl<'c, 'a> Styles<'c, 'a> {
    pub fn new(causes: &'c Causes<'a>, table: &NoiseTable) -> Self {
        Self {
            causes,
            noise: table.habits(),
            models: ModelHabits::all(causes.samples),
        }
    }

    fn series(&self, days: &[HabitDay]) -> MannerSeries {
        MannerSeries::new(days.iter(), &self.noise)
    }

    pub fn reach(&self) -> Option<StyleReach> {
        let searched = self
            .models
            .iter()
            .filter(|own| own.days.len() >= 2 * FEWEST_DAYS);
        let latest =
            searched.max_by_key(|own| (own.days.last().map(|last| last.day), own.days.len()))?;
        Some(StyleReach {
            model: latest.model.into(),
            switch_would_show: self.series(&latest.days).power(STYLE.budget)?,
        })
    }

    /// A `given` day is tested in place of searching and watching.
    pub fn changes(&self, arrivals: &Arrivals, given: Option<usize>) -> Vec<Change> {
        let mut changes = Vec::new();
        for own in &self.models {
            let scanned = stretches(own, &self.noise, given).into_iter();
            let mut all =
                Vec::from_iter(scanned.filter_map(|stretch| {
                    self.found(own, &stretch, self.causes.samples.days.len())
                }));
            for watched in given.map_or_else(|| self.watch(own), |_| Vec::new()) {
                match all
                    .iter_mut()
                    .find(|found| found.step.is_near(&watched.step))
                {
                    Some(same) => same.raised_on = same.raised_on.or(watched.raised_on),
                    None => all.push(watched),
                }
            }
            all.sort_by_key(|found| found.step.after.start);
            let mut all = all.iter().peekable();
            while let Some(found) = all.next() {
                // A return to the old manner is the end of a change, and no new one.
                let old = own.within(found.step.before.clone());
                // Its first days decide, so that later ones cannot bring the change back.
                let back = all.next_if(|next| {
                    let since = own.within(next.step.after.start..usize::MAX);
                    let sets = [
                        &since[..FEWEST_DAYS.min(since.len())],
                        own.within(next.step.after.clone()),
                    ];
                    sets.iter().any(|days| {
                        self.distance([own.within(next.step.before.clone()), days], old)
                            .is_some()
                    })
                });
                let ended_on = back.map(|back| back.step.after.start);
                changes.extend(self.describe(own, found, ended_on, arrivals));
            }
        }
        changes
    }

    /// Reads the days in order, as `watch` does.
    fn watch(&self, own: &ModelHabits) -> Vec<Found<'a>> {
        let (mut all, mut start) = (Vec::new(), 0);
        for (count, today) in (1_usize..).zip(&own.days) {
            let days = own.days[count.saturating_sub(MEMORY_DAYS)].day.max(start)..today.day + 1;
            let series = self.series(own.within(days.clone()));
            let places = series.inner_places();
            let first = places
                .start
                .max((places.end + FEWEST_DAYS - 1).saturating_sub(LONGEST_RUN));
            let shift = series.best_step(first..places.end);
            let shift = shift.filter(|shift| shift.p_value <= STYLE.look_level);
            if let Some(found) =
                shift.and_then(|shift| self.found(own, &Stretch { days, shift }, today.day + 1))
                && self.causes.of(&found.track, &found.step).class == Class::ModelSide
            {
                start = found.step.after.start;
                all.push(Found {
                    is_scanned: false,
                    raised_on: Some(today.day),
                    ..found
                });
            }
        }
        all
    }

    /// `end` is that of the history.
    fn found(&self, own: &ModelHabits, stretch: &Stretch, end: usize) -> Option<Found<'a>> {
        let (shift, sides) = (
            &stretch.shift,
            stretch.sides().map(|days| days.start..days.end.min(end)),
        );
        let shares = |habit| sides.clone().map(|days| own.share(habit, days));
        let habits = habits::most_moved(|habit| shift.support[habit], shares);
        let is_own = |cell: &Cell| cell.member == own.member && cell.model == own.model;
        let track = habits::track(self.causes.samples, &habits, is_own);
        let step = Step::at(&track, sides, shift.interval.clone(), shift.p_value)?;
        Some(Found {
            step,
            habits,
            track,
            is_scanned: true,
            raised_on: None,
        })
    }

    /// Of the days `after` a change from `others`, if they resemble those.
    fn distance(&self, [before, after]: [&[HabitDay]; 2], others: &[HabitDay]) -> Option<f64> {
        let from = |days: &[HabitDay]| {
            MannerSeries::new(days.iter().chain(after), &self.noise).distance(days.len())
        };
        let ([apart, error], [size, _]) = (from(others), from(before));
        (others.len() >= FEWEST_DAYS && apart + error < NEAR * size).then_some(apart)
    }

    fn describe(
        &self,
        own: &ModelHabits,
        found: &Found<'a>,
        ended_on: Option<usize>,
        arrivals: &Arrivals,
    ) -> Option<Change> {
        let Found { step, track, .. } = found;
        let end = ended_on.unwrap_or(self.causes.samples.days.len());
        let mut course = course::follow(track, track, step, &[step.after.end.min(end), end])?;
        if ended_on.is_some() {
            (course.state, course.recovered_on) =
                (State::Recovered, course.recovered_on.or(ended_on));
        }
        let detection = Detection {
            step: step.clone(),
            course,
            cause: self.causes.of(track, step),
            budget_used: found.is_scanned.then_some(step.p_value / STYLE.budget),
            alert: found.raised_on.map(|day| (day, None)),
            is_pooled: true,
            is_first_seen: false,
        };
        let sides = [&step.before, &step.after].map(|days| own.within(days.clone()));
        let others = self
            .models
            .iter()
            .filter(|other| other.member == own.member && other.model != own.model);
        let alike =
            others.filter_map(|other| Some((self.distance(sides, &other.days)?, other.model)));
        Some(Change {
            model: Some(own.model.into()),
            habits: found.habits.clone(),
            resembles: alike
                .min_by(|a, b| a.0.total_cmp(&b.0))
                .map(|(_, model)| model.into()),
            ..describe(track, &detection, self.causes, arrivals, STYLE.area)?
        })
    }
}
