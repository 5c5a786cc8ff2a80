//! Page's cumulative sum over one signal's days, in order. No decision sees a later day.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::baseline::{Baseline, Day, Score};
use crate::signals::{Area, Definition};

pub(super) const BASELINE_DAYS: usize = 5;
/// Signals with a higher limit are in no hurry, and wait for a baseline that is more than a first week.
const PRESSING_UP_TO: f64 = 7.0;
const LONG_BASELINE_DAYS: usize = 12;
/// The standard deviations that a day must exceed to add to the sum.
const SLACK: f64 = 1.0;

/// A run that has not raised an alert in this many days gives its oldest to the baseline. Otherwise
/// a baseline of lucky days would be sure to raise one in the end.
const LONGEST_RUN: usize = 6;

/// Behaviour wanders more than cost and speed do, so a smaller change in it is not worth a warning.
const BEHAVIOUR_RATIO: f64 = 1.75;
const OTHER_RATIO: f64 = 1.33;
/// The log likelihood ratio of the old level against the new that ends an alert, and a day's most.
const RECOVERY: f64 = 5.0;
const RECOVERY_CAP: f64 = 2.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Alert {
    pub signal: String,
    /// The part of the signal, or the unit that it was measured in, where it has several.
    pub part: Option<String>,
    /// The first day that counted towards it.
    pub since: NaiveDate,
    pub raised_on: NaiveDate,
    pub cleared_on: Option<NaiveDate>,
    /// The person ended it, and not a recovery.
    pub is_accepted: bool,
    /// From `since` to `raised_on`: what the baseline predicted, and what was seen.
    pub before: f64,
    pub after: f64,
}

pub(super) struct Watcher {
    signal: &'static Definition,
    part: Option<&'static str>,
    limit: f64,
    baseline: Baseline,
    /// The days since the sum last stood at 0. They join the baseline only if it gets back there.
    run: Vec<(Day, Option<Score>)>,
    sum: f64,
    /// While an alert stands, the days since it began and the deviation that raised it.
    standing: Option<(Vec<Day>, f64)>,
    pub alerts: Vec<Alert>,
}

impl Watcher {
    pub(super) fn new(signal: &'static Definition, part: Option<&'static str>, limit: f64) -> Self {
        Self {
            signal,
            part,
            limit,
            baseline: Baseline::new(signal),
            run: Vec::new(),
            sum: 0.0,
            standing: None,
            alerts: Vec::new(),
        }
    }

    pub(super) fn observe(&mut self, day: Day) {
        let date = day.date;
        self.add(day);
        if self.standing.is_none() && self.run.len() > LONGEST_RUN {
            let mut days = std::mem::take(&mut self.run).into_iter().map(|of| of.0);
            self.baseline.learn(days.next());
            self.sum = 0.0;
            days.for_each(|day| self.add(day));
        }
        match self.standing {
            Some(_) if self.sum >= RECOVERY => self.clear(date, false),
            None if self.sum >= self.limit => self.raise(date),
            _ => {}
        }
    }

    fn add(&mut self, day: Day) {
        let needed = if self.limit > PRESSING_UP_TO {
            LONG_BASELINE_DAYS
        } else {
            BASELINE_DAYS
        };
        let score = self
            .baseline
            .score(&day)
            .filter(|_| self.baseline.len() >= needed);
        let step = score.map_or(0.0, |score| match &self.standing {
            Some((_, level)) => {
                (level * (level / 2.0 - score.worsening) / score.variance).min(RECOVERY_CAP)
            }

            None => score.surprise - SLACK,
        });
        self.sum = (self.sum + step).max(0.0);
        self.run.push((day, score));
        match &mut self.standing {
            _ if self.sum > 0.0 => {}
            Some((days, _)) => days.extend(self.run.drain(..).map(|of| of.0)),
            None => self.learn_run(),
        }
    }

    fn learn_run(&mut self) {
        self.sum = 0.0;
        self.baseline.learn(self.run.drain(..).map(|of| of.0));
    }

    fn raise(&mut self, raised_on: NaiveDate) {
        let scores = || self.run.iter().filter_map(|of| of.1);
        let total = |pick: &dyn Fn(Score) -> f64| scores().map(pick).sum::<f64>();
        let [before, after] = [
            total(&|of| of.tally.expected),
            total(&|of| of.tally.observed),
        ]
        .map(|events| self.signal.scaled(events / total(&|of| of.exposure)));
        let least = if self.signal.area == Area::Behaviour {
            BEHAVIOUR_RATIO
        } else {
            OTHER_RATIO
        };
        if -self.signal.direction() * (after / before).ln() < least.ln() {
            return;
        }
        let level = total(&|of| of.worsening / of.variance) / total(&|of| 1.0 / of.variance);
        let (signal, part, since) = (
            self.signal.id.to_owned(),
            self.part.map(str::to_owned),
            self.run[0].0.date,
        );
        self.alerts.push(Alert {
            signal,
            part,
            since,
            raised_on,
            cleared_on: None,
            is_accepted: false,
            before,
            after,
        });
        (self.standing, self.sum) = (
            Some((self.run.drain(..).map(|of| of.0).collect(), level)),
            0.0,
        );
    }

    fn clear(&mut self, date: NaiveDate, is_accepted: bool) {
        let (Some((days, _)), Some(alert)) = (self.standing.take(), self.alerts.last_mut()) else {
            return;
        };
        (alert.cleared_on, alert.is_accepted) = (Some(date), is_accepted);
        if is_accepted {
            self.baseline = Baseline::new(self.signal);
            self.baseline.learn(days);
        }
        self.learn_run();
    }

    /// The level of a standing alert becomes the usual.
    pub(super) fn accept(&mut self, date: NaiveDate) {
        self.clear(date, true);
    }
}
