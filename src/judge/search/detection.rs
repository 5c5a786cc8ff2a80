//! Every step of one series with its course and its cause, once each, whether the scan or the watch saw it.

use std::cell::LazyCell;

use rayon::prelude::*;

use crate::judge::cause::{Attribution, Causes, DOUBTED_SHARE};
use crate::judge::change::{Class, State};
use crate::judge::search::course::{self, Course};
use crate::judge::search::scan;
use crate::judge::search::step::Step;
use crate::judge::search::watch;
use crate::judge::series::samples::WEEK;
use crate::judge::series::track::{Entry, Persistence, Track};
use crate::judge::stats::FEWEST_DAYS;
use crate::signals::{Area, HEALTH};

/// This share of a change, in logs, is the whole of it within noise.
const AS_LARGE: f64 = 0.8;

#[derive(Clone)]
pub struct Detection<'a> {
    pub step: Step,
    pub course: Course<'a>,
    pub cause: Attribution,
    /// Its least p-value as a share of its budget. It is `None` if only the watch saw it.
    pub budget_used: Option<f64>,
    /// The day on which the watch raised it, and the one on which it saw its end.
    pub alert: Option<(usize, Option<usize>)>,
    /// It shows with every model and person taken together.
    pub is_pooled: bool,
    /// A day earlier the scan did not find it, or put it down to something else.
    pub is_first_seen: bool,
}

/// A `given` day is tested in place of searching and watching. `persistence` are for the watch.
pub fn all<'a>(
    track: &Track<'a>,
    causes: &Causes,
    given: Option<usize>,
    persistence: &[Persistence],
) -> Vec<Detection<'a>> {
    let (subsets, days) = (track.subsets(), causes.samples.days.len());
    let subsets = Vec::from_iter([track].into_iter().chain(&subsets));
    let scan_to = |end| {
        let each = subsets.par_iter();
        Vec::from_par_iter(each.flat_map_iter(|own| scanned(track, own, causes, (given, end))))
    };
    let watch = || {
        let each = subsets.par_iter();
        let each = each.filter(|_| given.is_none() && track.signal.is_watched());
        Vec::from_par_iter(each.flat_map_iter(|own| watched(track, own, causes, persistence)))
    };
    let (mut scanned, mut watched) = rayon::join(|| scan_to(days), watch);
    scanned.sort_by(|a, b| {
        a.budget_used
            .unwrap_or(1.0)
            .total_cmp(&b.budget_used.unwrap_or(1.0))
    });
    let mut all: Vec<Detection> = Vec::new();
    for found in scanned {
        match all.iter_mut().find(|kept| kept.is_same(&found)) {
            Some(kept) => kept.absorb(found),
            None => all.push(found),
        }
    }
    all.sort_by_key(|found| found.step.after.start);

    watched.sort_by_key(|found| found.alert);
    for found in watched {
        let same = all.iter().position(|kept| kept.is_same(&found));
        match same.or_else(|| all.iter().rposition(|kept| kept.covers(&found))) {
            Some(index) => all[index].alert = all[index].alert.or(found.alert),
            None => all.push(found),
        }
    }
    for index in 0..all.len() {
        let (earlier, later) = all.split_at_mut(index);
        let found = &mut later[0];
        // The watch may have taken a short return for noise, and so not have seen the change come again.
        if found.alert.is_none()
            && earlier
                .iter()
                .any(|first| first.comes_again_as(found, track))
        {
            found.alert = Some((
                found
                    .last_day()
                    .min(found.step.after.start + FEWEST_DAYS - 1),
                None,
            ));
        }
    }
    // One search may have found the end of what another found whole.
    let ends = Vec::from_iter(all.iter().map(|found| {
        let mut earlier = all
            .iter()
            .filter(|earlier| earlier.step.after.start < found.step.after.start);
        found.alert.is_none()
            && earlier.any(|earlier| {
                earlier.budget_used.is_some()
                    && earlier.shares_work(found)
                    && earlier.ends_with(&found.step, track)
            })
    }));
    let kept = all.into_iter().zip(ends).filter(|(_, is_end)| !is_end);
    let mut kept = Vec::from_iter(kept.map(|(found, _)| found));
    if given.is_none() && track.signal.area.judged_as() == Area::Behaviour {
        confirm(&mut kept, track, days, || scan_to(days - 1));
    }
    kept
}

