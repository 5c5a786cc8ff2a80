//! Every step of one series with its course and its cause, once each, whether the scan or the watch saw it.

use super::cause::{Cause, Causes};
use super::course::{self, Course};
use super::result::{Class, State};
use super::step::Step;
use super::track::{Entry, Persistence, Track};
use super::{scan, watch};
use crate::stats::search::FEWEST_DAYS;

pub(super) struct Detection<'a> {
    pub step: Step,
    pub course: Course<'a>,
    pub cause: Cause,
    /// Its p-value as a share of its budget. It is `None` if only the watch saw it.
    pub budget_used: Option<f64>,
    /// The day on which the watch raised it, and the one on which it saw its end.
    pub alert: Option<(usize, Option<usize>)>,
    /// It shows with every model and person taken together.
    pub is_pooled: bool,
}

/// A `given` day is tested in place of searching and watching. `persistence` are for the watch.
pub(super) fn all<'a>(
    track: &Track<'a>,
    causes: &Causes,
    given: Option<usize>,
    persistence: &[Persistence],
) -> Vec<Detection<'a>> {
    let (subsets, days) = (track.subsets(), causes.samples.days.len());
    let subsets = || [track].into_iter().chain(&subsets);
    let mut scanned = Vec::from_iter(subsets().flat_map(|of| scanned(track, of, causes, given)));
    scanned.sort_by(|a, b| {
        a.budget_used
            .unwrap_or(1.0)
            .total_cmp(&b.budget_used.unwrap_or(1.0))
    });
    let mut all: Vec<Detection> = Vec::new();
    for found in scanned {
        match all.iter_mut().find(|kept| kept.is_same(&found)) {
            Some(kept) => kept.is_pooled |= found.is_pooled,
            None => all.push(found),
        }
    }
    all.sort_by_key(|found| found.step.after.start);

    let mut watched = Vec::new();
    for subset in subsets().filter(|_| given.is_none() && track.signal.is_watched()) {
        for watch::Warning {
            step,
            raised_on,
            ended_on,
        } in watch::warnings(track, subset, causes, persistence)
        {
            let step = Step {
                after: step.after.start..raised_on + 1,
                ..step
            };
            let course = course::follow(
                track,
                subset,
                &step,
                &[ended_on.map_or(days, |day| day + 1)],
            );
            // Later days may show that the work, or its recording, explains it after all.
            let whole = Step {
                after: step.after.start..ended_on.map_or(days, |_| raised_on + 1),
                ..step.clone()
            };
            let cause = causes.of(subset, &whole);
            watched.extend(
                course
                    .filter(|_| cause.class != Class::UserSide)
                    .map(|course| Detection {
                        cause,
                        step,
                        course,
                        budget_used: None,
                        alert: Some((raised_on, ended_on)),
                        is_pooled: std::ptr::eq(track, subset),
                    }),
            );
        }
    }
    watched.sort_by_key(|found| found.alert);
    for found in watched {
        let same = all.iter().position(|kept| kept.is_same(&found));
        match same.or_else(|| all.iter().rposition(|kept| kept.covers(&found))) {
            Some(index) => all[index].alert = all[index].alert.or(found.alert),
            None => all.push(found),
        }
    }
    all
}

fn scanned<'a>(
    track: &Track<'a>,
    subset: &Track<'a>,
    causes: &Causes,
    given: Option<usize>,
) -> Vec<Detection<'a>> {
    let steps = scan::steps(
        subset,
        &causes.persistence,
        0..causes.samples.days.len(),
        given,
    );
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
        if p_value <= subset.budget {
            all.push(Detection {
                step: Step {
                    p_value,
                    ..step.clone()
                },
                course,
                cause: causes.of(subset, step),
                budget_used: Some(p_value / subset.budget),
                alert: None,
                is_pooled: std::ptr::eq(track, subset),
            });
        }
    }
    all
}

impl Detection<'_> {
    pub(super) fn last_day(&self) -> usize {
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
                && self.step.after.len() < self.step.before.len()
                && overshoot < track.signal.regresses_from.ln()
        };
        let end = self.course.recovered_on.unwrap_or(self.last_day() + 1);
        has_ended && later.sign() != self.step.sign() && later.after.start < end + FEWEST_DAYS
    }

    fn is_alike(&self, other: &Self) -> bool {
        let shares_work = |own: &Entry| other.course.changed.iter().any(|of| of.work == own.work);
        self.step.sign() == other.step.sign() && self.course.changed.iter().any(shares_work)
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
