//! What a signal's past says that a new day should hold, and how far off is unusual.

use std::collections::{BTreeMap, VecDeque};

use chrono::NaiveDate;

use crate::signals::{Definition, Scale};
use crate::stats::deviations::Tally;

/// Older days are forgotten, so that slow growth is no alert.
const KEPT_DAYS: usize = 30;
/// A model, project or setting is judged once it has this many days of its own.
const FEWEST_GROUP_DAYS: usize = 2;
/// A stratum's rate starts from its group's, and a group's from that of all, as if from this many events.
const PRIOR_EVENTS: f64 = 2.0;
/// A signal's usual spread weighs as much as this many days of a person's own.
const PRIOR_DAYS: f64 = 4.0;
/// In variances, so that one wild day does not blunt the test for a month.
const LARGEST_SQUARE: f64 = 16.0;
/// The most standard deviations that a day counts for. Each earlier day that was nearly as bad takes
/// some of that away, since some people's days are of two kinds.
const CAP: f64 = 3.0;
const NEARLY: f64 = 0.8;
const PRECEDENT: f64 = 0.85;

/// Work is only ever set against earlier work of its group.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub group: usize,
    /// Its kind of task.
    pub stratum: usize,
    /// 0, or 1 for the second part of a signal that has two.
    pub part: usize,
    pub events: f64,
    pub exposure: f64,
}

pub(super) struct Day {
    pub date: NaiveDate,
    pub entries: Vec<Entry>,
}

/// A day against the baseline.
#[derive(Clone, Copy, Default)]
pub(super) struct Score {
    pub tally: Tally,
    pub exposure: f64,
    /// About the log of observed over expected, turned so that more is worse.
    pub worsening: f64,
    pub variance: f64,
    /// In standard deviations, and capped.
    pub surprise: f64,
}

#[derive(Clone, Copy, Default)]
struct Part {
    tally: Tally,
    exposure: f64,
    /// The variance of the baseline's own rates, times the events expected.
    uncertainty: f64,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    events: f64,
    exposure: f64,
    days: usize,
}

impl Sums {
    fn less(self, own: Option<&Self>) -> Self {
        let own = own.copied().unwrap_or_default();
        Self {
            events: self.events - own.events,
            exposure: self.exposure - own.exposure,
            days: self.days - own.days,
        }
    }

    fn rate_near(self, prior: f64) -> f64 {
        (self.events + PRIOR_EVENTS) / (self.exposure + PRIOR_EVENTS / prior)
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    All,
    Group(usize),
    Stratum(usize),
}

#[derive(Default)]
struct Rates(BTreeMap<Level, Sums>);

impl Rates {
    fn of<'a>(days: impl IntoIterator<Item = &'a Day>) -> Self {
        let mut rates = Self::default();
        for day in days {
            let mut seen = Vec::new();
            for entry in &day.entries {
                for level in [
                    Level::All,
                    Level::Group(entry.group),
                    Level::Stratum(entry.stratum),
                ] {
                    let sums = rates.0.entry(level).or_default();
                    sums.events += entry.events;
                    sums.exposure += entry.exposure;
                    sums.days += usize::from(!seen.contains(&level));
                    seen.push(level);
                }
            }
        }
        rates
    }
}

pub(super) struct Baseline {
    signal: &'static Definition,
    days: VecDeque<Day>,
    rates: Rates,
    /// Each of its days against the others.
    past: Vec<Score>,
    centre: f64,
    day_variance: f64,
    /// Events that come in bursts vary more than counting would make them.
    dispersion: f64,
}

impl Baseline {
    pub(super) fn new(signal: &'static Definition) -> Self {
        Self {
            signal,
            days: VecDeque::new(),
            rates: Rates::default(),
            past: Vec::new(),
            centre: 0.0,
            day_variance: signal.spread.powi(2),
            dispersion: 1.0,
        }
    }

    pub(super) fn len(&self) -> usize {
        self.days.len()
    }

