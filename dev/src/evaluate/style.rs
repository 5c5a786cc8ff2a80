//! Whether `style` shows a real switch of model whose name is hidden, and how often it shows anything without one.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;

use anyhow::Result;
use chrono::NaiveDate;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::person::Person;
use super::{Measure, Target, Trial, deal, tally};
use coalmine::internals::base::ranking::heaviest;
use coalmine::internals::judge::change::Change;
use coalmine::internals::judge::judgement::{Asked, Judgement};
use coalmine::internals::judge::series::cells::Cell;
use coalmine::internals::judge::series::samples::{Observed, WEEK};
use coalmine::internals::judge::stats::FEWEST_DAYS;
use coalmine::internals::judge::subject::Subject;

const CLEAN_RESPONSES: f64 = 30.0;
const CLEAN_SHARE: f64 = 0.9;

/// How histories are cut from a person's days.
#[derive(Clone, Copy)]
pub struct Design {
    pub name: &'static str,
    /// The most active days before the last three.
    baseline: usize,
    /// Only busy days that were nearly all on one model.
    is_clean: bool,
}

pub const DESIGNS: [Design; 3] = [
    Design {
        name: "up to 13 busy days of one model each",
        baseline: 10,
        is_clean: true,
    },
    Design {
        name: "up to 44 such days",
        baseline: 41,
        is_clean: true,
    },
    Design {
        name: "up to 44 days of any kind",
        baseline: 41,
        is_clean: false,
    },
];

/// The changes of `style` in the cells that `place` gives.
fn judge(person: &Person, place: impl Fn(&Cell) -> Option<Cell>) -> Vec<Change> {
    let mut history = Observed::default();
    person.plain.add_to(&mut history, place);
    let (samples, subject) = (history.samples(), Subject::sessions());
    let mut changes = Judgement::new(&subject, &samples, &person.table, Asked::default()).changes;
    changes.retain(Change::is_of_style);
    changes
}

impl Design {
    /// Each day with the model that did most of its work.
    fn days(self, person: &Person) -> Vec<(NaiveDate, &String)> {
        let main = |day: NaiveDate| {
            let own = person
                .plain
                .cells()
                .iter()
                .filter(|cell| cell.is_measured && cell.day == day);
            let models = heaviest(own.map(|cell| (&cell.model, cell.responses as f64)));
            let (&(model, most), all) =
                (models.first()?, models.iter().map(|own| own.1).sum::<f64>());
            (!self.is_clean || (all >= CLEAN_RESPONSES && most >= CLEAN_SHARE * all))
                .then_some((day, model))
        };
        person.active_days().into_iter().filter_map(main).collect()
    }

    /// A switch is three days on one model, after a day on another that had done the work for a week.
    pub fn hidden_switches(self, person: &Person) -> Result<Vec<Measure>> {
        let days = self.days(person);
        let around = |at: usize| &days[at.saturating_sub(self.baseline)..at + FEWEST_DAYS];
        let is_switch = |&at: &usize| {
            let (old, new) = (days[at - 1].1, days[at].1);
            old != new
                && days[at..at + FEWEST_DAYS].iter().all(|day| day.1 == new)
                && around(at).iter().filter(|day| day.1 == old).count() >= WEEK
        };
        let switches =
            Vec::from_iter((1..(days.len() + 1).saturating_sub(FEWEST_DAYS)).filter(is_switch));
        let least = if self.is_clean {
            Target::AtLeast(0.65)
        } else {
            Target::None
        };
        tally(0..switches.len() as u64, |number| {
            let at = switches[number as usize];
            let ((last_old, old), (since, new)) = (days[at - 1], days[at]);
            let changes = judge(person, |cell| {
                let is_hidden = cell.day >= since && cell.model == *new;
                let model = if is_hidden { old } else { &cell.model }.clone();
                around(at)
                    .iter()
                    .any(|day| day.0 == cell.day)
                    .then(|| Cell {
                        model,
                        ..cell.clone()
                    })
            });
            let found = changes.iter().find(|change| change.latest >= last_old);
            let resembled = found.and_then(|change| change.resembles.as_ref());
            Ok(vec![
                ("found", least, found.is_some()),
                (
                    "dated to the day",
                    Target::None,
                    found.is_some_and(|change| change.since == since),
                ),
                (
                    "any change in the last week",
                    Target::None,
                    changes
                        .iter()
                        .any(|change| change.since >= days[at - FEWEST_DAYS].0),
                ),
                (
                    "alert",
                    Target::None,
                    found.is_some_and(|change| change.raised_on.is_some()),
                ),
                (
                    "said to resemble the new model",
                    Target::None,
                    resembled == Some(new),
                ),
                (
                    "or another",
                    Target::None,
                    resembled.is_some_and(|model| model != new),
                ),
            ])
        })
    }

    /// Each model that has a week and three more days, with its days.
    fn models(self, person: &Person) -> Vec<(&String, Vec<NaiveDate>)> {
        let mut all = BTreeMap::<_, BTreeSet<_>>::new();
        for (day, model) in self.days(person) {
            all.entry(model).or_default().insert(day);
        }
        all.retain(|_, days| days.len() >= WEEK + FEWEST_DAYS);
        all.into_iter()
            .map(|(model, days)| (model, Vec::from_iter(days)))
            .collect()
    }

    /// One history ends on each day.
    pub fn in_order(self, person: &Person) -> Result<Vec<Measure>> {
        let models = self.models(person);
        let windows = Vec::from_iter(models.iter().flat_map(|(model, days)| {
            let ends = WEEK + FEWEST_DAYS..=days.len();
            ends.map(move |end| {
                (
                    model,
                    &days[end.saturating_sub(self.baseline + FEWEST_DAYS)..end],
                )
            })
        }));
        tally(0..windows.len() as u64, |number| {
            let (model, days) = windows[number as usize];
            Ok(unswitched(
                person,
                model,
                &days.iter().map(|&day| (day, day)).collect(),
                0.1,
            ))
        })
    }

    pub fn shuffled(self, person: &Person, seeds: Range<u64>) -> Result<Vec<Measure>> {
        let models = self.models(person);
        tally(seeds.filter(|_| !models.is_empty()), |seed| {
            let (model, days) = &models[seed as usize % models.len()];
            let dates = deal(
                days,
                self.baseline + FEWEST_DAYS,
                &mut ChaCha8Rng::seed_from_u64(seed),
            );
            Ok(unswitched(person, model, &dates, 0.01))
        })
    }
}

/// `dates` gives the date in the history of each day that is kept.
fn unswitched(
    person: &Person,
    model: &str,
    dates: &HashMap<NaiveDate, NaiveDate>,
    most: f64,
) -> Vec<Trial> {
    let changes = judge(person, |cell| {
        let day = *dates.get(&cell.day).filter(|_| cell.model == model)?;
        Some(Cell {
            day,
            ..cell.clone()
        })
    });
    vec![
        (
            "a change of manner",
            Target::AtMost(most),
            !changes.is_empty(),
        ),
        (
            "alert",
            Target::None,
            changes.iter().any(|change| change.raised_on.is_some()),
        ),
    ]
}
