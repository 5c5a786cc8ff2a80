//! The size of a difference between two sides of a series, with its interval.

use super::FEWEST_DAYS;
use super::regression::Regression;
use super::series::Series;

pub const SIGNIFICANT: f64 = 0.05;
/// Stands in for a count of zero, whose logarithm does not exist.
pub const HALF_EVENT: f64 = 0.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effect {
    /// The natural log of after over before.
    pub log_ratio: f64,
    /// Half the width of the 95% interval around it.
    pub margin: f64,
    pub p_value: f64,
}

/// `is_after` is given days. `None` if the sides share too little to be compared.
pub fn between(series: &Series, is_after: impl Fn(usize) -> bool) -> Option<Effect> {
    // Weighted events and exposure, before and after.
    let mut strata = vec![(0, [[0.0; 2]; 2]); series.strata];
    for term in &series.terms {
        let (component, sides) = &mut strata[term.count.stratum];
        let side = &mut sides[usize::from(is_after(term.count.day))];
        *component = term.count.component;
        side[0] += term.weight * term.count.events;
        side[1] += term.weight * term.count.exposure;
    }
    let is_shared = |stratum: usize| strata[stratum].1.iter().all(|side| side[1] > 0.0);
    let days_on = |side: bool| {
        let days = series.terms.chunk_by(|a, b| a.index == b.index);
        days.filter(|day| is_after(day[0].count.day) == side)
            .filter(|day| day.iter().any(|term| is_shared(term.count.stratum)))
            .count()
    };
    if days_on(false) == 0 || days_on(true) == 0 || days_on(false) + days_on(true) < 2 * FEWEST_DAYS
    {
        return None;
    }

    // Mantel and Haenszel's ratio for each component.
    let mut terms = vec![[0.0; 2]; series.components.len()];
    for (component, [before, after]) in &strata {
        let exposure = (before[1] + after[1]).max(f64::MIN_POSITIVE);
        terms[*component][0] += before[0] * after[1] / exposure;
        terms[*component][1] += after[0] * before[1] / exposure;
    }
    let (mut sum, mut weights) = (0.0, 0.0);
    for ([before, after], component) in terms.into_iter().zip(series.components) {
        if before + after > 0.0 {
            // Half an event must not turn a fall to none into a rise.
            let floor = (HALF_EVENT / 2.0).min(before.max(after));
            let or_floor = |term: f64| if term > 0.0 { term } else { floor };
            sum += (before + after) * component.sign * (or_floor(after) / or_floor(before)).ln();
            weights += before + after;
        }
    }
    let log_ratio = Some(sum / weights).filter(|ratio| ratio.is_finite())?;
    let test = Regression::new(series).test_shift(|index| is_after(series.residuals[index].day))?;
    // The test caps wild days and the ratio does not, so the interval is widened to agree with the test.
    let error = test
        .standard_error
        .max(log_ratio.abs() / test.t.abs().max(1.0));
    Some(Effect {
        log_ratio,
        margin: test.critical_value(SIGNIFICANT) * error,
        p_value: test.tail(log_ratio / error),
    })
}
