//! The smallest change that a search would find four times in five.

use statrs::distribution::{ContinuousCDF, StudentsT};
use statrs::function::factorial::ln_binomial;

use super::deviations::Tally;
use super::fit::{self, Search};
use super::likeness;
use super::permutation::Test;
use super::series::Series;

/// A search of n days is as many chances as this share of n separate tests, by simulation.
const CHANCES_A_DAY: f64 = 0.35;
/// The product of the two sides' shares, for a break somewhere in the middle third.
const BALANCE: f64 = 0.22;
/// Sizes are tried in steps of 2%, up to a factor of about 50.
const STEP: f64 = 0.02;
const STEPS: u32 = 200;

/// As the size of a log ratio. `tallies` are those behind `series`, each with its day-to-day
/// variance, and `direction` is the sign of the change. `None` if no change would be found.
pub(crate) fn detectable(
    series: &Series,
    tallies: &[(Tally, f64)],
    test: Test,
    search: Search,
    direction: f64,
) -> Option<f64> {
    let (days, fit) = (series.len() as f64, fit::best(series, search)?);
    let (chances, balance, side) = match search {
        Search::At(index) => (
            1.0,
            index as f64 * (days - index as f64) / (days * days),
            index,
        ),
        _ => (CHANCES_A_DAY * days, BALANCE, series.len() / 3),
    };
    // Shuffling so few days would put them in the same order too often.
    if 2.0 * (-ln_binomial(series.len() as u64, side as u64)).exp() >= test.level {
        return None;
    }
    let t = StudentsT::new(0.0, 1.0, days - 2.0).ok()?;
    let needed = t.inverse_cdf(1.0 - test.level / chances / 2.0) + t.inverse_cdf(0.8);
    // A fitted break takes some of the noise with it, as if it had this many parameters.
    let freedom = (days - if chances > 1.0 { 6.0 } else { 2.0 }).max(days / 2.0);
    let scale = series
        .residuals(&fit.span)
        .iter()
        .map(|left| left * left)
        .sum::<f64>()
        / freedom;
    let inflation =
        super::variance_inflation(likeness::correlation(series, &fit, search, test.others));
    let is_found = |size: &f64| {
        let factor = (direction * size).exp();
        let (mut gap, mut weight) = (0.0, 0.0);
        for &(tally, day_variance) in tallies {
            let changed = Tally {
                expected: tally.expected * (1.0 + factor) / 2.0,
                ..tally
            };
            let at = |observed| {
                Tally {
                    observed,
                    ..changed
                }
                .deviation()
            };
            gap +=
                changed.weight(day_variance) * (at(tally.expected * factor) - at(tally.expected));
            weight += changed.weight(day_variance);
        }
        (gap / weight).abs() >= needed * (scale * inflation / (weight * balance)).sqrt()
    };
    let sizes = Vec::from_iter((1..=STEPS).map(|step| STEP * f64::from(step)));
    sizes
        .get(sizes.partition_point(|size| !is_found(size)))
        .copied()
}
