//! How often a series with no break would give as good a fit.
//!
//! Shuffling days as they are would forget that one day resembles the last, and call too much
//! significant. So that resemblance is taken out, the rest is shuffled, the resemblance is put
//! back, and the whole search is repeated.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::fit::{self, Fit, Search};

/// Fixed, so that the same input always gives the same report.
const SEED: u64 = 0xc0a1;
const ROUNDS: u32 = 3999;
/// This many matches pin the p-value down well enough to stop (Besag and Clifford's rule).
const ENOUGH_MATCHES: u32 = 300;
/// Fitting a break to n values hides about this much correlation, divided by n. Chosen by
/// simulation, so that series with a true correlation of 0.4 give p < 0.05 about 5% of the time.
const HIDDEN_CORRELATION: f64 = 10.0;
const MOST_HIDDEN: f64 = 0.45;
const MOST_CORRELATION: f64 = 0.8;

pub(crate) struct Tested {
    pub fit: Fit,
    pub p_value: f64,
}

/// `None` if the series is too short to hold a break.
pub(crate) fn test(values: &[f64], search: Search) -> Option<Tested> {
    let fit = fit::best(values, search)?;
    let residuals = fit::residuals(values, &fit.span);
    let seen = super::lag_one(&residuals);
    // A date that was not searched for hides less.
    let hidden = HIDDEN_CORRELATION
        / if matches!(search, Search::At(_)) {
            2.0
        } else {
            1.0
        };
    let correlation =
        (seen + (hidden / values.len() as f64).min(MOST_HIDDEN)).clamp(0.0, MOST_CORRELATION);
    let before = std::iter::once(0.0).chain(residuals.iter().copied());
    let mut shocks: Vec<_> = residuals
        .iter()
        .zip(before)
        .map(|(now, before)| now - seen * before)
        .collect();
    let centre = super::mean(&shocks);
    shocks.iter_mut().for_each(|shock| *shock -= centre);

    let mut random = ChaCha8Rng::seed_from_u64(SEED);
    let mut series = vec![0.0; values.len()];
    let mut matches = 0;
    for round in 1..=ROUNDS {
        shocks.shuffle(&mut random);
        series[0] = shocks[0] / (1.0 - correlation * correlation).sqrt();
        for index in 1..series.len() {
            series[index] = correlation * series[index - 1] + shocks[index];
        }
        matches += u32::from(fit::best(&series, search)?.strength >= fit.strength);
        if matches == ENOUGH_MATCHES {
            return Some(Tested {
                fit,
                p_value: f64::from(matches) / f64::from(round),
            });
        }
    }
    Some(Tested {
        fit,
        p_value: f64::from(matches + 1) / f64::from(ROUNDS + 1),
    })
}
