//! Looks back over a series for its steps, by binary segmentation.

use std::ops::Range;

use super::step::Step;
use super::track::{Persistence, Track};
use crate::stats::effect::SIGNIFICANT;
use crate::stats::regression::Regression;
use crate::stats::search::effective_tests;

struct Boundary {
    day: usize,
    /// Of the search that found it.
    p_value: f64,
    is_of_episode: bool,
}

/// In order. A `given` day is tested in place of searching.
pub(crate) fn steps(
    track: &Track,
    own: &Persistence,
    days: Range<usize>,
    given: Option<usize>,
) -> Vec<Step> {
    if let Some(day) = given {
        let step = step_at(track, own, days, day).filter(|step| step.p_value <= track.budget);
        return Vec::from_iter(step);
    }
    let mut cuts = Vec::<Boundary>::new();
    segment(track, own, days.clone(), &mut cuts);
    cuts.sort_by_key(|cut| cut.day);
    // Each cut has to hold between its neighbours too, and the weakest that does not goes first.
    loop {
        let edge =
            |index: Option<usize>, or| index.and_then(|at| cuts.get(at)).map_or(or, |cut| cut.day);
        let between = |index: usize| {
            let stretch = edge(index.checked_sub(1), days.start)..edge(Some(index + 1), days.end);
            step_at(track, own, stretch, cuts[index].day)
        };
        let steps = Vec::from_iter((0..cuts.len()).map(between));
        let p_value = |index: &usize| steps[*index].as_ref().map_or(1.0, |step| step.p_value);
        let weakest = (0..cuts.len()).max_by(|a, b| p_value(a).total_cmp(&p_value(b)));
        match weakest.filter(|index| p_value(index) > SIGNIFICANT) {
            Some(index) => drop(cuts.remove(index)),
            None => {
                let found = steps.into_iter().flatten().zip(cuts);
                return found
                    .map(|(step, cut)| dated(track, own, step, cut))
                    .collect();
            }
        }
    }
}

/// Of a step on `day`, whatever its size. `is_searched` says that the day was picked as the best.
pub(crate) fn p_value_at(
    track: &Track,
    own: &Persistence,
    day: usize,
    is_searched: bool,
) -> Option<f64> {
    let series = track.series(0..usize::MAX, own);
    let (model, place) = (Regression::new(&series), series.place_of(day));
    let candidates = if is_searched {
        model.inner_places().len()
    } else {
        1
    };
    let only = place..place + usize::from(model.inner_places().contains(&place));
    Some((model.best_step(only, f64::abs)?.p_value * effective_tests(candidates)).min(1.0))
}

fn segment(track: &Track, own: &Persistence, days: Range<usize>, cuts: &mut Vec<Boundary>) {
    let Some(shift) = Regression::new(&track.series(days.clone(), own)).best_shift() else {
        return;
    };
    if shift.p_value <= track.budget && Step::new(track, days.clone(), &shift).is_some() {
        let mut start = days.start;
        for cut in [shift.start].into_iter().chain(shift.end) {
            cuts.push(Boundary {
                day: cut,
                p_value: shift.p_value,
                is_of_episode: shift.end.is_some(),
            });
            segment(track, own, start..cut, cuts);
            start = cut;
        }
        segment(track, own, start..days.end, cuts);
    }
}

fn step_at(track: &Track, own: &Persistence, days: Range<usize>, day: usize) -> Option<Step> {
    let series = track.series(days.clone(), own);
    let (model, place) = (Regression::new(&series), series.place_of(day));
    let only = place..place + usize::from(model.inner_places().contains(&place));
    Step::new(track, days, &model.best_step(only, f64::abs)?)
}

/// Gives it the interval of the dates that fit nearly as well.
fn dated(track: &Track, own: &Persistence, step: Step, cut: Boundary) -> Step {
    let Boundary {
        p_value,
        is_of_episode,
        ..
    } = cut;
    let series = track.series(step.before.start..step.after.end, own);
    let model = Regression::new(&series);
    let best = model.best_step(model.inner_places(), |t| t * step.sign());
    let lone_p_value = best.as_ref().map_or(1.0, |best| best.p_value);
    let (own, wide) = (
        &step.interval,
        best.map_or(step.interval.clone(), |best| best.interval),
    );
    Step {
        interval: *own.start().min(wide.start())..=*own.end().max(wide.end()),
        p_value,
        lone_p_value: if is_of_episode { lone_p_value } else { p_value },
        ..step
    }
}
