//! How often a series with no break would give as good a fit.
//!
//! The days are shuffled and the whole search is repeated, which is exact if they are independent.
//! Where one day resembles the last, that resemblance is put back into each shuffle.

use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::fit::{self, Fit, Search, Sums};
use super::likeness::{self, Likeness};
use super::series::Series;

/// Fixed, so that the same input always gives the same report.
const SEED: u64 = 0xc0a1;
const ROUNDS: u32 = 3999;
/// This many matches pin the p-value down well enough to stop (Besag and Clifford's rule).
const ENOUGH_MATCHES: u32 = 200;
/// So do this many, once the p-value is several times the level.
const ENOUGH_TO_DISMISS: u32 = 20;
const DISMISSED_FROM: f64 = 4.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Test {
    /// The p-value from which a break is dismissed.
    pub level: f64,
    pub others: Option<Likeness>,
}

pub(crate) struct Tested {
    pub fit: Fit,
    pub p_value: f64,
}

impl Test {
    /// `None` if the series is too short to hold a break.
    pub(crate) fn run(self, series: &Series, search: Search) -> Option<Tested> {
        let fit = fit::best(series, search)?;
        let correlation = likeness::correlation(series, &fit, search, self.others);
        let centre = series.mean_of(0..series.len());
        let days = series.values.iter().zip(&series.weights);
        let mut shocks: Vec<_> = days
            .map(|(value, weight)| ((value - centre) * weight.sqrt(), weight.sqrt()))
            .collect();

        let (mut random, mut shuffled) = (ChaCha8Rng::seed_from_u64(SEED), series.clone());
        let (mut matches, fresh) = (0, (1.0 - correlation * correlation).sqrt());
        let mut sums = Sums::new(series);
        for round in 1..=ROUNDS {
            shocks.shuffle(&mut random);
            let mut level = shocks[0].0;
            for (day, &(shock, scale)) in shocks.iter().enumerate() {
                level = if day == 0 {
                    level
                } else {
                    correlation * level + fresh * shock
                };
                (shuffled.values[day], shuffled.weights[day]) = (level / scale, scale * scale);
            }
            sums.refill(&shuffled);
            // The same days in another order add up with other rounding.
            matches += u32::from(sums.reaches(search, fit.strength - 1e-6));
            let p_value = f64::from(matches) / f64::from(round);
            if matches == ENOUGH_MATCHES
                || (matches >= ENOUGH_TO_DISMISS && p_value > DISMISSED_FROM * self.level)
            {
                return Some(Tested { fit, p_value });
            }
        }
        Some(Tested {
            fit,
            p_value: f64::from(matches + 1) / f64::from(ROUNDS + 1),
        })
    }
}
