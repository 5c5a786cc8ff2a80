//! Looks back over a series for its steps, by binary segmentation.

use std::ops::Range;

use crate::judge::search::step::Step;
use crate::judge::series::track::{Persistence, Track};
use crate::judge::stats::effect::SIGNIFICANT;
use crate::judge::stats::regression::Regression;
use crate::judge::stats::search::{Shift, effective_tests, segment};

/// The three halves of a stretch together get a tenth of its budget.
const HALF_PENALTY: f64 = 30.0;

/// What `search` finds in all the days, or else the surest that it finds in a half of them, since
/// steps up and down hide each other. It is given the days, and the factor for their p-value.
pub(super) fn in_whole_or_half<Found>(
    days: Range<usize>,
    search: impl Fn(Range<usize>, f64) -> Option<Found>,
    p_value: fn(&Found) -> f64,
) -> Option<Found> {
    search(days.clone(), 1.0).or_else(|| {
        let quarter = |count: usize| days.start + count * days.len() / 4;
        let halves = (0..3).map(|first| quarter(first)..quarter(first + 2));
        let found = halves.filter_map(|half| search(half, HALF_PENALTY));
        found.min_by(|a, b| p_value(a).total_cmp(&p_value(b)))
    })
}

struct Boundary {
    day: usize,
    /// Of the search that found it.
    p_value: f64,
    is_of_episode: bool,
}

/// In order. A `given` day is tested in place of searching.
pub fn steps(
    track: &Track,
    own: &Persistence,
    days: Range<usize>,
    given: Option<usize>,
) -> Vec<Step> {
    if let Some(day) = given {
        let step = step_at(track, own, days, day).filter(|step| step.p_value <= track.budget);
        return Vec::from_iter(step);
    }
    let mut cuts = segment(days.clone(), &|days| best_cuts(track, own, days));
    let mut steps = settle(track, own, &days, &mut cuts);
    let each = steps.iter().zip(&cuts);
    let visits = Vec::from_iter(each.flat_map(|(step, cut)| visits(track, own, step, cut.p_value)));
    if !visits.is_empty() {
        cuts.extend(visits);
        steps = settle(track, own, &days, &mut cuts);
    }
    let found = steps.into_iter().zip(cuts);
    found
        .map(|(step, cut)| dated(track, own, step, cut))
        .collect()
}

/// A step for the worse as it was on the latest day on which its p-value was within `level`, if some
/// such step has been significant on each day since. Evidence wavers from day to day, so it takes
/// more to end a sure step than to have missed it.
pub fn once_sure(track: &Track, own: &Persistence, days: Range<usize>, level: f64) -> Option<Step> {
    let as_of = |end: usize| {
        let series = track.series(days.start..end, own);
        let model = Regression::new(&series);
        let worsening = |t: f64| -t * track.signal.direction();
        let is_worse =
            |best: &Shift| best.p_value <= SIGNIFICANT && track.signal.is_worse(best.test.t);
        let best = model.best_step_if(model.inner_places(), worsening, is_worse)?;
        is_worse(&best).then_some((end, best))
    };
    let mut earlier = (days.start..=days.end).rev().map_while(as_of);
    let (end, sure) = earlier.find(|(_, then)| then.p_value <= level)?;
    Step::new(track, days.start..end, &sure)
}

/// Each cut has to hold between its neighbours too, and the weakest that does not goes first.
fn settle(
    track: &Track,
    own: &Persistence,
    days: &Range<usize>,
    cuts: &mut Vec<Boundary>,
) -> Vec<Step> {
    cuts.sort_by_key(|cut| cut.day);
    cuts.dedup_by_key(|cut| cut.day);
    loop {
        // A cut was dated among days that other steps may have shifted.
        for index in 0..cuts.len() {
            let step = step_at(track, own, around(cuts, index, days), cuts[index].day);
            let best = step.and_then(|step| best_like(track, own, &step));
            cuts[index].day = best.map_or(cuts[index].day, |best| best.start);
        }
        let between = |index| step_at(track, own, around(cuts, index, days), cuts[index].day);
        let steps = Vec::from_iter((0..cuts.len()).map(between));
        let p_value = |index: &usize| steps[*index].as_ref().map_or(1.0, |step| step.p_value);
        let weakest = (0..cuts.len()).max_by(|a, b| p_value(a).total_cmp(&p_value(b)));
        match weakest.filter(|index| p_value(index) > SIGNIFICANT) {
            Some(index) => drop(cuts.remove(index)),
            None => return steps.into_iter().flatten().collect(),
        }
    }
}