    pub(super) fn learn(&mut self, days: impl IntoIterator<Item = Day>) {
        self.days.extend(days);
        self.days.drain(..self.days.len().saturating_sub(KEPT_DAYS));
        self.rates = Rates::of(&self.days);
        let against_others = |day| self.compare(day, &Rates::of([day]));
        self.past = self.days.iter().filter_map(against_others).collect();

        let usual = self.signal.spread.powi(2);
        // From 0 for a day with nothing in it to 1 for a full one.
        let fullness = |day: &Score| usual / (usual + day.variance);
        let mean = |prior: f64, weight: &dyn Fn(&Score) -> f64, value: &dyn Fn(&Score) -> f64| {
            let total: f64 = self.past.iter().map(|day| weight(day) * value(day)).sum();
            (prior * PRIOR_DAYS + total) / (PRIOR_DAYS + self.past.iter().map(weight).sum::<f64>())
        };
        let centre = mean(0.0, &fullness, &|day| day.worsening);
        let square = |day: &Score| {
            (day.worsening - centre)
                .powi(2)
                .min(LARGEST_SQUARE * (usual + day.variance))
        };
        let day_variance = mean(usual, &|day| fullness(day).powi(2), &|day| {
            square(day) - day.variance
        })
        .max(usual / 4.0);

        self.dispersion = mean(1.0, &|_| 1.0, &|day| {
            square(day) / (day_variance + day.variance)
        })
        .max(1.0);
        (self.centre, self.day_variance) = (centre, day_variance);
    }

    /// `None` if the day has no work of a kind that the baseline knows.
    pub(super) fn score(&self, day: &Day) -> Option<Score> {
        let complete = |day: Score| {
            let (worsening, variance) = (
                day.worsening - self.centre,
                self.dispersion * (self.day_variance + day.variance),
            );
            Score {
                worsening,
                variance,
                surprise: worsening / variance.sqrt(),
                ..day
            }
        };
        let score = complete(self.compare(day, &Rates::default())?);
        let precedents = self
            .past
            .iter()
            .filter(|&&past| complete(past).surprise >= NEARLY * score.surprise.min(CAP));
        Some(Score {
            surprise: score
                .surprise
                .min(CAP * PRECEDENT.powi(precedents.count() as i32)),
            ..score
        })
    }

    /// With the variance of counting alone. `own` is what the day itself added to the rates.
    fn compare(&self, day: &Day, own: &Rates) -> Option<Score> {
        let sums = |level| {
            self.rates
                .0
                .get(&level)
                .map(|sums| sums.less(own.0.get(&level)))
        };
        let (all, usual) = (sums(Level::All)?, self.signal.spread.powi(2));
        let mut parts = [Part::default(); 2];
        for entry in &day.entries {
            let Some(group) = sums(Level::Group(entry.group))
                .filter(|group| group.days >= FEWEST_GROUP_DAYS && group.exposure > 0.0)
            else {
                continue;
            };
            // What has never happened is taken to have happened once.
            let of_group = group.rate_near(all.events.max(1.0) / all.exposure);
            let expected = entry.exposure
                * sums(Level::Stratum(entry.stratum))
                    .map_or(of_group, |own| own.rate_near(of_group));
            let part = &mut parts[entry.part];
            part.tally.observed += entry.events;
            part.tally.expected += expected;
            part.exposure += entry.exposure;
            part.uncertainty += expected * (usual / group.days as f64 + 1.0 / (group.events + 1.0));
        }
        // Each part has its say, however few its events are beside the other's.
        let (mut score, mut weights) = (Score::default(), 0.0);
        for mut part in parts.into_iter().filter(|part| part.tally.expected > 0.0) {
            part.tally.exposure_variance = match self.signal.scale {
                Scale::Plain => (4.0 * usual).min(1.0) / part.exposure,
                Scale::Share => -1.0 / part.exposure,
                Scale::PerThousand => 0.0,
            };
            let variance = part.tally.sampling_variance() + part.uncertainty / part.tally.expected;
            let weight = 1.0 / (usual + variance);
            score.tally.observed += part.tally.observed;
            score.tally.expected += part.tally.expected;
            score.exposure += part.exposure;
            score.worsening -= weight * self.signal.direction() * part.tally.deviation();
            score.variance += weight * weight * variance;
            weights += weight;
        }
        (weights > 0.0).then(|| Score {
            worsening: score.worsening / weights,
            variance: score.variance / (weights * weights),
            ..score
        })
    }
}
