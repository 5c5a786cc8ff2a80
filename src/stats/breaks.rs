//! Every break in a series of scores: find one, test it, and look again on each side.

use std::ops::{Range, RangeInclusive};

use super::fit::{Search, Sums};
use super::likeness::Likeness;
use super::permutation::Test;
use super::series::Series;

pub(crate) const SIGNIFICANT: f64 = 0.05;
/// In standard deviations of the scores. A smaller gap is not called a break, however sure.
pub(crate) const FLOOR_SIGMA: f64 = 0.75;
/// Each further search is another chance of a false alarm, so it must pass this level.
const FURTHER_LEVEL: f64 = 0.0025;
const FEWEST_DAYS_TO_SEARCH: usize = 10;
/// The 95% point of the likelihood ratio for the date of a break (Siegmund's limit).
const DATE_LIKELIHOOD_DROP: f64 = 7.35;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Break {
    /// From the break before, or the start.
    pub before: Range<usize>,
    /// To the next break, or the end. Its start is the first day after the break.
    pub after: Range<usize>,
    /// Mean after less mean before.
    pub gap: f64,
    pub p_value: Option<f64>,
    /// A 95% interval for `after.start`.
    pub interval: RangeInclusive<usize>,
}

impl Break {
    /// A split of `range` at `index`, whether or not it is a real break.
    pub(crate) fn at(
        series: &Series,
        range: Range<usize>,
        index: usize,
        p_value: Option<f64>,
    ) -> Self {
        let (before, after) = (range.start..index, index..range.end);
        let (first, last) = date_interval(&series.part(range.clone()), index - range.start);
        Self {
            gap: series.mean_of(after.clone()) - series.mean_of(before.clone()),
            interval: range.start + first..=range.start + last,
            before,
            after,
            p_value,
        }
    }

    pub(crate) fn is_significant(&self) -> bool {
        self.p_value.is_some_and(|p| p < SIGNIFICANT) && self.gap.abs() >= FLOOR_SIGMA
    }
}

pub(crate) struct Breaks {
    /// The significant ones, in order.
    pub found: Vec<Break>,
    /// Of the search over the whole series.
    pub p_value: Option<f64>,
}

/// Tests how many breaks there are. `argmax` dates each: it gives the best step within a range.
pub(crate) fn find<E>(
    series: &Series,
    others: Option<Likeness>,
    mut argmax: impl FnMut(Range<usize>) -> Result<Option<usize>, E>,
) -> Result<Breaks, E> {
    let (mut cuts, p_value) = cuts(
        series,
        Test {
            level: SIGNIFICANT,
            others,
        },
    );
    // A break was found before its neighbours were known, so each is dated between them.
    for place in 0..cuts.len() {
        if let Some(index) = argmax(between_neighbours(&cuts, place, series.len()))? {
            cuts[place].0 = index;
        }
    }
    loop {
        let describe = |place: usize| {
            let (index, p_value) = cuts[place];
            Break::at(
                series,
                between_neighbours(&cuts, place, series.len()),
                index,
                Some(p_value),
            )
        };
        let found: Vec<_> = (0..cuts.len()).map(describe).collect();
        match found.iter().position(|found| !found.is_significant()) {
            Some(small) => drop(cuts.remove(small)),
            None => return Ok(Breaks { found, p_value }),
        }
    }
}

pub(crate) fn between_neighbours(cuts: &[Cut], place: usize, days: usize) -> Range<usize> {
    let start = place.checked_sub(1).map_or(0, |previous| cuts[previous].0);
    start..cuts.get(place + 1).map_or(days, |next| next.0)
}

/// The index of the first day after a break, and its p-value.
pub(crate) type Cut = (usize, f64);

/// Every break that passes `test`, in order, and the p-value of the search over the whole series.
pub(crate) fn cuts(series: &Series, test: Test) -> (Vec<Cut>, Option<f64>) {
    let mut cuts = Vec::new();
    let p_value = search(series, 0..series.len(), test, 1.0, &mut cuts);
    cuts.sort_by_key(|cut| cut.0);
    (cuts, p_value)
}

/// Adds the breaks within `range` to `cuts`, and returns the p-value of the first one looked for.
fn search(
    series: &Series,
    range: Range<usize>,
    test: Test,
    cost: f64,
    cuts: &mut Vec<Cut>,
) -> Option<f64> {
    let (found, p_value) = strongest(&series.part(range.clone()), test, cost)?;
    cuts.extend(
        found
            .iter()
            .map(|&(index, p_value)| (range.start + index, p_value)),
    );
    if !found.is_empty() {
        let mut start = range.start;
        for end in found
            .iter()
            .map(|cut| range.start + cut.0)
            .chain([range.end])
        {
            if end - start >= FEWEST_DAYS_TO_SEARCH {
                search(
                    series,
                    start..end,
                    test,
                    (test.level / FURTHER_LEVEL).max(1.0),
                    cuts,
                );
            }
            start = end;
        }
    }
    Some(p_value)
}

/// The one or two significant breaks that best explain `series`, and the search's p-value.
fn strongest(series: &Series, test: Test, cost: f64) -> Option<(Vec<Cut>, f64)> {
    let whole = Test {
        level: test.level / cost,
        ..test
    }
    .run(series, Search::StepOrEpisode)?;
    let mut p_value = (whole.p_value * cost).min(1.0);
    let mut index = whole.fit.span.start;
    if p_value < test.level && whole.fit.span.end < series.len() {
        // Both ends of an episode have to stand on their own, or it is only a step.
        let Range { start, end } = whole.fit.span;
        let stands = |part| {
            let alone = Test {
                level: SIGNIFICANT,
                ..test
            }
            .run(&series.part(part), Search::Step);
            alone.is_some_and(|alone| alone.p_value < SIGNIFICANT)
        };
        if stands(0..end) && stands(start..series.len()) {
            return Some((vec![(start, p_value), (end, p_value)], p_value));
        }
        let step = test.run(series, Search::Step)?;
        (index, p_value) = (
            step.fit.span.start,
            (step.p_value * cost).clamp(p_value, 1.0),
        );
    }
    Some((
        Vec::from_iter((p_value < test.level).then_some((index, p_value))),
        p_value,
    ))
}

/// The first and last index at which a step fits nearly as well as at `index`.
fn date_interval(series: &Series, index: usize) -> (usize, usize) {
    let (days, sums) = (series.len(), Sums::new(series));
    let best = sums.explained(index, days);
    let correlation = super::lag_one(&series.residuals(&(index..days))).clamp(0.0, 0.8);
    let variance = (sums.squares - best).max(0.0) / days.saturating_sub(2).max(1) as f64;
    let slack = DATE_LIKELIHOOD_DROP * variance * super::variance_inflation(correlation);
    let plausible = (1..days).filter(|&other| best - sums.explained(other, days) <= slack);
    plausible.fold((index, index), |(first, last), other| {
        (first.min(other), last.max(other))
    })
}