/// The ends of a return to the old level after a step, and of a spell at the new one before it.
/// Both levels are known by then, so these take less evidence than a change of any size would.
fn visits(track: &Track, own: &Persistence, step: &Step, p_value: f64) -> Vec<Boundary> {
    let visit = |(days, sign): (&Range<usize>, f64)| {
        let episode =
            Regression::new(&track.series(days.clone(), own)).best_episode(SIGNIFICANT)?;
        let level = Step::new(track, days.clone(), &episode)?.level;
        let is_nearer_the_other = sign * level.log_ratio / step.level.log_ratio > 0.5;
        (episode.p_value <= SIGNIFICANT && is_nearer_the_other)
            .then_some([episode.start, episode.end?])
    };
    let ends = [(&step.before, 1.0), (&step.after, -1.0)]
        .into_iter()
        .filter_map(visit);
    let cut = |day| Boundary {
        day,
        p_value,
        is_of_episode: false,
    };
    ends.flatten().map(cut).collect()
}

/// The days between the cuts on each side of the one at `index`.
fn around(cuts: &[Boundary], index: usize, days: &Range<usize>) -> Range<usize> {
    let start = cuts[..index].last().map_or(days.start, |cut| cut.day);
    start..cuts.get(index + 1).map_or(days.end, |cut| cut.day)
}

/// Of a step on `day`, whatever its size. `is_searched` says that the day was picked as the best.
pub fn p_value_at(track: &Track, own: &Persistence, day: usize, is_searched: bool) -> Option<f64> {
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

/// One step, or the two ends of an episode.
fn best_cuts(track: &Track, own: &Persistence, days: Range<usize>) -> Vec<(usize, Boundary)> {
    let search = |days: Range<usize>, penalty: f64| {
        let series = track.series(days.clone(), own);
        let mut shift = Regression::new(&series).best_shift(track.budget / penalty)?;
        shift.p_value *= penalty;
        (shift.p_value <= track.budget && Step::new(track, days, &shift).is_some()).then_some(shift)
    };
    let Some(shift) = in_whole_or_half(days, search, |shift| shift.p_value) else {
        return Vec::new();
    };
    let cut = |day| Boundary {
        day,
        p_value: shift.p_value,
        is_of_episode: shift.end.is_some(),
    };
    let ends = [shift.start].into_iter().chain(shift.end);
    ends.map(|day| (day, cut(day))).collect()
}

pub fn step_at(track: &Track, own: &Persistence, days: Range<usize>, day: usize) -> Option<Step> {
    let series = track.series(days.clone(), own);
    let (model, place) = (Regression::new(&series), series.place_of(day));
    let only = place..place + usize::from(model.inner_places().contains(&place));
    Step::new(track, days, &model.best_step(only, f64::abs)?)
}

/// The best step in the same direction among the same days.
fn best_like(track: &Track, own: &Persistence, step: &Step) -> Option<Shift> {
    let series = track.series(step.before.start..step.after.end, own);
    let model = Regression::new(&series);
    model.best_step(model.inner_places(), |t| t * step.sign())
}

/// Gives it the interval of the dates that fit nearly as well.
fn dated(track: &Track, own: &Persistence, step: Step, cut: Boundary) -> Step {
    let Boundary {
        p_value,
        is_of_episode,
        ..
    } = cut;
    let best = best_like(track, own, &step);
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
