//! One value a day, each with the weight of what is known about it.

use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub(crate) struct Series {
    pub values: Vec<f64>,
    /// In inverse proportion to each value's variance.
    pub weights: Vec<f64>,
}

impl Series {
    pub(crate) fn even(values: &[f64]) -> Self {
        Self {
            values: values.to_vec(),
            weights: vec![1.0; values.len()],
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.values.len()
    }

    pub(crate) fn part(&self, range: Range<usize>) -> Self {
        Self {
            values: self.values[range.clone()].to_vec(),
            weights: self.weights[range].to_vec(),
        }
    }

    pub(crate) fn mean_of(&self, days: impl Iterator<Item = usize> + Clone) -> f64 {
        let total: f64 = days
            .clone()
            .map(|day| self.weights[day] * self.values[day])
            .sum();
        total
            / days
                .map(|day| self.weights[day])
                .sum::<f64>()
                .max(f64::MIN_POSITIVE)
    }

    /// What is left once `span` and the rest each have their own level, all on one scale.
    pub(crate) fn residuals(&self, span: &Range<usize>) -> Vec<f64> {
        let inside = self.mean_of(span.clone());
        let outside = self.mean_of((0..span.start).chain(span.end..self.len()));
        let residual = |day| {
            let level = if span.contains(&day) { inside } else { outside };
            (self.values[day] - level) * self.weights[day].sqrt()
        };
        (0..self.len()).map(residual).collect()
    }
}