fn watched<'a>(
    track: &Track<'a>,
    subset: &Track<'a>,
    causes: &Causes,
    persistence: &[Persistence],
) -> Vec<Detection<'a>> {
    let days = causes.samples.days.len();
    let detection = |warning: watch::Warning| {
        let (raised_on, ended_on) = (warning.raised_on, warning.ended_on);
        let step = Step {
            after: warning.step.after.start..raised_on + 1,
            ..warning.step
        };
        let end = ended_on.map_or(days, |day| day + 1);
        let course = course::follow(track, subset, &step, &[end])?;
        // Later days may show that the work, or its recording, explains it after all.
        let whole = Step {
            after: step.after.start..ended_on.map_or(days, |_| raised_on + 1),
            ..step.clone()
        };
        let cause = causes.of(subset, &whole);
        (cause.class != Class::UserSide).then_some(Detection {
            cause,
            step,
            course,
            budget_used: None,
            alert: Some((raised_on, ended_on)),
            is_pooled: std::ptr::eq(track, subset),
            is_first_seen: false,
        })
    };
    let warnings = watch::warnings(track, subset, causes, persistence);
    warnings.into_iter().filter_map(detection).collect()
}

/// What the scan alone sees may be gone tomorrow. So a doubtful change for the worse, and a
/// recovery that is first seen on a bad day, move a verdict only once the scan of the day before agrees.
fn confirm<'a>(
    all: &mut [Detection<'a>],
    track: &Track,
    days: usize,
    day_before: impl FnOnce() -> Vec<Detection<'a>>,
) {
    let day_before = LazyCell::new(day_before);
    for found in all.iter_mut().filter(|found| found.alert.is_none()) {
        let is_doubtful = found.budget_used > Some(DOUBTED_SHARE);
        let last_day = found
            .course
            .baseline
            .level(track, track.within(days - 1..days));
        let has_ended_badly = found
            .course
            .recovered_on
            .is_some_and(|day| day + 2 * WEEK >= days)
            && last_day.is_some_and(|level| level.log_ratio / found.step.level.log_ratio > 0.5);
        if track.signal.is_worse(found.step.sign()) && (is_doubtful || has_ended_badly) {
            match day_before.iter().find(|earlier| earlier.is_same(found)) {
                Some(earlier) if has_ended_badly && earlier.course.state == State::Standing => {
                    *found = earlier.clone()
                }
                earlier => {
                    found.is_first_seen =
                        earlier.is_none_or(|own| own.cause.class > found.cause.class)
                }
            }
        }
    }
}

/// Over the days before `end`.
fn scanned<'a>(
    track: &Track<'a>,
    subset: &Track<'a>,
    causes: &Causes,
    (given, end): (Option<usize>, usize),
) -> Vec<Detection<'a>> {
    let (own, sure) = (&causes.persistence, DOUBTED_SHARE * subset.budget);
    let mut steps = scan::steps(subset, own, 0..end, given);
    let is_of_verdict = given.is_none() && track.signal.area.judged_as() == Area::Behaviour;
    let once_sure = |days| {
        let then = is_of_verdict.then(|| scan::once_sure(subset, own, days, sure))??;
        (causes.of(subset, &then).class == Class::ModelSide).then_some(then)
    };
    if steps
        .last()
        .is_none_or(|last| !track.signal.is_worse(last.sign()))
    {
        let days = steps.last().map_or(0, |last| last.after.start)..end;
        steps.extend(once_sure(days.clone()).and_then(|then| {
            let now = scan::step_at(subset, own, days, then.after.start)?;
            Some(Step {
                after: now.after,
                level: now.level,
                ..then
            })
        }));
    }
    let mut all: Vec<Detection> = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        if all.iter().any(|earlier| earlier.ends_with(step, track)) {
            continue;
        }
        let stops = Vec::from_iter(steps[index..].iter().map(|step| step.after.end));
        let Some(course) = course::follow(track, subset, step, &stops) else {
            continue;
        };
        // An episode's two ends support each other only if the same work came back.
        let p_value = match course.state {
            State::Recovered => step.p_value,
            _ => step.lone_p_value,
        };
        let surest = once_sure(step.before.start..step.after.end).filter(|then| then.is_near(step));
        let least = surest.map_or(p_value, |then| then.p_value.min(p_value));
        if least <= subset.budget {
            all.push(Detection {
                step: Step {
                    p_value,
                    ..step.clone()
                },
                course,
                cause: causes.of(subset, step),
                budget_used: Some(least / subset.budget),
                alert: None,
                is_pooled: std::ptr::eq(track, subset),
                is_first_seen: false,
            });
        }
    }
    all
}

