//! Finds the step, or the passing episode, that best explains a series. It tests nothing.

use std::ops::Range;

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
    pub squares: f64,
}

impl Sums {
    pub(super) fn new(values: &[f64]) -> Self {
        let centre = super::mean(values);
        let mut running = Vec::with_capacity(values.len() + 1);
        let (mut total, mut squares) = (0.0, 0.0);
        running.push(total);
        for value in values {
            total += value - centre;
            squares += (value - centre) * (value - centre);
            running.push(total);
        }
        Self { running, squares }
    }

    /// The sum of squares that a level of its own for `start..end` explains.
    pub(super) fn explained(&self, start: usize, end: usize) -> f64 {
        let (all, inside) = (self.running.len() - 1, end - start);
        let sum = self.running[end] - self.running[start];
        sum * sum * all as f64 / (inside * (all - inside)) as f64
    }

    fn strength(&self, explained: f64) -> f64 {
        let share = if self.squares > 0.0 {
            explained / self.squares
        } else {
            0.0
        };
        -((self.running.len() - 1) as f64) * (1.0 - share).max(1e-12).ln()
    }
}

pub(crate) fn best(values: &[f64], search: Search) -> Option<Fit> {
    let (days, sums) = (values.len(), Sums::new(values));
    let side = shortest_side(days);
    let starts = match search {
        Search::At(index) => (1..days).contains(&index).then_some(index..index + 1)?,
        _ => side..(days + 1).checked_sub(side)?,
    };
    let consider = |best: &mut Option<(f64, Range<usize>)>, span: Range<usize>| {
        let explained = sums.explained(span.start, span.end);
        if best.as_ref().is_none_or(|(most, _)| explained > *most) {
            *best = Some((explained, span));
        }
    };
    let (mut step, mut episode) = (None, None);
    starts
        .clone()
        .for_each(|start| consider(&mut step, start..days));
    if search == Search::StepOrEpisode {
        let stride = days.div_ceil(EPISODE_GRID);
        for start in starts.clone().step_by(stride) {
            (start + side..starts.end)
                .step_by(stride)
                .for_each(|end| consider(&mut episode, start..end));
        }
    }
    let fit = |(explained, span), penalty| Fit {
        span,
        strength: sums.strength(explained) - penalty,
    };
    let step = fit(step?, 0.0);
    let episode = episode.map(|found| fit(found, EPISODE_PENALTY));
    Some(
        episode
            .filter(|episode| episode.strength > step.strength)
            .unwrap_or(step),
    )
}

/// What is left of `values` once `span` and the rest each have their own level.
pub(super) fn residuals(values: &[f64], span: &Range<usize>) -> Vec<f64> {
    let inside: f64 = values[span.clone()].iter().sum();
    let outside = (values.iter().sum::<f64>() - inside) / (values.len() - span.len()) as f64;
    let level = |index| {
        if span.contains(&index) {
            inside / span.len() as f64
        } else {
            outside
        }
    };
    values
        .iter()
        .enumerate()
        .map(|(index, value)| value - level(index))
        .collect()
}
