//! Tests a step that many people share. Each person's days give one statistic, so the unit of evidence is the person.

use std::ops::Range;

use statrs::distribution::{Binomial, ContinuousCDF, Discrete, Gamma, StudentsT};

use super::noise::variance_inflation;
use super::series::Series;

/// With fewer, setting the two extremes aside would leave too little.
pub const FEWEST_PEOPLE: usize = 5;
/// Of each person's own days, on each side.
const FEWEST_OWN_DAYS: u32 = 2;
/// One person in this many, at each end, counts only as much as the next.
const ONE_IN: usize = 12;
/// The spread between people that chance alone gives weighs as much as this many people.
const PRIOR_PEOPLE: f64 = 20.0;
/// A person has changed within a fortnight if a step on some day of it has this t. So many do by chance.
pub const CHANGED_FROM_T: f64 = 1.25;
pub const CHANGED_BY_CHANCE: f64 = 0.18;
/// Past that, each further unit of t is e to this power times rarer.
const TAIL_RATE: f64 = 2.3;
/// That law is rough, and a large crowd would show as much. So a turnout must be this many times the usual.
const LEAST_TURNOUT: f64 = 2.4;

/// The chance that so many of `people` change, and by so much. `changed` has the t of each who did.
/// It is the truncated product of their p-values (Zaykin and others, 2002), and the largest counts only as much as the next.
pub fn chance_of_turnout(changed: &[f64], people: usize) -> Option<f64> {
    let mut changed = changed.to_vec();
    changed.sort_by(|a, b| b.total_cmp(a));
    let next = *changed.get(1)?;
    changed[0] = next;
    let least = -CHANGED_BY_CHANCE.ln();
    let surprise: f64 = changed
        .iter()
        .map(|t| least + TAIL_RATE * (t - CHANGED_FROM_T))
        .sum();
    let usual = people as f64 * CHANGED_BY_CHANCE * (least + 1.0);
    if surprise < LEAST_TURNOUT * usual {
        return Some(1.0);
    }
    let counts = Binomial::new(CHANGED_BY_CHANCE, people as u64).ok()?;
    let with = |count: u64| {
        let rest = Gamma::new(count as f64, 1.0).ok()?;
        Some(counts.pmf(count) * rest.sf(surprise - count as f64 * least))
    };
    (1..=people as u64).map(with).sum()
}

/// One person's residuals as running sums, so that any stretch of the calendar is summed at once.
pub struct RunningSums {
    /// Score, information and days, before each day of the calendar.
    before: Vec<(f32, f32, u32)>,
    /// The correlation of one of their days with the next.
    lag: f64,
}

/// What one person's days say of a step.
#[derive(Clone, Copy, Debug)]
pub struct Vote {
    pub t: f64,
    /// One over the standard error of their log ratio.
    pub precision: f64,
}

impl RunningSums {
    pub fn new(series: &Series, autocorrelation: f64, days: usize) -> Self {
        let (mut before, mut sums) = (Vec::with_capacity(days + 1), (0.0, 0.0, 0));
        let mut own_share = 0.0;
        for day in &series.residuals {
            before.resize(day.day + 1, sums);
            sums.0 += (day.value * day.precision) as f32;
            sums.1 += day.precision.powi(2) as f32;
            sums.2 += 1;
            own_share += day.own_share / series.day_count() as f64;
        }
        before.resize(days + 1, sums);
        Self {
            before,
            lag: autocorrelation * own_share,
        }
    }

