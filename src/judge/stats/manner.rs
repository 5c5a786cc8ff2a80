//! Tests whether many habits step at once. Each has a weight by how far models usually differ in
//! it, so this is the score test for a change like one of model, in whatever direction.

use std::ops::{Range, RangeInclusive};

use statrs::distribution::{ChiSquared, ContinuousCDF, FisherSnedecor};

use super::FEWEST_DAYS;
use super::search::{DATE_DEVIANCE, effective_tests};
use super::series::{CAP, PRIOR_DAYS};

/// Added to a share's variance, so that a few cases of a habit that is hardly ever seen say little.
const PADDING: f64 = 0.02;
/// A habit that these days never vary in might have.
const LEAST_VARIANCE: f64 = 0.02;
/// The mean square of the correlation of two habits. With it, fifty are worth about twenty that are independent.
const SHARED_VARIANCE: f64 = 0.02;
/// Habits drift with the work, by this share of a day's variance, and more days do not average that away.
const DRIFT: f64 = 0.05;
/// That a history's days vary no more in the step's own direction than in any other weighs as much as this many of them.
const DIRECTION_PRIOR_DAYS: f64 = 30.0;
/// The squared sizes of real switches of model vary as a χ² with this many degrees of freedom does.
const SWITCH_FREEDOM: f64 = 4.0;
/// Their first days show this share of the squared distance between two models' whole histories.
const SWITCH_SHARE: f64 = 0.55;

/// Standard deviations of a share, on the scale 2·asin(√share).
#[derive(Clone, Copy, Debug)]
pub struct HabitNoise {
    pub day_spread: f64,
    /// Of the difference between two models.
    pub model_spread: f64,
}

#[derive(Clone, Debug)]
pub struct HabitDay {
    pub day: usize,
    /// For each habit, the responses that showed it and those that could have.
    pub counts: Vec<[f64; 2]>,
}

/// One habit over the days of a series.
struct Column {
    /// Each day's distance from the usual share in standard deviations, and one over that deviation.
    days: Vec<[f64; 2]>,
    /// Before each place: the sums of precision², of value × precision, and of that squared.
    sums: Vec<[f64; 3]>,
    /// The variance of its values: 1, less what the padding takes.
    variance: f64,
    model_variance: f64,
}

/// One habit on the two sides of a place.
#[derive(Clone, Copy, Default)]
struct Contrast {
    z: f64,
    /// z², less what each day adds by itself. So only days that agree with each other count.
    agreement: f64,
    /// The z² that a usual switch of model would give. It is 0 if a side has no occasion.
    weight: f64,
    /// On each side, per unit of precision.
    means: [f64; 2],
}

pub struct MannerSeries {
    days: Vec<usize>,
    habits: Vec<Column>,
}

#[derive(Clone, Debug)]
pub struct MannerShift {
    /// These are as in a `Shift`.
    pub start: usize,
    pub interval: RangeInclusive<usize>,
    pub p_value: f64,
    /// How much each habit bears it out.
    pub support: Vec<f64>,
}

impl Column {
    fn new(counts: impl Iterator<Item = [f64; 2]> + Clone, noise: HabitNoise) -> Self {
        let weight = |occasions: f64| occasions / (1.0 + occasions * noise.day_spread.powi(2));
        let share = |[shown, occasions]: [f64; 2]| shown / occasions.max(1.0);
        let information: f64 = counts.clone().map(|day| weight(day[1])).sum();
        let total: f64 = counts.clone().map(|day| weight(day[1]) * share(day)).sum();
        let usual = total / information.max(f64::MIN_POSITIVE);
        let padded = usual * (1.0 - usual) + PADDING;
        let days = Vec::from_iter(counts.map(|day| {
            let precision = weight(day[1]).sqrt();
            let value = (share(day) - usual) / padded.sqrt() * precision;
            [value.clamp(-CAP, CAP), precision]
        }));
        let running = days.iter().scan([0.0; 3], |sums, [value, precision]| {
            let more = [
                precision * precision,
                value * precision,
                (value * precision).powi(2),
            ];
            *sums = [0, 1, 2].map(|at| sums[at] + more[at]);
            Some(*sums)
        });
        Self {
            sums: [[0.0; 3]].into_iter().chain(running).collect(),
            days,
            variance: (1.0 - PADDING / padded).max(LEAST_VARIANCE),
            model_variance: noise.model_spread.powi(2),
        }
    }

