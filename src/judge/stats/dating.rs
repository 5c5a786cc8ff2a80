//! Which day a step fell on. The test caps each day, so it cannot tell neighbouring dates apart
//! however large the step is. A date comes from the likelihood of the days as they are.

use super::regression::Regression;

/// Of the Student's t that a day's noise is taken to follow. With its heavy tails a wild day moves no date far.
const TAIL_FREEDOM: f64 = 4.0;
/// It gives that noise a variance of 1.
const TAIL_SCALE: f64 = TAIL_FREEDOM - 2.0;
/// Each round weighs the days by how well the last one fitted them.
const FIT_ROUNDS: usize = 4;

impl Regression<'_> {
    /// Minus twice the log likelihood of a shift, up to a constant.
    pub(super) fn deviance(&self, is_shifted: impl Fn(usize) -> bool) -> f64 {
        let (days, shifts) = (&self.series.residuals, self.regressor(is_shifted));
        let mut previous = [0.0; 3];
        // The level, the step and the value of each day, less what carries over from the day before.
        let innovations = days
            .iter()
            .zip(shifts)
            .zip(&self.lags)
            .map(|((day, shift), lag)| {
                let own = [day.precision, shift * day.precision, day.wide];
                let before = std::mem::replace(&mut previous, own);
                let scale = (1.0 - lag * lag).sqrt().recip();
                [0, 1, 2].map(|at| (own[at] - lag * before[at]) * scale)
            });
        let rows = Vec::from_iter(innovations);
        let mut squares = vec![0.0_f64; rows.len()];
        for _ in 0..FIT_ROUNDS {
            let [mut levels, mut mixed, mut steps, mut by_level, mut by_step] = [0.0; 5];
            for (&[level, step, value], square) in rows.iter().zip(&squares) {
                let weight = (TAIL_SCALE + square).recip();
                levels += weight * level * level;
                mixed += weight * level * step;
                steps += weight * step * step;
                by_level += weight * level * value;
                by_step += weight * step * value;
            }
            let step = (levels * by_step - mixed * by_level) / (levels * steps - mixed * mixed);
            let level = (by_level - mixed * step) / levels;
            for (square, row) in squares.iter_mut().zip(&rows) {
                *square = (row[2] - level * row[0] - step * row[1]).powi(2);
            }
        }
        let each = squares.iter().map(|square| (square / TAIL_SCALE).ln_1p());
        (TAIL_FREEDOM + 1.0) * each.sum::<f64>()
    }
}
