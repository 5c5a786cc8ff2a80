//! Reads a series in order, so that one run raises the alerts that daily runs would have.

use std::ops::Range;

use rayon::prelude::*;

use crate::judge::cause::Causes;
use crate::judge::change::{Class, State};
use crate::judge::search::course;
use crate::judge::search::step::Step;
use crate::judge::series::samples::WEEK;
use crate::judge::series::track::{Persistence, Track};
use crate::judge::stats::regression::Regression;
use crate::judge::stats::search::Shift;

/// The active days that a new day is judged among. Older ones are forgotten, so that slow growth is no alert.
pub(super) const MEMORY_DAYS: usize = 40;
/// A slower change than one of this many days is for the scan to find.
pub(super) const LONGEST_RUN: usize = 15;

/// What was known of the history's autocorrelation at the end of each week.
pub fn persistence_in_order(causes: &Causes) -> Vec<Persistence> {
    let ends = (0..causes.samples.days.len() + 1)
        .into_par_iter()
        .step_by(WEEK);
    ends.map(|end| causes.persistence_of(end.saturating_sub(MEMORY_DAYS)..end))
        .collect()
}

pub struct Warning {
    /// As it was known on the day that it was raised.
    pub step: Step,
    pub raised_on: usize,
    pub ended_on: Option<usize>,
}

/// The steps for the worse in `subset`, which is a part of `track`.
pub fn warnings(
    track: &Track,
    subset: &Track,
    causes: &Causes,
    persistence: &[Persistence],
) -> Vec<Warning> {
    let (mut warnings, mut start) = (Vec::<Warning>::new(), 0);
    for today in 0..causes.samples.days.len() {
        for open in warnings
            .iter_mut()
            .filter(|warning| warning.ended_on.is_none())
        {
            let course = course::follow(track, subset, &open.step, &[today + 1]);
            if let Some(course) = course.filter(|course| course.state != State::Standing) {
                open.ended_on = Some(today);
                start = start.max(course.recovered_on.unwrap_or(0));
            }
        }
        let first = start.max((today + 1).saturating_sub(MEMORY_DAYS));
        if let Some(step) = look(
            subset,
            first..today + 1,
            causes,
            &persistence[(today + 1) / WEEK],
        ) {
            // What follows is set against the new level, so that a second fall is seen too.
            start = step.after.start;
            warnings.push(Warning {
                step,
                raised_on: today,
                ended_on: None,
            });
        }
    }
    warnings
}

fn look(track: &Track, days: Range<usize>, causes: &Causes, own: &Persistence) -> Option<Step> {
    let (signal, today) = (track.signal, days.end - 1);
    track.within(today..today + 1).first()?;
    let series = track.series(days.clone(), own);
    let worsening = |t: f64| -t * signal.direction();
    let last = series.residuals.last()?;
    if last.day != today || worsening(last.value) <= 0.0 {
        return None;
    }
    let model = Regression::new(&series);
    let places = model.inner_places();
    let recent = places
        .start
        .max(series.day_count().saturating_sub(LONGEST_RUN))..places.end;
    // A part, or one model's work, has the same share of this as of the budget.
    let level = signal.look_level * track.budget / signal.budget;
    let is_sure =
        |Shift { test, .. }: &Shift| worsening(test.t) > 0.0 && test.tail(test.t) <= level;
    let shift = model
        .best_step_if(recent, worsening, is_sure)
        .filter(is_sure)?;
    let step = Step::new(track, days, &shift)?;
    let is_large = step.level.matters(signal, signal.regresses_from);
    (is_large && causes.of(track, &step).class == Class::ModelSide).then_some(step)
}
