//! Where a series shifts, and how often noise would give as good a fit somewhere.

use std::ops::{Range, RangeInclusive};

use super::FEWEST_DAYS;
use super::effect::SIGNIFICANT;
use super::regression::{Regression, Test};

/// A longer episode is found as two steps.
const LONGEST_EPISODE: usize = 40;
const EPISODES_TESTED: usize = 16;
/// Neighbouring dates give nearly the same test, so n of them are about n to this power of chances.
const EFFECTIVE_TESTS_EXPONENT: f64 = 0.75;
/// An episode has to be this many times less likely than a step, since steps are the commoner.
const EPISODE_PENALTY: f64 = 4.0;
/// The drop in twice the log likelihood that bounds a 95% interval for a change point (Siegmund, 1988).
pub const DATE_DEVIANCE: f64 = 7.35;
/// The normal quantile for a power of four in five.
const POWER_QUANTILE: f64 = 0.84;

#[derive(Clone, Debug)]
pub struct Shift {
    /// The first shifted day.
    pub start: usize,
    /// The first day after an episode.
    pub end: Option<usize>,
    /// A 95% interval for `start`: the last day known to be before it, and the last that it may be.
    pub interval: RangeInclusive<usize>,
    pub test: Test,
    /// It allows for the search.
    pub p_value: f64,
}

/// Binary segmentation. `best` gives the cuts of one stretch, in order, each with its day. Each
/// piece between them is then searched in the same way.
pub fn segment<Cut>(
    days: Range<usize>,
    best: &impl Fn(Range<usize>) -> Vec<(usize, Cut)>,
) -> Vec<Cut> {
    let (mut cuts, mut start) = (Vec::new(), days.start);
    for (day, cut) in best(days.clone()) {
        cuts.extend(segment(start..day, best));
        cuts.push(cut);
        start = day;
    }
    if !cuts.is_empty() {
        cuts.extend(segment(start..days.end, best));
    }
    cuts
}

pub fn effective_tests(candidates: usize) -> f64 {
    (candidates as f64).powf(EFFECTIVE_TESTS_EXPONENT)
}

/// Whether `other` fits nearly as well as `best`, in units of the noise, which autocorrelation widens.
fn is_plausible(best: &Test, other: &Test) -> bool {
    best.t.powi(2) * (1.0 - other.explained / best.explained) <= DATE_DEVIANCE
}

