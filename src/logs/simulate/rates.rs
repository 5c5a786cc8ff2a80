//! How the simulated model behaves, and how much that varies from day to day.

use std::ops::Index;

use rand::{Rng, RngExt};
use rand_distr::StandardNormal;

#[derive(Clone, Copy)]
pub enum Rate {
    ReadsPerEdit,
    WriteShare,
    Loops,
    Frustration,
    ThinkingChars,
    BlindEdits,
    FailedEdits,
    Interrupts,
    AdmittedErrors,
    Stops,
    Shortcuts,
    CallsPerTurn,
}

struct Behaviour {
    usual: f64,
    /// The standard deviation of the log of a day's true rate. Counting noise and the mix of work
    /// bring it to what real days show: 0.3 to 0.6 for common events, and 0.8 to 1.2 for rare ones.
    noise: f64,
    /// Degraded over good, as published in anthropics/claude-code issue 42796. 1 where it gives none.
    published: f64,
}

const fn behaviour(usual: f64, noise: f64, published: f64) -> Behaviour {
    Behaviour {
        usual,
        noise,
        published,
    }
}

/// In the order of [`Rate`].
const BEHAVIOURS: [Behaviour; 12] = [
    behaviour(2.0, 0.35, 2.0 / 6.6),
    behaviour(0.049, 0.7, 10.0 / 4.9),
    behaviour(0.0082, 0.8, 21.0 / 8.2),
    behaviour(0.058, 0.7, 9.8 / 5.8),
    behaviour(900.0, 0.4, 600.0 / 2200.0),
    behaviour(0.062, 0.8, 33.7 / 6.2),
    behaviour(0.03, 0.7, 1.0),
    behaviour(0.0009, 0.8, 5.9 / 0.9),
    behaviour(0.0001, 0.8, 0.3 / 0.1),
    behaviour(0.02, 0.8, 1.0),
    behaviour(0.0027, 0.8, 4.7 / 2.7),
    behaviour(10.0, 0.35, 1.0),
];
/// A bad day tends to be bad on several counts at once.
const SHARED_VARIANCE: f64 = 0.15;

/// The log of a multiplier for each rate.
#[derive(Clone, Copy, Default)]
pub struct LogRatios([f64; BEHAVIOURS.len()]);

impl LogRatios {
    /// The published regression, in logs, times `size`. A negative size is an improvement.
    pub fn published(size: f64) -> Self {
        Self(BEHAVIOURS.map(|behaviour| behaviour.published.ln() * size))
    }

    pub fn random(spread: f64, random: &mut impl Rng) -> Self {
        Self(BEHAVIOURS.map(|_| spread * random.sample::<f64, _>(StandardNormal)))
    }

    pub fn times(mut self, rate: Rate, factor: f64) -> Self {
        self.0[rate as usize] += factor.ln();
        self
    }

    pub fn and(self, other: &Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] + other.0[index]))
    }

    pub fn rates(&self) -> Rates {
        Rates(std::array::from_fn(|index| {
            BEHAVIOURS[index].usual * self.0[index].exp()
        }))
    }
}

pub struct Rates([f64; BEHAVIOURS.len()]);

impl Index<Rate> for Rates {
    type Output = f64;

    fn index(&self, rate: Rate) -> &f64 {
        &self.0[rate as usize]
    }
}

/// Each active day's luck.
pub struct DayNoise {
    correlation: f64,
    state: LogRatios,
}

impl DayNoise {
    pub fn new(correlation: f64, random: &mut impl Rng) -> Self {
        Self {
            correlation,
            state: Self::shock(random),
        }
    }

    fn shock(random: &mut impl Rng) -> LogRatios {
        let shared: f64 = random.sample(StandardNormal);
        let own = LogRatios::random((1.0 - SHARED_VARIANCE).sqrt(), random);
        let worse = |index: usize| (BEHAVIOURS[index].published - 1.0).signum();
        LogRatios(std::array::from_fn(|index| {
            own.0[index] + SHARED_VARIANCE.sqrt() * shared * worse(index)
        }))
    }

    pub fn next(&mut self, random: &mut impl Rng) -> LogRatios {
        let (shock, fresh) = (Self::shock(random), (1.0 - self.correlation.powi(2)).sqrt());
        self.state = LogRatios(std::array::from_fn(|index| {
            self.correlation * self.state.0[index] + fresh * shock.0[index]
        }));
        let centred = |index: usize| {
            let noise = BEHAVIOURS[index].noise;
            noise * self.state.0[index] - noise * noise / 2.0
        };
        LogRatios(std::array::from_fn(centred))
    }
}
