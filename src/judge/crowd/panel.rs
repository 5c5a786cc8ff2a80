//! One signal for every person, on one calendar, by the model that judges a single history.

use std::collections::HashMap;
use std::ops::Range;

use chrono::{Days, NaiveDate};
use rayon::prelude::*;

use crate::judge::crowd::contribution::{Contribution, Labels, SHARED_COUNTS};
use crate::judge::series::noise_table::BUILT_IN;
use crate::judge::stats::effect::HALF_EVENT;
use crate::judge::stats::people::{RunningSums, Vote};
use crate::judge::stats::series::{DayCount, Series};
use crate::signals::{Definition, Fraction};

/// A person has moved if their own days show it by this many standard errors, as one in six do by chance.
const MOVED_FROM_T: f64 = 1.0;

#[derive(Clone, Copy)]
pub struct Calendar {
    pub first: NaiveDate,
    pub days: usize,
}

impl Calendar {
    pub fn new(first: NaiveDate, last: NaiveDate) -> Self {
        Self {
            first,
            days: ((last - first).num_days() + 1).max(0) as usize,
        }
    }

    pub fn date(&self, day: usize) -> NaiveDate {
        self.first + Days::new(day as u64)
    }

    pub fn day(&self, date: NaiveDate) -> usize {
        (date.to_epoch_days() - self.first.to_epoch_days()).clamp(0, self.days as i32) as usize
    }
}

/// Which series of which work.
#[derive(Clone, Copy)]
pub struct Topic<'a> {
    pub signal: &'static Definition,
    /// Empty where the signal has one series only.
    pub part: &'static str,
    pub model: Option<&'a str>,
    pub plan: Option<&'a str>,
}

pub struct Panel<'a> {
    pub topic: Topic<'a>,
    pub calendar: Calendar,
    /// Those who have any of it.
    pub people: Vec<(&'a Contribution, RunningSums)>,
}

/// One person on the two sides of a date.
pub struct OwnShift<'a> {
    pub person: &'a Contribution,
    /// What their later work would have given at their earlier rates, and what it gave.
    pub before: f64,
    pub after: f64,
    /// Finite even where one of them is 0.
    pub log_ratio: f64,
    vote: Vote,
}

impl OwnShift<'_> {
    pub fn has_moved(&self, signal: &Definition, sign: f64) -> bool {
        self.vote.t * sign >= MOVED_FROM_T && self.log_ratio * sign >= least_log_ratio(signal)
    }
}

/// A move that is too small to trouble one person matters when everyone has it.
pub fn least_log_ratio(signal: &Definition) -> f64 {
    signal.matters_from.ln() / 2.0
}

/// Events, what the rates of `usual` would have given, and exposure, for each day of `counts`.
pub fn against<'c>(
    usual: &[DayCount],
    counts: &'c [DayCount],
) -> impl Iterator<Item = (usize, [f64; 3])> + 'c {
    let mut rates = HashMap::<_, [f64; 2]>::new();
    for count in usual {
        let [events, exposure] = rates.entry(count.stratum).or_default();
        (*events, *exposure) = (*events + count.events, *exposure + count.exposure);
    }
    counts.chunk_by(|a, b| a.day == b.day).map(move |day| {
        let known = day.iter().filter_map(|count| {
            Some((
                count,
                rates.get(&count.stratum).filter(|rate| rate[1] > 0.0)?,
            ))
        });
        let add = |sums: [f64; 3], (count, rate): (&DayCount, &[f64; 2])| {
            [
                sums[0] + count.events,
                sums[1] + count.exposure * rate[0] / rate[1],
                sums[2] + count.exposure,
            ]
        };
        (day[0].day, known.fold([0.0; 3], add))
    })
}

pub fn within(counts: &[DayCount], days: Range<usize>) -> &[DayCount] {
    let [start, end] =
        [days.start, days.end].map(|day| counts.partition_point(|count| count.day < day));
    &counts[start..end]
}