impl Regression<'_> {
    fn day(&self, index: usize) -> usize {
        self.series.residuals[index].day
    }

    /// The places at which a step leaves enough days on each side.
    pub fn inner_places(&self) -> Range<usize> {
        FEWEST_DAYS..(self.series.day_count() + 1).saturating_sub(FEWEST_DAYS)
    }

    /// The step at one of `places` that fits best. `merit` is given the signed sum of squares that each explains.
    pub fn best_step(&self, places: Range<usize>, merit: impl Fn(f64) -> f64) -> Option<Shift> {
        self.best_step_if(places, merit, |_| true)
    }

    /// The same, but one that is not `wanted` is not dated, which takes longer than finding it.
    pub fn best_step_if(
        &self,
        places: Range<usize>,
        merit: impl Fn(f64) -> f64,
        wanted: impl Fn(&Shift) -> bool,
    ) -> Option<Shift> {
        let tested = |place| Some((place, self.test_shift(|index| index >= place)?));
        let tests = Vec::from_iter(places.clone().filter_map(tested));
        let by_merit = |a: &&(usize, Test), b: &&(usize, Test)| {
            merit(a.1.explained).total_cmp(&merit(b.1.explained))
        };
        let &(place, test) = tests.iter().max_by(by_merit)?;
        let mut shift = Shift {
            start: self.day(place),
            end: None,
            interval: self.day(tests[0].0 - 1)..=self.day(tests[tests.len() - 1].0),
            test,
            p_value: (test.tail(test.t) * effective_tests(tests.len())).min(1.0),
        };
        // Noise has no date.
        if places.len() == 1 || test.tail(test.t) > SIGNIFICANT || !wanted(&shift) {
            return Some(shift);
        }
        let is_open_ended = places.end == self.inner_places().end;
        let too_late = places.end..if is_open_ended {
            self.series.day_count()
        } else {
            0
        };
        let all = tests.into_iter().chain(too_late.filter_map(tested));
        let alike = all.filter(|(_, other)| is_plausible(&test, other));
        let fits =
            Vec::from_iter(alike.map(|(place, _)| (place, self.deviance(|index| index >= place))));
        let &(place, least) = fits.iter().min_by(|a, b| a.1.total_cmp(&b.1))?;
        let mut near = fits
            .iter()
            .filter(|(_, deviance)| deviance - least <= DATE_DEVIANCE);
        let [first, last] = [near.clone().next()?.0, near.next_back()?.0];
        shift.start = self.day(place);
        shift.interval = self.day(first - 1)..=self.day(last);
        // One that fits best in the last days would be dated too early, so it has to wait for more.
        places.contains(&place).then_some(shift)
    }

    /// Running sums rank the episodes as if there were one stratum, and the first few are tested in full.
    /// It is dated only if its p-value is within `level`.
    pub fn best_episode(&self, level: f64) -> Option<Shift> {
        let mut sums = vec![(0.0, 0.0)];
        for day in &self.series.residuals {
            let (score, information) = sums[sums.len() - 1];
            sums.push((
                score + day.value * day.precision,
                information + day.precision.powi(2),
            ));
        }
        let (places, whole) = (self.inner_places(), sums[sums.len() - 1].1);
        let mut ranked = Vec::with_capacity(places.len() * LONGEST_EPISODE);
        for start in places.clone() {
            for end in start + FEWEST_DAYS..places.end.min(start + LONGEST_EPISODE + 1) {
                let (score, inside) = (sums[end].0 - sums[start].0, sums[end].1 - sums[start].1);
                ranked.push((score * score / (inside * (whole - inside)), start..end));
            }
        }
        let order = |a: &(f64, Range<usize>), b: &(f64, Range<usize>)| {
            let place = |days: &Range<usize>| (days.start, days.end);
            b.0.total_cmp(&a.0).then(place(&a.1).cmp(&place(&b.1)))
        };
        let tested = ranked.len().min(EPISODES_TESTED);
        ranked.select_nth_unstable_by(tested.checked_sub(1)?, order);
        ranked[..tested].sort_by(order);
        let first = ranked[..tested].iter();
        let tests = first
            .filter_map(|(_, days)| Some((days, self.test_shift(|index| days.contains(&index))?)));
        let tests = Vec::from_iter(tests);
        let &(days, test) = tests
            .iter()
            .max_by(|a, b| a.1.explained.abs().total_cmp(&b.1.explained.abs()))?;
        let p_value = test.tail(test.t) * effective_tests(ranked.len()) * EPISODE_PENALTY;
        let alike = tests
            .iter()
            .filter(|fit| p_value < 1.0 && p_value <= level && is_plausible(&test, &fit.1));
        let fits = alike.map(|fit| (fit.0, self.deviance(|index| fit.0.contains(&index))));
        let days = fits
            .min_by(|a, b| a.1.total_cmp(&b.1))
            .map_or(days, |best| best.0);
        Some(Shift {
            start: self.day(days.start),
            end: Some(self.day(days.end)),
            interval: self.day(days.start - 1)..=self.day(days.start),
            test,
            p_value: p_value.min(1.0),
        })
    }

    /// The step or the episode that noise is least likely to give.
    /// It may be left undated if its p-value is over `level`.
    pub fn best_shift(&self, level: f64) -> Option<Shift> {
        let episode = self.best_episode(level);
        let wanted = |step: &Shift| step.p_value <= level || episode.is_none();
        let both = [
            self.best_step_if(self.inner_places(), f64::abs, wanted),
            episode,
        ];
        both.into_iter()
            .flatten()
            .min_by(|a, b| a.p_value.total_cmp(&b.p_value))
    }

    /// The size of the log ratio that a search of `candidates` dates at `level` would find four
    /// times in five, for a step at `place`. `None` if no change would be found.
    pub fn detectable(&self, place: usize, candidates: usize, level: f64) -> Option<f64> {
        let test = self.test_shift(|index| index >= place)?;
        let needed = test.critical_value(level / effective_tests(candidates)) + POWER_QUANTILE;
        // Each side is set against the mean of both, so a difference tops out at 2.
        let half = needed * test.standard_error / 2.0;
        (half < 1.0).then(|| 2.0 * half.atanh())
    }
}
