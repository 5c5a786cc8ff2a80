//! Whether more people changed within one fortnight than chance allows. That sees what reaches only
//! some accounts, each on a day of its own, which the median person does not show.

use std::ops::Range;

use rayon::prelude::*;

use crate::judge::crowd::panel::{OwnShift, Panel};
use crate::judge::crowd::search::{Cut, NEAR_DAYS};
use crate::judge::search::course;
use crate::judge::series::noise_table::BUILT_IN;
use crate::judge::stats::people::{
    CHANGED_BY_CHANCE, CHANGED_FROM_T, FEWEST_PEOPLE, RunningSums, chance_of_turnout,
};
use crate::judge::stats::{FEWEST_DAYS, quantile};

pub const FORTNIGHT: usize = 14;
/// A change, a model or a version is named only if so many people had it, so that no one file puts it on the page.
pub const FEWEST_TO_NAME: usize = 3;
/// The usual size of steps weighs as much as this many of a crowd's people's fortnights.
const PRIOR_FORTNIGHTS: f64 = 100.0;

/// The people who changed within one fortnight.
pub struct Wave {
    /// Each one's place among the people, and their day, in order of day.
    pub changed: Vec<(usize, usize)>,
    /// Those who could have.
    pub people: usize,
    /// It allows for the search.
    pub p_value: f64,
}

impl Wave {
    /// At the median person's day.
    pub fn cut(&self, days: Range<usize>, sign: f64) -> Cut {
        let day = |place: usize| self.changed[place].1;
        Cut {
            day: day((self.changed.len() - 1) / 2),
            days,
            interval: day(0)..=day(self.changed.len() - 1),
            sign,
            p_value: self.p_value,
        }
    }
}

/// `strengths` has, for each person and day, the strength of a step there, if one could be tested.
/// It counts from `least`. `chance` is given those that do, and the number of people.
pub fn waves(
    strengths: &[Vec<Option<f64>>],
    least: f64,
    chance: impl Fn(&[f64], usize) -> Option<f64> + Sync,
    budget: f64,
) -> Vec<Wave> {
    let days = strengths.first().map_or(0, Vec::len);
    let from = |first: usize| {
        let best = |(person, own): (usize, &Vec<Option<f64>>)| {
            let tested = (first..days.min(first + FORTNIGHT))
                .filter_map(|day| Some((own[day]?, person, day)));
            tested.max_by(|a, b| a.0.total_cmp(&b.0))
        };
        let mut all = Vec::from_iter(strengths.iter().enumerate().filter_map(best));
        let people = Some(all.len()).filter(|people| *people >= FEWEST_PEOPLE)?;
        all.retain(|own| own.0 >= least);
        all.sort_by_key(|own| own.2);
        // It takes enough people besides any one file.
        let is_enough = all.len() > FEWEST_TO_NAME;
        let p_value =
            is_enough.then(|| chance(&Vec::from_iter(all.iter().map(|own| own.0)), people));
        let changed = all.iter().map(|own| (own.1, own.2)).collect();
        Some(Wave {
            changed,
            people,
            p_value: p_value.flatten().unwrap_or(1.0),
        })
    };
    let starts = 0..(days + 1).saturating_sub(FORTNIGHT).max(1);
    let mut all = Vec::from_par_iter(
        starts
            .into_par_iter()
            .filter_map(|first| Some((first, from(first)?))),
    );
    let tests = 1.0 + all.len() as f64 / FORTNIGHT as f64;
    all.sort_by(|a, b| a.1.p_value.total_cmp(&b.1.p_value));
    let mut kept: Vec<(usize, Wave)> = Vec::new();
    for (first, mut wave) in all {
        wave.p_value *= tests;
        // A step also shows on the dates around it.
        if wave.p_value <= budget
            && kept
                .iter()
                .all(|own| own.0.abs_diff(first) > FORTNIGHT + NEAR_DAYS / 2)
        {
            kept.push((first, wave));
        }
    }
    kept.into_iter().map(|(_, wave)| wave).collect()
}

fn near(day: usize, days: usize) -> Range<usize> {
    day.saturating_sub(NEAR_DAYS)..days.min(day + NEAR_DAYS)
}

/// For each person and day, the t of a step for the worse.
pub fn steps(panel: &Panel) -> Vec<Vec<Option<f64>>> {
    let (days, worse) = (panel.calendar.days, -panel.topic.signal.direction());
    let of_person = |(_, own): &(_, RunningSums)| {
        Vec::from_iter((0..days).map(|day| Some(own.vote(&near(day, days), day)?.t * worse)))
    };
    panel.people.par_iter().map(of_person).collect()
}

/// Where nothing changes, steps for the better are as large as those for the worse, however
/// irregular the days are. So they show how far this crowd's steps stray.
fn own_wander(steps: &[Vec<Option<f64>>]) -> f64 {
    let best = |days: &[Option<f64>]| days.iter().flatten().map(|t| -t).reduce(f64::max);
    let mut all = Vec::from_iter(
        steps
            .iter()
            .flat_map(|own| own.windows(FORTNIGHT).filter_map(best)),
    );
    all.sort_by(f64::total_cmp);
    let own = quantile(&all, 1.0 - CHANGED_BY_CHANCE).map_or(1.0, |t| t / CHANGED_FROM_T);
    let fortnights = all.len() as f64 / FORTNIGHT as f64;
    (PRIOR_FORTNIGHTS + own * fortnights) / (PRIOR_FORTNIGHTS + fortnights)
}

/// Each wave for the worse, with the levels of those who changed, and the day by which most of them had recovered.
pub fn of_panel<'a>(
    panel: &Panel<'a>,
    budget: f64,
) -> Vec<(Wave, Vec<OwnShift<'a>>, Option<usize>)> {
    let (mut strengths, days) = (steps(panel), panel.calendar.days);
    let wander = BUILT_IN
        .row(panel.topic.signal)
        .wander
        .max(own_wander(&strengths));
    strengths
        .iter_mut()
        .flatten()
        .flatten()
        .for_each(|t| *t /= wander);
    let follow = |wave: Wave| {
        let (mut shifts, mut recoveries) = (Vec::new(), Vec::new());
        for &(person, day) in &wave.changed {
            if let Some(shift) = panel.shift_of(person, &near(day, days), day, &|_, _| true) {
                recoveries.extend(recovery(panel, person, day, &shift));
                shifts.push(shift);
            }
        }
        recoveries.sort_unstable();
        let recovered_on = recoveries.get(shifts.len() / 2).copied();
        (wave, shifts, recovered_on)
    };
    let all = waves(&strengths, CHANGED_FROM_T, chance_of_turnout, budget);
    all.into_iter().map(follow).collect()
}

/// The day on which one person's `shift` was undone.
fn recovery(panel: &Panel, person: usize, since: usize, shift: &OwnShift) -> Option<usize> {
    let (own, days) = (&panel.people[person].1, panel.calendar.days);
    let around = |day| since..near(day, days).end;
    let back = |day| {
        Some((
            day,
            -own.vote(&around(day), day)?.t * shift.log_ratio.signum(),
        ))
    };
    let (day, t) = (since + FEWEST_DAYS..days)
        .filter_map(back)
        .max_by(|a, b| a.1.total_cmp(&b.1))?;
    let earlier = panel.shift_of(person, &(near(since, days).start..day), since, &|_, _| true)?;
    let later = panel.shift_of(person, &around(day), day, &|_, _| true)?;
    let left = earlier.log_ratio + later.log_ratio;
    (t >= CHANGED_FROM_T && course::is_back(earlier.log_ratio, left, later.log_ratio.abs() / t))
        .then_some(day)
}
