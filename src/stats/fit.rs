//! Finds the step, or the passing episode, that best explains a series. It tests nothing.

use std::ops::Range;

use super::series::Series;

/// An episode has one more date to choose than a step, so it must explain more to be preferred.
/// In units of twice the log likelihood; a little above Schwarz's ln(n) for two months of days.
const EPISODE_PENALTY: f64 = 4.5;
/// In long series an episode's ends are tried at about this many places, and refined afterwards.
const EPISODE_GRID: usize = 80;
/// The share of the squares that even a perfect fit is taken to leave.
const LEAST_LEFT: f64 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Search {
    Step,
    StepOrEpisode,
    /// Only a step at this index.
    At(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fit {
    /// The values at another level than the rest. For a step, it runs to the end.
    pub span: Range<usize>,
    /// Twice the log likelihood ratio against one level throughout.
    pub strength: f64,
}

/// A break needs this many days on each side. `queries/inflection.sql` has the same rule.
pub(crate) fn shortest_side(days: usize) -> usize {
    (days * 15 / 100).clamp(3, 5)
}

/// Running sums of the centred values, which give any span's fit in constant time.
pub(super) struct Sums {
    running: Vec<f64>,
    weights: Vec<f64>,
    pub squares: f64,
}

impl Sums {
    pub(super) fn new(series: &Series) -> Self {
        let mut sums = Self {
            running: Vec::new(),
            weights: Vec::new(),
            squares: 0.0,
        };
        sums.refill(series);
        sums
    }

    pub(super) fn refill(&mut self, series: &Series) {
        let centre = series.mean_of(0..series.len());
        self.running.resize(series.len() + 1, 0.0);
        self.weights.resize(series.len() + 1, 0.0);
        let (mut running, mut weights, mut squares) = (0.0, 0.0, 0.0);
        let days = series.values.iter().zip(&series.weights);
        for ((value, weight), sums) in
            days.zip(self.running[1..].iter_mut().zip(&mut self.weights[1..]))
        {
            running += weight * (value - centre);
            weights += weight;
            squares += weight * (value - centre) * (value - centre);
            (*sums.0, *sums.1) = (running, weights);
        }
        self.squares = squares;
    }

    /// Whether `best` would find a fit this strong. Shuffles ask only that, and it needs no division.
    pub(super) fn reaches(&self, search: Search, strength: f64) -> bool {
        let (days, all) = (self.days(), self.weights[self.days()]);
        let Some(starts) = starts(days, search) else {
            return false;
        };
        if strength <= 0.0 || self.squares <= super::ROUNDING {
            return strength <= 0.0;
        }
        let needed = |penalty: f64| {
            let left = (-(strength + penalty) / days as f64).exp();
            (left >= LEAST_LEFT).then_some((1.0 - left) * self.squares / all)
        };
        let is_enough = |needed: f64, start: usize, running: f64, weights: f64| {
            let (sum, inside) = (running - self.running[start], weights - self.weights[start]);
            sum * sum >= needed * (inside * (all - inside)).max(f64::MIN_POSITIVE)
        };
        let has_step = |needed| {
            starts
                .clone()
                .any(|start| is_enough(needed, start, self.running[days], all))
        };
        let (side, stride) = (shortest_side(days), days.div_ceil(EPISODE_GRID));
        let has_episode = |needed| {
            starts.clone().step_by(stride).any(|start| {
                let ends = (start + side).min(starts.end)..starts.end;
                let ends = self.running[ends.clone()].iter().zip(&self.weights[ends]);
                let is_end = |(&running, &weights)| is_enough(needed, start, running, weights);
                match stride {
                    // With no early exit, the compiler takes several ends at a time.
                    1 => ends.fold(false, |found, end| found | is_end(end)),
                    _ => ends.step_by(stride).any(is_end),
                }
            })
        };
        needed(0.0).is_some_and(has_step)
            || (search == Search::StepOrEpisode && needed(EPISODE_PENALTY).is_some_and(has_episode))
    }

    fn days(&self) -> usize {
        self.running.len() - 1
    }

    /// The sum of squares that a level of its own for `start..end` explains.
    pub(super) fn explained(&self, start: usize, end: usize) -> f64 {
        let (all, inside) = (
            self.weights[self.days()],
            self.weights[end] - self.weights[start],
        );
        let sum = self.running[end] - self.running[start];
        sum * sum * all / (inside * (all - inside)).max(f64::MIN_POSITIVE)
    }

    /// The span that explains most, the first of equals.
    fn best(&self, spans: impl Iterator<Item = Range<usize>>, penalty: f64) -> Option<Fit> {
        let each = spans.map(|span| (self.explained(span.start, span.end), span));
        let (explained, span) =
            each.reduce(|best, next| if next.0 > best.0 { next } else { best })?;
        let share = if self.squares > super::ROUNDING {
            explained / self.squares
        } else {
            0.0
        };
        let strength = -(self.days() as f64) * (1.0 - share).max(LEAST_LEFT).ln() - penalty;
        Some(Fit { span, strength })
    }
}

fn starts(days: usize, search: Search) -> Option<Range<usize>> {
    let side = shortest_side(days);
    match search {
        Search::At(index) => (1..days).contains(&index).then_some(index..index + 1),
        _ => Some(side..(days + 1).checked_sub(side)?),
    }
}

pub(crate) fn best(series: &Series, search: Search) -> Option<Fit> {
    let (days, sums) = (series.len(), Sums::new(series));
    let (side, starts) = (shortest_side(days), starts(days, search)?);
    let step = sums.best(starts.clone().map(|start| start..days), 0.0)?;
    if search != Search::StepOrEpisode {
        return Some(step);
    }
    let (stride, last) = (days.div_ceil(EPISODE_GRID), starts.end);
    let from = |start| {
        (start + side..last)
            .step_by(stride)
            .map(move |end| start..end)
    };
    let episode = sums.best(starts.step_by(stride).flat_map(from), EPISODE_PENALTY);
    Some(
        episode
            .filter(|episode| episode.strength > step.strength)
            .unwrap_or(step),
    )
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(crate::testing::seeded(200))]

    #[test]
    fn the_quick_question_agrees_with_the_search(days in proptest::collection::vec((-3.0..3.0, 0.1..4.0), 6..170)) {
        let (values, weights) = days.into_iter().unzip();
        let series = Series { values, weights };
        for search in [Search::Step, Search::StepOrEpisode, Search::At(2)] {
            let strength = best(&series, search).unwrap().strength;
            let reaches = [-1e-6, 1e-6].map(|more| Sums::new(&series).reaches(search, strength + more));
            proptest::prop_assert_eq!(reaches, [true, false]);
        }
    }
}
