//! Finds the step, or the passing episode, that best explains a series. It tests nothing.

use std::ops::Range;

use super::series::Series;

/// An episode has one more date to choose than a step, so it must explain more to be preferred.
/// In units of twice the log likelihood; a little above Schwarz's ln(n) for two months of days.
const EPISODE_PENALTY: f64 = 4.5;
/// In long series an episode's ends are tried at about this many places, and refined afterwards.
const EPISODE_GRID: usize = 80;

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
        let centre = series.mean_of(0..series.len());
        let start = || {
            let mut sums = Vec::with_capacity(series.len() + 1);
            sums.push(0.0);
            sums
        };
        let mut sums = Self {
            running: start(),
            weights: start(),
            squares: 0.0,
        };
        for (day, (value, weight)) in series.values.iter().zip(&series.weights).enumerate() {
            sums.running
                .push(sums.running[day] + weight * (value - centre));
            sums.weights.push(sums.weights[day] + weight);
            sums.squares += weight * (value - centre) * (value - centre);
        }
        sums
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
        let strength = -(self.days() as f64) * (1.0 - share).max(1e-9).ln() - penalty;
        Some(Fit { span, strength })
    }
}

pub(crate) fn best(series: &Series, search: Search) -> Option<Fit> {
    let (days, sums) = (series.len(), Sums::new(series));
    let side = shortest_side(days);
    let starts = match search {
        Search::At(index) => (1..days).contains(&index).then_some(index..index + 1)?,
        _ => side..(days + 1).checked_sub(side)?,
    };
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