    fn contrast(&self, place: usize) -> Contrast {
        let (before, all) = (self.sums[place], self.sums[self.days.len()]);
        let after = [0, 1, 2].map(|at| all[at] - before[at]);
        if before[0] <= 0.0 || after[0] <= 0.0 {
            return Contrast::default();
        }
        let variance = before[0].recip() + after[0].recip();
        let means = [before, after].map(|side| side[1] / side[0]);
        let z = (means[1] - means[0]) / variance.sqrt();
        let own = before[2] / before[0].powi(2) + after[2] / after[0].powi(2);
        Contrast {
            z,
            agreement: z * z - own / variance,
            weight: self.model_variance / variance,
            means,
        }
    }
}

impl MannerSeries {
    pub fn new<'d>(days: impl Iterator<Item = &'d HabitDay> + Clone, noise: &[HabitNoise]) -> Self {
        let column = |(habit, &noise)| {
            Column::new(
                days.clone().map(move |day: &HabitDay| day.counts[habit]),
                noise,
            )
        };
        Self {
            habits: noise.iter().enumerate().map(column).collect(),
            days: days.clone().map(|day| day.day).collect(),
        }
    }

    /// The places at which a step leaves enough days on each side.
    pub fn inner_places(&self) -> Range<usize> {
        FEWEST_DAYS..(self.days.len() + 1).saturating_sub(FEWEST_DAYS)
    }

    fn contrasts(&self, place: usize) -> Vec<Contrast> {
        self.habits.iter().map(|own| own.contrast(place)).collect()
    }

    /// Over the habits, of `each` times the habit's variance.
    fn sum(&self, contrasts: &[Contrast], each: impl Fn(&Contrast) -> f64) -> f64 {
        let both = contrasts.iter().zip(&self.habits);
        both.map(|(own, habit)| each(own) * habit.variance).sum()
    }

    /// The weighted mean of z², less what noise gives. The strongest habit counts only as much as
    /// the next, so that no single one is a change of manner.
    fn excess(&self, contrasts: &[Contrast]) -> f64 {
        let (mut sum, mut top) = (0.0, [0.0_f64; 2]);
        for support in contrasts.iter().map(|own| own.weight * own.agreement) {
            sum += support;
            top = [top[0].max(support), top[1].max(support.min(top[0]))];
        }
        (sum - top[0] + top[1]) / self.sum(contrasts, |own| own.weight).max(f64::MIN_POSITIVE)
    }

    /// The days' variance about their own side, as a multiple of the usual. Work that differs from
    /// day to day moves the same habits each time, so it is measured along the step too.
    fn noise(&self, contrasts: &[Contrast], place: usize) -> f64 {
        let (mut along, mut squares, mut freedom) = (vec![0.0; self.days.len()], 0.0, [0.0; 2]);
        for (own, habit) in contrasts.iter().zip(&self.habits) {
            for (at, [value, precision]) in habit.days.iter().enumerate() {
                let left = value - precision * own.means[usize::from(at >= place)];
                along[at] += own.weight * own.z * left;
                squares += own.weight * left * left;
            }
            let days = habit.days.iter().filter(|day| day[1] > 0.0).count();
            let spare = days.saturating_sub(2) as f64 * habit.variance;
            freedom[0] += own.weight * spare;
            freedom[1] += (own.weight * own.z).powi(2) * spare;
        }
        let prior = PRIOR_DAYS * self.sum(contrasts, |own| own.weight);
        let overall = (prior + squares) / (prior + freedom[0]);
        let length = self.sum(contrasts, |own| (own.weight * own.z).powi(2));
        let prior = DIRECTION_PRIOR_DAYS * length.max(f64::EPSILON);
        let along: f64 = along.iter().map(|left| left * left).sum();
        (prior * overall + along) / (prior + freedom[1])
    }

    /// How much drift adds to the variance of the difference between the two sides.
    fn inflation(&self, place: usize) -> f64 {
        1.0 + DRIFT * (place * (self.days.len() - place)) as f64 / self.days.len() as f64
    }

    /// That of 1 + excess ÷ noise where nothing has changed, by Satterthwaite's approximation.
    fn null_law(&self, contrasts: &[Contrast]) -> Option<FisherSnedecor> {
        let both = contrasts.iter().zip(&self.habits);
        let squares: f64 = both
            .map(|(own, habit)| (own.weight * habit.variance).powi(2))
            .sum();
        let independent =
            (squares / self.sum(contrasts, |own| own.weight).powi(2) + SHARED_VARIANCE).recip();
        let days = PRIOR_DAYS + self.days.len() as f64 - 2.0;
        FisherSnedecor::new(independent, independent * days).ok()
    }

    /// The step at one of `places` that fits best. Its p-value allows for that search.
    pub fn best_step(&self, places: Range<usize>) -> Option<MannerShift> {
        let fit = |place| {
            (
                place,
                (1.0 + self.excess(&self.contrasts(place))) / self.inflation(place),
            )
        };
        let fits = Vec::from_iter(places.clone().map(fit));
        let &(place, best) = fits.iter().max_by(|a, b| a.1.total_cmp(&b.1))?;
        let contrasts = self.contrasts(place);
        let (law, noise) = (self.null_law(&contrasts)?, self.noise(&contrasts, place));
        let statistic = (1.0 + self.excess(&contrasts) / noise) / self.inflation(place);
        (statistic.is_finite()).then_some(())?;
        let is_near =
            |fit: &&(usize, f64)| law.freedom_1() * (best - fit.1) / noise <= DATE_DEVIANCE;
        let mut near = fits.iter().filter(is_near).map(|fit| fit.0);
        let [first, last] = [near.clone().next()?, near.next_back()?];
        Some(MannerShift {
            start: self.days[place],
            interval: self.days[first - 1]..=self.days[last],
            p_value: (law.sf(statistic) * effective_tests(places.len())).min(1.0),
            support: contrasts
                .iter()
                .map(|own| own.weight * own.agreement)
                .collect(),
        })
    }

    /// The squared distance between the two sides of `place`, where a usual switch of model is about 1, and its standard error.
    pub fn distance(&self, place: usize) -> [f64; 2] {
        let contrasts = self.contrasts(place);
        let sum = |each: fn(&Contrast) -> f64| contrasts.iter().map(each).sum::<f64>();
        let habits = self.sum(&contrasts, |_| 1.0);
        let error = (2.0 * habits * (1.0 + habits * SHARED_VARIANCE)).sqrt();
        [sum(|own| own.agreement), error].map(|own| own / sum(|own| own.weight))
    }

    /// The chance that a search at `level` would find a switch of model in just the last days.
    pub fn power(&self, level: f64) -> Option<f64> {
        let place = self.inner_places().next_back()?;
        let contrasts = self.contrasts(place);
        let level = level / effective_tests(self.inner_places().len());
        let needed =
            self.null_law(&contrasts)?.inverse_cdf(1.0 - level) * self.inflation(place) - 1.0;
        // No day counts for more than the cap.
        let most = CAP.powi(2) * (FEWEST_DAYS - 1) as f64;
        let usual = self.sum(&contrasts, |own| own.weight * own.weight.min(most))
            / self.sum(&contrasts, |own| own.weight);
        let share = Some(needed * self.noise(&contrasts, place) / (SWITCH_SHARE * usual))
            .filter(|own| own.is_finite())?;
        Some(
            ChiSquared::new(SWITCH_FREEDOM)
                .ok()?
                .sf(SWITCH_FREEDOM * share),
        )
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    /// Of 13 days of 40 habits, when `moved` of them go from 20% to 80% on the last `days`.
    fn found(seed: u64, moved: usize, days: usize) -> Option<usize> {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let all = Vec::from_iter((0..13).map(|day| {
            let count = |habit| {
                let usual = if habit < moved && day + days >= 13 {
                    0.8
                } else {
                    0.2
                };
                let share = usual + random.random_range(-0.14..0.14);
                [
                    (0..40).filter(|_| random.random_bool(share)).count() as f64,
                    40.0,
                ]
            };
            HabitDay {
                day,
                counts: (0..40).map(count).collect(),
            }
        }));
        let noise = HabitNoise {
            day_spread: 0.2,
            model_spread: 0.5,
        };
        let series = MannerSeries::new(all.iter(), &[noise; 40]);
        let best = series.best_step(series.inner_places())?;
        (best.p_value < 0.01).then_some(best.start)
    }

    #[test]
    fn it_takes_several_habits_on_several_days() {
        for seed in 0..20 {
            assert_eq!(found(seed, 16, 3), Some(10));
            assert_eq!(
                [found(seed, 0, 0), found(seed, 1, 6), found(seed, 40, 1)],
                [None; 3]
            );
        }
    }
}
