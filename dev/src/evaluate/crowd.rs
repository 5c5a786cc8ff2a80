//! A crowd's error rates, on real people whose days are each moved by some whole weeks.

use std::ops::Range;

use anyhow::Result;
use chrono::{Days, NaiveDate, TimeDelta};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Binomial, Distribution};

use super::{Measure, Target, is_close, tally};
use coalmine::internals::judge::change::Change;
use coalmine::internals::judge::crowd::changes;
use coalmine::internals::judge::crowd::contribution::{Contribution, Row, SHARED_COUNTS};
use coalmine::internals::judge::crowd::panel::Calendar;
use coalmine::internals::judge::series::samples::WEEK;
use coalmine::internals::logs::simulate::FIXED_LAST_DAY;
use coalmine::internals::signals::{self, THINKING_SHARE};

const DAYS: u64 = 60;
const PEOPLE: usize = 12;
/// One person's history shows 60% less thinking. This share is a third of that, in logs.
const LOST: f64 = 0.263;
const FULLY_LOST: f64 = 0.6;
/// Each of the twelve has a week of work on each side of the fault, if so many tries can give them that.
const TRIES: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Setting {
    /// A crowd of real people, each moved by some weeks
    Nothing,
    /// Twelve, of whom one is made up to show a fault
    MadeUpFault,
    /// Twelve, of whose responses that would think 26% do not
    SmallFault,
    /// The same, with one made up to hide it
    MadeUpCalm,
    /// All who have the days, of whom a third think 60% less from a day of their own within one week
    SomeAccounts,
    /// Fifteen or sixty people who each work every day, on days drawn at random from one real person's
    AllAlike,
}

pub(super) fn calendar() -> Calendar {
    Calendar::new(FIXED_LAST_DAY - Days::new(DAYS - 1), FIXED_LAST_DAY)
}

/// One of their active days lands in the week of `middle`.
fn moved(person: &Contribution, middle: NaiveDate, random: &mut ChaCha8Rng) -> Contribution {
    let anchor = person.rows.choose(random).map_or(middle, |row| row.day);
    let (mut moved, weeks) = (person.clone(), (middle - anchor).num_weeks());
    moved
        .rows
        .iter_mut()
        .for_each(|row| row.day += TimeDelta::weeks(weeks));
    moved
}

/// Nothing changes in it, and it has all of that person's noise, which may be more than the table's.
pub(super) fn redrawn(person: &Contribution, random: &mut ChaCha8Rng) -> Contribution {
    let days = Vec::from_iter(person.rows.chunk_by(|a, b| a.day == b.day));
    let drawn = (0..DAYS as usize).flat_map(|day| {
        let rows = days
            .choose(random)
            .copied()
            .unwrap_or_default()
            .iter()
            .cloned();
        rows.map(move |row| Row {
            day: calendar().date(day),
            ..row
        })
    });
    Contribution {
        person: person.person.clone(),
        rows: drawn.collect(),
    }
}

/// Changes each count in the numerator of `signal`, from `onset` on.
fn alter(
    person: &mut Contribution,
    signal: &str,
    onset: NaiveDate,
    mut change: impl FnMut(f32) -> f32,
) {
    let is_its = |id: &&str| {
        signals::find(signal).is_some_and(|own| {
            own.fractions
                .iter()
                .any(|fraction| fraction.numerator.contains(id))
        })
    };
    for row in person.rows.iter_mut().filter(|row| row.day >= onset) {
        for (count, _) in row
            .counts
            .iter_mut()
            .zip(&*SHARED_COUNTS)
            .filter(|(count, id)| **count > 0.0 && is_its(id))
        {
            *count = change(*count);
        }
    }
}

/// A million times a real person's work, the same on every day, with a step in thinking by `factor`.
fn made_up(from: &Contribution, onset: NaiveDate, factor: f32) -> Contribution {
    let place = SHARED_COUNTS
        .iter()
        .position(|id| *id == "loop_thoughts")
        .unwrap_or(0);
    let busiest = from
        .rows
        .iter()
        .max_by(|a, b| a.counts[place].total_cmp(&b.counts[place]));
    let mut person = Contribution {
        person: "made-up".into(),
        rows: Vec::new(),
    };
    for (day, mut row) in (0..DAYS as usize).zip(busiest.into_iter().cloned().cycle()) {
        row.day = calendar().date(day);
        row.counts.iter_mut().for_each(|count| *count *= 1e6);
        person.rows.push(row);
    }
    alter(&mut person, THINKING_SHARE, calendar().first, |count| {
        count / factor.max(1.0)
    });
    alter(&mut person, THINKING_SHARE, onset, |count| count * factor);
    person
}

