//! Pure functions on slices: the model of a daily series, and its tests.
//! `docs/method.md` gives the reasoning and the measured error rates.

pub mod calibration;
mod dating;
pub mod effect;
pub mod manner;
pub mod noise;
pub mod people;
pub mod regression;
pub mod search;
pub mod series;

use statrs::distribution::{Binomial, DiscreteCDF};

/// On each side of a step, and within an episode.
pub const FEWEST_DAYS: usize = 3;

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

pub fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let upper = sorted.get(sorted.len() / 2)?;
    Some(sorted[(sorted.len() - 1) / 2].midpoint(*upper))
}

/// The value that `share` of `sorted` lies below, interpolated.
pub fn quantile(sorted: &[f64], share: f64) -> Option<f64> {
    let place = share * sorted.len().checked_sub(1)? as f64;
    let (below, above) = (
        sorted[place.floor() as usize],
        sorted[place.ceil() as usize],
    );
    Some(below + (above - below) * place.fract())
}

/// The chance of `count` or more in `tries`, if each has a chance of `share`.
pub fn chance_of_so_many(count: usize, tries: usize, share: f64) -> f64 {
    match (Binomial::new(share, tries as u64), count.checked_sub(1)) {
        (Ok(chances), Some(fewer)) => chances.sf(fewer as u64),
        _ => 1.0,
    }
}

/// Benjamini and Hochberg's adjusted p-values: the false discovery rate at which each would count.
pub fn false_discovery_rates(p_values: &[Option<f64>]) -> Vec<Option<f64>> {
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
