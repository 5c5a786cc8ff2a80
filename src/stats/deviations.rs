//! Turns counts into a series: how far each day is from what its mix of work would usually give.

/// Added to both counts, so that a day with none has a logarithm, and one that is bounded.
const PADDING_EVENTS: f64 = 1.0;
const PADDING_SHARE: f64 = 0.1;
/// Of the variance of counting, for a share near 100%.
const LEAST_COUNTING: f64 = 0.1;
/// A first guess at the variance of the difference between two days, to weigh them by.
const USUAL_STEP_VARIANCE: f64 = 0.2;
/// In variances. A break is one large step, and is no part of the noise.
const LARGEST_STEP: f64 = 6.0;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub observed: f64,
    pub expected: f64,
    /// What the denominator adds to the variance of counting. For a share, it takes some away.
    pub exposure_variance: f64,
}

impl Tally {
    /// About the log of observed over expected. It is 0 on average, however few events there are.
    pub(crate) fn deviation(&self) -> f64 {
        let padded = self.expected * (1.0 + PADDING_SHARE) + PADDING_EVENTS;
        let log = ((self.observed - self.expected) / padded).ln_1p();
        log * padded / self.expected + 1.0 / (2.0 * self.expected + 3.0)
    }

    pub(crate) fn sampling_variance(&self) -> f64 {
        (1.0 / self.expected + self.exposure_variance).max(LEAST_COUNTING / self.expected)
    }

    pub(crate) fn weight(&self, day_variance: f64) -> f64 {
        1.0 / (day_variance + self.sampling_variance())
    }
}

/// How much the true rate varies between days, from the steps between neighbours.
pub(crate) fn day_variance(days: &[Tally]) -> f64 {
    let (mut excess, mut total) = (0.0, f64::MIN_POSITIVE);
    for pair in days.windows(2) {
        let sampling = pair[0].sampling_variance() + pair[1].sampling_variance();
        let (step, usual) = (
            pair[1].deviation() - pair[0].deviation(),
            USUAL_STEP_VARIANCE + sampling,
        );
        excess += ((step * step).min(LARGEST_STEP * usual) - sampling) / (usual * usual);
        total += 1.0 / (usual * usual);
    }
    (excess / total / 2.0).max(0.0)
}