pub fn measure(all: &[Contribution], setting: Setting, seeds: Range<u64>) -> Result<Vec<Measure>> {
    tally(seeds, |seed| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let onset = FIXED_LAST_DAY - Days::new(random.random_range(20..40));
        let mut place = |person| moved(person, calendar().date(DAYS as usize / 2), &mut random);
        let is_on_both_sides = |person: &Contribution| {
            let days = person
                .rows
                .chunk_by(|a, b| a.day == b.day)
                .map(|rows| rows[0].day);
            let sides = [
                calendar().first..onset,
                onset..calendar().date(DAYS as usize),
            ];
            sides
                .iter()
                .all(|side| days.clone().filter(|day| side.contains(day)).count() >= WEEK)
        };
        let is_any = setting == Setting::Nothing;
        let placed = all.iter().filter_map(|person| {
            (0..TRIES)
                .map(|_| place(person))
                .find(|placed| is_any || is_on_both_sides(placed))
        });
        let mut people = Vec::from_iter(placed);
        people.shuffle(&mut random);
        people.truncate(if is_any || setting == Setting::SomeAccounts {
            usize::MAX
        } else {
            PEOPLE
        });
        if setting == Setting::AllAlike {
            let (one, size) = (
                &all[(seed / 2) as usize % all.len()],
                [15, 60][seed as usize % 2],
            );
            people = (0..size).map(|_| redrawn(one, &mut random)).collect();
        }
        let has_fault = matches!(setting, Setting::SmallFault | Setting::MadeUpCalm);
        let (reached, lost, starts) = match setting {
            Setting::SomeAccounts => (people.len().div_ceil(3), FULLY_LOST, 0..7),
            _ => (people.len() * usize::from(has_fault), LOST, 0..1),
        };
        for person in &mut people[..reached] {
            let start = onset + Days::new(random.random_range(starts.clone()));
            alter(person, THINKING_SHARE, start, |count| {
                Binomial::new(count as u64, 1.0 - lost)
                    .map_or(count, |kept| kept.sample(&mut random) as f32)
            });
        }
        let find = |people: &[Contribution]| {
            let found = changes::find(&Vec::from_iter(people), calendar());
            Vec::from_iter(found.into_iter().map(|shared| shared.change))
        };
        let is_fault = |change: &&Change| change.signal == THINKING_SHARE && change.is_worse;
        let has_it = |people: &[Contribution]| find(people).iter().any(|change| is_fault(&change));
        if let Some(last) =
            people.pop_if(|_| matches!(setting, Setting::MadeUpFault | Setting::MadeUpCalm))
        {
            let without = has_it(&people);
            people.push(made_up(&last, onset, if has_fault { 20.0 } else { 0.05 }));
            let (name, is_swayed) = if has_fault {
                ("hidden by it", without && !has_it(&people))
            } else {
                ("made by it", !without && has_it(&people))
            };
            return Ok(vec![(name, Target::AtMost(0.0), is_swayed)]);
        }
        let found = find(&people);
        Ok(if setting == Setting::SomeAccounts {
            let fault = found.iter().find(is_fault);
            vec![
                ("found", Target::AtLeast(0.8), fault.is_some()),
                (
                    "regression verdict",
                    Target::None,
                    fault.is_some_and(|change| change.is_regression),
                ),
            ]
        } else if has_fault {
            vec![
                (
                    "found",
                    Target::AtLeast(0.8),
                    found.iter().any(|change| is_fault(&change)),
                ),
                (
                    "dated within 3 days",
                    Target::AtLeast(0.7),
                    found
                        .iter()
                        .filter(is_fault)
                        .any(|change| is_close(change.since, onset)),
                ),
            ]
        } else {
            vec![
                (
                    "regression verdict",
                    Target::AtMost(0.02),
                    found.iter().any(|change| change.is_regression),
                ),
                (
                    "a change for the worse",
                    Target::None,
                    found.iter().any(|change| change.is_worse),
                ),
                (
                    "a change of manner",
                    Target::None,
                    found.iter().any(Change::is_of_style),
                ),
            ]
        })
    })
}
