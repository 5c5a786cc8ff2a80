//! What a signal's past says that a new day should hold.

use std::collections::{BTreeMap, VecDeque};

use chrono::NaiveDate;

use crate::signals::{Definition, Scale};
use crate::stats::deviations::Tally;

/// Older days are forgotten, so that slow growth is no alert.
const KEPT_DAYS: usize = 30;
/// A model, project or setting is judged once it has this many days of its own.
const FEWEST_GROUP_DAYS: usize = 3;
/// A stratum's rate starts from its group's, and a group's from that of all, as if from this many events.
const PRIOR_EVENTS: f64 = 2.0;
/// A signal's usual spread weighs as much as this many days of a person's own.
const PRIOR_DAYS: f64 = 6.0;
/// In variances, so that one wild day does not blunt the test for a month.
const LARGEST_SQUARE: f64 = 9.0;

/// Work is only ever set against earlier work of its group.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub group: usize,
    /// Its kind of task.
    pub stratum: usize,
    pub events: f64,
    pub exposure: f64,
}

#[derive(Clone)]
pub(super) struct Day {
    pub date: NaiveDate,
    pub entries: Vec<Entry>,
}

/// A day against the baseline.
#[derive(Clone, Copy)]
pub(super) struct Score {
    pub tally: Tally,
    pub exposure: f64,
    /// Of the tally's deviation.
    pub variance: f64,
}

#[derive(Clone, Copy, Default)]
struct Sums {
    events: f64,
    exposure: f64,
    days: usize,
    last: Option<NaiveDate>,
}

impl Sums {
    fn add(&mut self, entry: &Entry, date: NaiveDate) {
        self.events += entry.events;
        self.exposure += entry.exposure;
        self.days += usize::from(self.last.replace(date) != Some(date));
    }

    fn rate_near(&self, prior: f64) -> f64 {
        (self.events + PRIOR_EVENTS) / (self.exposure + PRIOR_EVENTS / prior)
    }
}

pub(super) struct Baseline {
    signal: &'static Definition,
    days: VecDeque<Day>,
    /// Of each day as it was first seen: its squared deviation less what counting gives, and its weight.
    surprises: VecDeque<[f64; 2]>,
}

impl Baseline {
    pub(super) fn new(signal: &'static Definition) -> Self {
        Self {
            signal,
            days: VecDeque::new(),
            surprises: VecDeque::new(),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.days.len()
    }

    pub(super) fn learn(&mut self, day: Day) {
        if let Some(Score {
            tally, variance, ..
        }) = self.score(&day)
        {
            let (known, square) = (
                self.day_variance(),
                tally.deviation().powi(2).min(LARGEST_SQUARE * variance),
            );
            let usual = self.signal.spread.powi(2);
            self.surprises.push_back([
                square - (variance - known),
                (usual / (usual + variance - known)).powi(2),
            ]);
        }
        self.days.push_back(day);
        self.days.drain(..self.days.len().saturating_sub(KEPT_DAYS));
        self.surprises
            .drain(..self.surprises.len().saturating_sub(KEPT_DAYS));
    }

    fn day_variance(&self) -> f64 {
        let usual = self.signal.spread.powi(2);
        let add = |sums: [f64; 2], [excess, weight]: &[f64; 2]| {
            [sums[0] + excess * weight, sums[1] + weight]
        };
        let [total, weight] = self
            .surprises
            .iter()
            .fold([usual * PRIOR_DAYS, PRIOR_DAYS], add);
        (total / weight).max(usual / 4.0)
    }

    /// `None` if the day has no work of a kind that the baseline knows.
    pub(super) fn score(&self, day: &Day) -> Option<Score> {
        let (mut all, mut groups, mut strata) = (
            Sums::default(),
            BTreeMap::<_, Sums>::new(),
            BTreeMap::<_, Sums>::new(),
        );
        for (date, entry) in self
            .days
            .iter()
            .flat_map(|day| day.entries.iter().map(|entry| (day.date, entry)))
        {
            all.add(entry, date);
            groups.entry(entry.group).or_default().add(entry, date);
            strata.entry(entry.stratum).or_default().add(entry, date);
        }
        let (mut tally, mut exposure, mut uncertainty) = (Tally::default(), 0.0, 0.0);
        let day_variance = self.day_variance();
        for entry in &day.entries {
            let Some(group) = groups
                .get(&entry.group)
                .filter(|group| group.days >= FEWEST_GROUP_DAYS && group.exposure > 0.0)
            else {
                continue;
            };
            // What has never happened is taken to have happened once.
            let of_group = group.rate_near(all.events.max(1.0) / all.exposure);
            let expected = entry.exposure
                * strata
                    .get(&entry.stratum)
                    .map_or(of_group, |own| own.rate_near(of_group));
            tally.observed += entry.events;
            tally.expected += expected;
            exposure += entry.exposure;
            uncertainty +=
                expected * (day_variance / group.days as f64 + 1.0 / (group.events + 1.0));
        }
        if self.signal.scale == Scale::Plain {
            tally.exposure_variance = (2.0 * self.signal.spread).powi(2).min(1.0) / exposure;
        }
        (tally.expected > 0.0).then(|| Score {
            tally,
            exposure,
            variance: day_variance + tally.sampling_variance() + uncertainty / tally.expected,
        })
    }
}
