//! From counts to one residual a day: observed against expected within strata, in units of its noise.

use super::FEWEST_DAYS;
use super::noise::Component;

/// In standard deviations, so that a wild day or two cannot make a change.
pub(super) const CAP: f64 = 2.0;
const HUBER_ROUNDS: usize = 8;
/// A day that is further than this from the usual rate is taken to be that much less precise. So
/// the days on each side of a collapse still agree among themselves, whatever their size.
const WIDE_CAP: f64 = 6.0;
/// The usual noise weighs as much as this many of a series' own days.
pub(super) const PRIOR_DAYS: f64 = 8.0;
/// Days that happen to agree cannot shrink their own variance below this share of the usual.
const LEAST_VARIANCE: f64 = 0.4;
/// In events. With far fewer expected than this, the transform is linear, as suits rare events.
const PADDING: f64 = 1.0;

/// Counts are in order of day, and within a day in order of component and stratum.
#[derive(Clone, Copy, Debug)]
pub struct DayCount {
    pub day: usize,
    pub component: usize,
    /// Counts of one stratum share a usual rate, and are all of one component. Numbered from 0.
    pub stratum: usize,
    pub events: f64,
    pub exposure: f64,
}

/// A count, with what the model makes of it.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub count: DayCount,
    /// Into the series' days.
    pub index: usize,
    /// What each of its events is worth, once the day's own noise is allowed for.
    pub weight: f64,
    /// Its part in the value of its day, and in the rate of its stratum.
    pub day_share: f64,
    pub stratum_share: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Residual {
    pub day: usize,
    /// In standard deviations, and capped.
    pub value: f64,
    /// The same without the cap.
    pub(super) wide: f64,
    /// One over the standard deviation of the day's log rate.
    pub precision: f64,
    /// The share of its variance that is the day's own, and not sampling's.
    pub own_share: f64,
}

pub struct Series<'a> {
    pub residuals: Vec<Residual>,
    /// Its standard deviation, as a multiple of the usual.
    pub(super) scale: f64,
    autocorrelation: f64,
    pub(super) components: &'a [Component],
    pub(super) terms: Vec<Term>,
    pub(super) strata: usize,
}

impl<'a> Series<'a> {
    pub fn new(counts: &[DayCount], components: &'a [Component], autocorrelation: f64) -> Self {
        let strata = counts
            .iter()
            .map(|count| count.stratum + 1)
            .max()
            .unwrap_or(0);
        // A stratum of one day can only be compared with itself.
        let mut spans = vec![(usize::MAX, 0); strata];
        for count in counts.iter().filter(|count| count.exposure > 0.0) {
            spans[count.stratum] = (spans[count.stratum].0.min(count.day), count.day);
        }
        let comparable = counts
            .chunk_by(|a, b| (a.day, a.stratum) == (b.day, b.stratum))
            .filter(|same| spans[same[0].stratum].0 < spans[same[0].stratum].1);
        let term = |same: &[DayCount]| Term {
            count: DayCount {
                events: same.iter().map(|count| count.events).sum(),
                exposure: same.iter().map(|count| count.exposure).sum(),
                ..same[0]
            },
            index: 0,
            weight: 1.0,
            day_share: 0.0,
            stratum_share: 0.0,
        };
        let mut terms = Vec::with_capacity(counts.len());
        terms.extend(comparable.map(term));
        let mut series = Self {
            residuals: Vec::with_capacity(terms.len()),
            scale: 1.0,
            autocorrelation,
            components,
            terms,
            strata,
        };
        // The first pass finds the weights that keep one busy day from setting the usual rate.
        series.fit_rates();
        series.fit_rates();
        series.rescale();
        series.cap();
        series
    }

    /// The correlation of a day with the one before. Sampling noise dilutes it.
    pub(super) fn lag(&self, two: &[Residual]) -> f64 {
        self.autocorrelation * (two[0].own_share * two[1].own_share).sqrt()
    }

    /// Moves from the usual noise towards the series' own. That is measured from each day to the
    /// next, less the plain steps and the largest other difference, so that no step is a part of it.
    fn rescale(&mut self) {
        let square = |two: &[Residual]| {
            let variance = two[0].precision.powi(-2) + two[1].precision.powi(-2);
            let difference = two[1].value / two[1].precision - two[0].value / two[0].precision;
            difference.powi(2) / variance / (1.0 - self.lag(two))
        };
        let pairs = self.residuals.windows(2).enumerate();
        let pairs = pairs.filter(|(first, _)| !self.plainly_steps_at(first + 1));
        let mut squares = Vec::from_iter(pairs.map(|(_, two)| square(two)));
        squares.sort_by(f64::total_cmp);
        squares.pop();
        let variance =
            (PRIOR_DAYS + squares.iter().sum::<f64>()) / (PRIOR_DAYS + squares.len() as f64);
        let own_share = super::mean(&Vec::from_iter(
            self.residuals.iter().map(|day| day.own_share),
        ));
        self.scale = variance
            .max(1.0 - (1.0 - LEAST_VARIANCE) * own_share)
            .sqrt();
        for day in &mut self.residuals {
            (day.value, day.precision) = (day.value / self.scale, day.precision / self.scale);
            // Sampling is the same for everybody, so what differs is the days' own noise.
            day.own_share = (1.0 - (1.0 - day.own_share) / self.scale.powi(2)).max(0.0);
        }
    }

