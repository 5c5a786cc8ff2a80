//! How far a day's rate strays from its usual level when nothing has changed.

/// Counting still adds this share of its variance to a share that is near 100%.
const LEAST_SAMPLING: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Noise {
    /// The standard deviation of the log of a day's true rate.
    pub spread: f64,
    /// The variance of sampling, as a multiple of what independent events would give.
    pub dispersion: f64,
    /// Between the true rates of neighbouring active days.
    pub autocorrelation: f64,
}

/// What the events are counted against.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sampling {
    /// An amount of work that is known exactly.
    Poisson,
    /// Trials, each of which is an event or not.
    Binomial,
    /// Another count, with a sampling error of its own.
    Ratio,
}

/// One of the rates that a series combines. Each has a noise of its own on each day.
#[derive(Clone, Copy, Debug)]
pub struct Component {
    pub noise: Noise,
    pub sampling: Sampling,
    /// −1 if it falls when the series rises, else 1.
    pub sign: f64,
    /// Every day that differs is a far day, so a few of those fall in a row by chance.
    pub is_all_or_nothing: bool,
}

impl Component {
    /// Of observed over expected.
    pub fn sampling_variance(&self, expected: f64, exposure: f64) -> f64 {
        let of_events = 1.0 / expected;
        self.noise.dispersion
            * match self.sampling {
                Sampling::Poisson => of_events,
                Sampling::Binomial => (of_events - 1.0 / exposure).max(LEAST_SAMPLING * of_events),
                Sampling::Ratio => of_events + 1.0 / exposure,
            }
    }

    pub fn variance(&self, expected: f64, exposure: f64) -> f64 {
        self.noise.spread.powi(2) + self.sampling_variance(expected, exposure)
    }
}

/// How much larger the variance of a long mean is when neighbouring values are correlated.
pub fn variance_inflation(autocorrelation: f64) -> f64 {
    (1.0 + autocorrelation) / (1.0 - autocorrelation)
}

/// With less noise than this, steps too small to matter would hide the ones that do.
const LEAST_SPREAD: f64 = 0.06;
/// The median distance between two draws of a normal variable, in standard deviations.
const MEDIAN_DISTANCE: f64 = 0.954;

/// The standard deviation of a series that no table knows, from each day to the next.
pub fn day_to_day_spread(logs: &[f64]) -> f64 {
    let distances = Vec::from_iter(logs.windows(2).map(|two| (two[1] - two[0]).abs()));
    (super::median(&distances).unwrap_or(0.0) / MEDIAN_DISTANCE).max(LEAST_SPREAD)
}
