//! Looks for the dates at which people's series step together.

use std::ops::{Range, RangeInclusive};

use rayon::prelude::*;

use crate::judge::crowd::panel::Panel;
use crate::judge::stats::FEWEST_DAYS;
use crate::judge::stats::people::Consensus;
use crate::judge::stats::search::{DATE_DEVIANCE, effective_tests, segment};

/// The days on each side that a date is tried with. The short reach sees either end of an episode.
pub const NEAR_DAYS: usize = 21;
const REACHES: [usize; 2] = [NEAR_DAYS, usize::MAX / 2];

pub struct Cut {
    pub day: usize,
    /// The days that were compared.
    pub days: Range<usize>,
    /// A 95% interval for `day`.
    pub interval: RangeInclusive<usize>,
    pub sign: f64,
    /// It allows for the search.
    pub p_value: f64,
}

/// In order of day.
pub fn cuts(panel: &Panel, days: Range<usize>, budget: f64) -> Vec<Cut> {
    segment(days, &|days| {
        let cut = best(panel, &days).filter(|cut| cut.p_value <= budget);
        Vec::from_iter(cut.map(|cut| (cut.day, cut)))
    })
}

fn best(panel: &Panel, days: &Range<usize>) -> Option<Cut> {
    let around = |day: usize, reach: usize| {
        day.saturating_sub(reach).max(days.start)..(day + reach).min(days.end)
    };
    let test = |day: usize, days: &Range<usize>| {
        let votes = panel
            .people
            .iter()
            .filter_map(|(_, own)| own.vote(days, day));
        Consensus::of(&Vec::from_iter(votes))
    };
    let candidates = days.start + FEWEST_DAYS..(days.end + 1).saturating_sub(FEWEST_DAYS);
    let tests: Vec<_> = (candidates.clone().into_par_iter())
        .flat_map_iter(|day| {
            let mut stretches = Vec::from(REACHES.map(|reach| around(day, reach)));
            stretches.dedup();
            stretches
                .into_iter()
                .filter_map(move |days| Some((test(day, &days)?, days, day)))
        })
        .collect();
    let dates_tried = tests.chunk_by(|a, b| a.2 == b.2).count();
    let (found, compared, _) = tests
        .iter()
        .max_by(|a, b| a.0.t.abs().total_cmp(&b.0.t.abs()))?;

    // Dates are compared on the same days, so that one does not win by having more of them.
    let sign = found.t.signum();
    let dates = candidates.filter(|day| compared.contains(day));
    let fits = Vec::from_iter(dates.filter_map(|day| Some((day, test(day, compared)?.t * sign))));
    let &(day, top) = fits.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
    let plausible = || {
        fits.iter()
            .filter(|(_, t)| top.powi(2) - t.max(0.0).powi(2) <= DATE_DEVIANCE)
    };
    Some(Cut {
        day,
        days: compared.clone(),
        interval: plausible().next()?.0..=plausible().next_back()?.0,
        sign,
        p_value: (found.p_value() * effective_tests(dates_tried)).min(1.0),
    })
}
