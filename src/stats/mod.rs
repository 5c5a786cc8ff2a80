//! Pure functions on slices: finding and testing breaks, and comparing rates.
//! `docs/method.md` gives the reasoning and the measured error rates.

pub(crate) mod breaks;
pub(crate) mod deviations;
pub(crate) mod fit;
pub(crate) mod likeness;
pub(crate) mod permutation;
pub(crate) mod power;
pub(crate) mod ratio;
pub(crate) mod series;

/// A sum of squares this small is only rounding.
const ROUNDING: f64 = 1e-15;

pub(crate) fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

/// The value that `share` of `sorted` lies below, interpolated.
pub(crate) fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let place = share * sorted.len().checked_sub(1)? as f64;
    let (below, above) = (
        sorted[place.floor() as usize],
        sorted[place.ceil() as usize],
    );
    Some(below + (above - below) * place.fract())
}

/// How much each residual resembles the one before, from −1 to 1.
fn lag_one(residuals: &[f64]) -> f64 {
    let squares: f64 = residuals.iter().map(|value| value * value).sum();
    let products: f64 = residuals.windows(2).map(|pair| pair[0] * pair[1]).sum();
    if squares > ROUNDING {
        products / squares
    } else {
        0.0
    }
}

/// How much larger the variance of a mean is when neighbouring values are correlated.
fn variance_inflation(correlation: f64) -> f64 {
    (1.0 + correlation) / (1.0 - correlation)
}

/// Benjamini and Hochberg's adjusted p-values: the false discovery rate at which each would count.
pub(crate) fn false_discovery_rates(p_values: &[Option<f64>]) -> Vec<Option<f64>> {
    let tested: Vec<f64> = p_values.iter().flatten().copied().collect();
    let scaled = |p: f64| {
        p * tested.len() as f64 / tested.iter().filter(|&&other| other <= p).count() as f64
    };
    let adjusted = |p: f64| {
        tested
            .iter()
            .filter(|&&other| other >= p)
            .map(|&other| scaled(other))
            .fold(1.0, f64::min)
    };
    p_values.iter().map(|p| p.map(adjusted)).collect()
}

#[cfg(test)]
mod tests;