    /// Whether the days on one side of `place` all lie well above those on the other.
    fn plainly_steps_at(&self, place: usize) -> bool {
        let near = place
            .checked_sub(FEWEST_DAYS)
            .and_then(|first| self.residuals.get(first..place + FEWEST_DAYS));
        let bound = |day: &Residual, side: f64| (day.value + side * CAP / 2.0) / day.precision;
        let is_above = |high: &[Residual], low: &[Residual]| {
            high.iter()
                .all(|high| low.iter().all(|low| bound(high, -1.0) > bound(low, 1.0)))
        };
        let sides = near.map(|days| days.split_at(FEWEST_DAYS));
        sides.is_some_and(|(before, after)| is_above(before, after) || is_above(after, before))
    }

    /// Caps each day's distance from Huber's estimate of the level, at which the capped days add up to 0.
    fn cap(&mut self) {
        let capped =
            |day: &Residual, level: f64| (day.value - level * day.precision).clamp(-CAP, CAP);
        let information: f64 = self.residuals.iter().map(|day| day.precision.powi(2)).sum();
        let mut level = 0.0;
        for _ in 0..HUBER_ROUNDS {
            let days = self.residuals.iter();
            level += days
                .map(|day| capped(day, level) * day.precision)
                .sum::<f64>()
                / information;
        }
        let distances = Vec::from_iter(
            self.residuals
                .iter()
                .map(|day| day.value - level * day.precision),
        );
        let mut caps = vec![CAP; distances.len()];
        // Days in a row that are all far out on one side are no wild days, and count for what lies past the cap.
        let length = FEWEST_DAYS
            + usize::from(
                self.components
                    .iter()
                    .any(|component| component.is_all_or_nothing),
            );
        for (first, run) in distances.windows(length).enumerate() {
            let nearest = run
                .iter()
                .map(|distance| distance * run[0].signum())
                .fold(f64::MAX, f64::min);
            let own = &mut caps[first..first + length];
            own.iter_mut().for_each(|cap| *cap = cap.max(nearest - CAP));
        }
        for ((day, distance), cap) in self.residuals.iter_mut().zip(distances).zip(caps) {
            (day.value, day.wide) = (distance.clamp(-cap, cap), day.value);
        }
    }

    fn fit_rates(&mut self) {
        let mut totals = vec![[0.0; 2]; self.strata];
        for Term { count, weight, .. } in &self.terms {
            totals[count.stratum][0] += weight * count.events;
            totals[count.stratum][1] += weight * count.exposure;
        }
        self.terms
            .retain(|term| totals[term.count.stratum][0] > 0.0);
        let expect =
            |count: &DayCount| count.exposure * totals[count.stratum][0] / totals[count.stratum][1];
        self.residuals.clear();
        for day in self.terms.chunk_by_mut(|a, b| a.count.day == b.count.day) {
            let (mut score, mut information, mut own) = (0.0, 0.0, 0.0);
            for terms in day.chunk_by_mut(|a, b| a.count.component == b.count.component) {
                let component = &self.components[terms[0].count.component];
                let sum = |amount: &dyn Fn(&DayCount) -> f64| -> f64 {
                    terms.iter().map(|term| amount(&term.count)).sum()
                };
                let (expected, exposure) = (sum(&expect), sum(&|count| count.exposure));
                let mut weight = 0.0;
                if expected > 0.0 {
                    let usual = component.variance(expected, exposure);
                    let value = cube_root_ratio(sum(&|count| count.events), expected, usual);
                    let variance = usual.max((value / WIDE_CAP).powi(2));
                    score += component.sign * value / variance;
                    information += 1.0 / variance;
                    own += (component.noise.spread / variance).powi(2);
                    weight = 1.0 / (variance * expected);
                }
                for term in terms {
                    let count = term.count;
                    term.stratum_share = term.weight * count.exposure / totals[count.stratum][1];
                    (term.weight, term.day_share) = (weight, weight * expect(&count));
                    term.index = self.residuals.len();
                }
            }
            if information > 0.0 {
                day.iter_mut()
                    .for_each(|term| term.day_share /= information);
                self.residuals.push(Residual {
                    day: day[0].count.day,
                    value: (score / information.sqrt()).clamp(-WIDE_CAP, WIDE_CAP),
                    wide: 0.0,
                    precision: information.sqrt(),
                    own_share: own / information,
                });
            }
        }
        self.terms.retain(|term| term.weight > 0.0);
    }

    pub fn day_count(&self) -> usize {
        self.residuals.len()
    }

    /// The place of the first residual from `day` on.
    pub fn place_of(&self, day: usize) -> usize {
        self.residuals
            .partition_point(|residual| residual.day < day)
    }

    /// The days, less those that the strata's own rates use up.
    pub fn degrees_of_freedom(&self) -> f64 {
        let mut shares = vec![0.0; self.strata];
        let mut leverage = 0.0;
        for day in self.terms.chunk_by(|a, b| a.index == b.index) {
            day.iter()
                .for_each(|term| shares[term.count.stratum] += term.stratum_share);
            leverage += day
                .iter()
                .map(|term| term.day_share * shares[term.count.stratum])
                .sum::<f64>();
            day.iter().for_each(|term| shares[term.count.stratum] = 0.0);
        }
        (self.day_count() as f64 - leverage).max(0.0)
    }
}

/// About the log of observed over expected, but finite at none, and about 0 on average.
fn cube_root_ratio(observed: f64, expected: f64, variance: f64) -> f64 {
    let padded = expected + PADDING;
    let root = ((observed + PADDING) / padded).cbrt();
    3.0 * (root - 1.0) * padded / expected + variance * expected / padded / 3.0
}