    /// For a step on `day`, within `days`.
    pub fn vote(&self, days: &Range<usize>, day: usize) -> Option<Vote> {
        let side = |from: usize, to: usize| {
            let (start, end) = (self.before[from], self.before[to]);
            let [score, information] = [end.0 - start.0, end.1 - start.1].map(f64::from);
            let is_enough = end.2 - start.2 >= FEWEST_OWN_DAYS && information > 0.0;
            is_enough.then(|| (score / information, 1.0 / information, end.2 - start.2))
        };
        let (early, late) = (side(days.start, day)?, side(day, days.end)?);
        // Of an AR(1) series: a short mean varies less than a long one would suggest, and neighbouring means move together.
        let [(early_variance, early_reach), (late_variance, late_reach)] =
            [early, late].map(|(_, variance, count)| {
                let reach = (1.0 - self.lag.powi(count as i32)) / (1.0 - self.lag);
                let inflation = variance_inflation(self.lag)
                    - 2.0 * self.lag * reach / f64::from(count) / (1.0 - self.lag);
                (
                    variance * inflation,
                    reach * (variance / f64::from(count)).sqrt(),
                )
            });
        let covariance = self.lag * early_reach * late_reach;
        let precision = (early_variance + late_variance - 2.0 * covariance)
            .sqrt()
            .recip();
        let t = (late.0 - early.0) * precision;
        t.is_finite().then_some(Vote { t, precision })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Consensus {
    /// Positive for a rise.
    pub t: f64,
    freedom: f64,
}

impl Consensus {
    /// Weights and residuals are both winsorised, so that neither a heavy user nor a made-up one decides.
    pub fn of(votes: &[Vote]) -> Option<Self> {
        let people = votes.len();
        (people >= FEWEST_PEOPLE).then_some(())?;
        let ranked = |pick: &dyn Fn(&Vote) -> f64, rank: usize| {
            let mut values = Vec::from_iter(votes.iter().map(pick));
            *values.select_nth_unstable_by(rank, f64::total_cmp).1
        };
        let outer = people.div_ceil(ONE_IN);
        let heaviest = ranked(&|vote| vote.precision, people - 1 - outer);
        let weight = |vote: &Vote| vote.precision.min(heaviest);
        let [lower, upper] =
            [(people - 1) / 2, people / 2].map(|rank| ranked(&|vote| vote.t / weight(vote), rank));
        let residual = |vote: &Vote| vote.t - lower.midpoint(upper) * weight(vote);
        let [lowest, highest] = [outer, people - 1 - outer].map(|rank| ranked(&residual, rank));
        let each = || {
            let bounded = |vote: &Vote| {
                lower.midpoint(upper) * weight(vote) + residual(vote).clamp(lowest, highest)
            };
            votes.iter().map(move |vote| (bounded(vote), weight(vote)))
        };
        let information: f64 = each().map(|(_, weight)| weight * weight).sum();
        let log_ratio = each().map(|(t, weight)| t * weight).sum::<f64>() / information;
        let squares: f64 = each()
            .map(|(t, weight)| (t - log_ratio * weight).powi(2))
            .sum();
        // Tukey and McLaughlin (1963): a winsorised spread is too small by the share that was kept.
        let kept = (people - 1 - 2 * outer) as f64;
        let own_variance = squares * (people - 1) as f64 / kept.powi(2);
        let variance = (PRIOR_PEOPLE + kept * own_variance) / (PRIOR_PEOPLE + kept);
        Some(Self {
            t: log_ratio * (information / variance.max(1.0)).sqrt(),
            freedom: PRIOR_PEOPLE + kept,
        })
    }

    pub fn p_value(&self) -> f64 {
        StudentsT::new(0.0, 1.0, self.freedom).map_or(1.0, |law| 2.0 * law.cdf(-self.t.abs()))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_turnout_has_to_be_large_and_one_size_does_not_decide() {
        let chance = |changed: &[f64], people| chance_of_turnout(changed, people).unwrap();
        let by_count = super::super::chance_of_so_many(6, 12, CHANGED_BY_CHANCE);
        assert!(chance(&[3.0; 6], 12) < by_count / 100.0);
        assert_eq!(chance(&[2.0, 2.0, 2.0, 99.0], 6), chance(&[2.0; 4], 6));
        assert_eq!(chance(&[1.7; 300], 1000), 1.0);
    }

    proptest! {
        #![proptest_config(crate::base::testing::seeded(200))]

        #[test]
        fn past_the_others_one_persons_size_makes_no_difference(
            others in prop::collection::vec((-3.0..3.0, 1.0..9.0), 11),
            times in 1.0..1e9,
            sign in prop::sample::select(vec![-1.0, 1.0]),
        ) {
            let with = |size: f64| {
                let all = others.iter().copied().chain([(sign * 99.0 * size, 9.0 * size)]);
                let votes = Vec::from_iter(all.map(|(t, precision)| Vote { t, precision }));
                Consensus::of(&votes).unwrap().t
            };
            prop_assert_eq!(with(times), with(1.0));
        }
    }
}