impl Topic<'_> {
    /// In order of day. `is_kept` is given a row's day and labels.
    pub fn counts(
        &self,
        person: &Contribution,
        calendar: Calendar,
        is_kept: &dyn Fn(usize, &Labels) -> bool,
    ) -> Vec<DayCount> {
        let signal = self.signal;
        let places = |ids: &[&str]| {
            Vec::from_iter(
                ids.iter()
                    .filter_map(|id| SHARED_COUNTS.iter().position(|own| own == id)),
            )
        };
        let fractions = signal
            .fractions
            .iter()
            .filter(|fraction| signal.part_of(fraction) == self.part);
        let fractions = Vec::from_iter(fractions.map(|own| {
            let is_alike = |other: &Fraction| (other.part, other.unit) == (own.part, own.unit);
            let component = signal.fractions.iter().position(is_alike).unwrap_or(0);
            (component, [own.numerator, own.denominator].map(places))
        }));
        let (mut counts, mut bases) = (Vec::new(), Vec::new());
        let (first, end) = (calendar.first, calendar.date(calendar.days));
        for row in person
            .rows
            .iter()
            .filter(|row| (first..end).contains(&row.day))
        {
            let (day, labels) = (calendar.day(row.day), &row.labels);
            let is_other = |wanted: Option<&str>, own: &str| wanted.is_some_and(|name| name != own);
            if is_other(self.model, &labels.model)
                || is_other(self.plan, &labels.plan)
                || !is_kept(day, labels)
            {
                continue;
            }
            let basis = (
                labels.counting,
                &labels.plan,
                signal.is_by_model.then_some(&labels.model),
            );
            let known = bases.iter().position(|own| *own == basis);
            bases.extend(known.is_none().then_some(basis));
            for (index, (component, terms)) in fractions.iter().enumerate() {
                let sum = |term: &Vec<usize>| {
                    let counted = term
                        .iter()
                        .map(|&at| Some(f64::from(row.counts[at])).filter(|count| *count >= 0.0));
                    Some(counted.sum::<Option<f64>>()? / signal.grain)
                };
                let both = sum(&terms[0])
                    .zip(sum(&terms[1]))
                    .filter(|(_, exposure)| *exposure > 0.0);
                counts.extend(both.map(|(events, exposure)| DayCount {
                    day,
                    component: *component,
                    stratum: known.unwrap_or(bases.len() - 1) * fractions.len() + index,
                    events,
                    exposure,
                }));
            }
        }
        counts.sort_by_key(|count| (count.day, count.component, count.stratum));
        counts
    }
}

impl<'a> Panel<'a> {
    pub fn new(topic: Topic<'a>, people: &[&'a Contribution], calendar: Calendar) -> Self {
        Self::keeping(topic, people, calendar, &|_, _| true)
    }

    pub fn keeping(
        topic: Topic<'a>,
        people: &[&'a Contribution],
        calendar: Calendar,
        is_kept: &(dyn Fn(usize, &Labels) -> bool + Sync),
    ) -> Self {
        let component = BUILT_IN.component(topic.signal, topic.signal);
        let (components, autocorrelation) = (
            vec![component; topic.signal.fractions.len()],
            component.noise.autocorrelation,
        );
        let of_person = |&person: &&'a Contribution| {
            let series = Series::new(
                &topic.counts(person, calendar, is_kept),
                &components,
                autocorrelation,
            );
            (series.day_count() > 0).then(|| {
                (
                    person,
                    RunningSums::new(&series, autocorrelation, calendar.days),
                )
            })
        };
        Self {
            topic,
            calendar,
            people: people.par_iter().filter_map(of_person).collect(),
        }
    }

    /// Of everyone who has comparable work on both sides of `day`, within `days`.
    pub fn shifts(&self, days: &Range<usize>, day: usize) -> Vec<OwnShift<'a>> {
        self.shifts_keeping(days, day, &|_, _| true)
    }

    pub fn shifts_keeping(
        &self,
        days: &Range<usize>,
        day: usize,
        is_kept: &(dyn Fn(usize, &Labels) -> bool + Sync),
    ) -> Vec<OwnShift<'a>> {
        let people = (0..self.people.len()).into_par_iter();
        people
            .filter_map(|place| self.shift_of(place, days, day, is_kept))
            .collect()
    }

    /// Of the person at `place` among the people.
    pub fn shift_of(
        &self,
        place: usize,
        days: &Range<usize>,
        day: usize,
        is_kept: &dyn Fn(usize, &Labels) -> bool,
    ) -> Option<OwnShift<'a>> {
        let (person, sums) = &self.people[place];
        let vote = sums.vote(days, day)?;
        let counts = self.topic.counts(person, self.calendar, is_kept);
        let later = against(
            within(&counts, days.start..day),
            within(&counts, day..days.end),
        );
        let [events, expected, exposure] = later.fold([0.0; 3], |sums, (_, of_day)| {
            [0, 1, 2].map(|at| sums[at] + of_day[at])
        });
        (exposure > 0.0).then(|| OwnShift {
            person,
            before: self.topic.signal.scaled(expected / exposure),
            after: self.topic.signal.scaled(events / exposure),
            log_ratio: ((events + HALF_EVENT) / (expected + HALF_EVENT)).ln(),
            vote,
        })
    }
}