impl Detection<'_> {
    pub fn last_day(&self) -> usize {
        let last = self.course.changed.last();
        last.map_or(self.step.after.start, |entry| entry.count.day)
    }

    /// Whether a later step is only this one's end. A better level that outlasted the one before
    /// it has become the usual, so its end is a change of its own. So is an end that goes far past the start.
    fn ends_with(&self, later: &Step, track: &Track) -> bool {
        let has_ended = if track.signal.is_worse(self.step.sign()) {
            self.course.state == State::Recovered
        } else {
            let overshoot = later.level.log_ratio.abs() - self.step.level.log_ratio.abs();
            self.course.state != State::Standing
                && self.step.after.len() <= self.step.before.len()
                && overshoot < track.signal.regresses_from.ln()
        };
        let end = self.course.recovered_on.unwrap_or(self.last_day() + 1);
        has_ended && later.sign() != self.step.sign() && later.after.start < end + FEWEST_DAYS
    }

    /// Takes in the same change as a less sure search found it. One that is as large over all work is
    /// not one model's or one person's, and all work has the most days to date it by.
    fn absorb(&mut self, other: Self) {
        let share = other.step.level.log_ratio / self.step.level.log_ratio;
        if other.is_pooled && !self.is_pooled && share >= AS_LARGE {
            let (p_value, budget_used) = (self.step.p_value, self.budget_used);
            *self = other;
            (self.step.p_value, self.budget_used) = (p_value, budget_used);
        } else {
            self.is_pooled |= other.is_pooled;
        }
    }

    /// Whether this raised an alert and recovered, and `later` is as much cause for one.
    fn comes_again_as(&self, later: &Self, track: &Track) -> bool {
        self.alert.is_some()
            && self.course.state == State::Recovered
            && self.step.after.start < later.step.after.start
            && self.is_alike(later)
            // The health score would only repeat the alert of one of its signals.
            && track.signal.id != HEALTH.id
            && later.cause.class == Class::ModelSide
            && later
                .step
                .level
                .matters(track.signal, track.signal.regresses_from)
    }

    fn shares_work(&self, other: &Self) -> bool {
        let is_shared = |own: &Entry| {
            other
                .course
                .changed
                .iter()
                .any(|entry| entry.work == own.work)
        };
        self.course.changed.iter().any(is_shared)
    }

    fn is_alike(&self, other: &Self) -> bool {
        self.step.sign() == other.step.sign() && self.shares_work(other)
    }

    fn is_same(&self, other: &Self) -> bool {
        self.is_alike(other) && self.step.is_near(&other.step)
    }

    /// Whether the watch was only slow to see this one, or had taken a few good days for its end.
    fn covers(&self, watched: &Self) -> bool {
        let is_watching = |(_, ended_on): (usize, Option<usize>)| ended_on.is_none();
        self.is_alike(watched)
            && !self.alert.is_some_and(is_watching)
            && self.step.after.start < watched.step.after.end
            && watched.step.after.start <= self.last_day()
    }
}
