//! The judge on real days: in their own order, and shuffled so that nothing has changed.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use anyhow::Result;
use chrono::{Days, NaiveDate};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::person::{Counted, MONTH, Person};
use super::plant::Fault;
use super::{Measure, Target, Trial, deal, is_close, tally};
use coalmine::internals::judge::change::Change;
use coalmine::internals::judge::judgement::{Asked, Judgement};
use coalmine::internals::judge::series::cells::Cell;
use coalmine::internals::judge::series::samples::Observed;
use coalmine::internals::judge::subject::Subject;
use coalmine::internals::judge::verdict::Verdict;
use coalmine::internals::logs::simulate::FIXED_LAST_DAY;

/// As many as a busy person has in 60 days.
const ACTIVE_DAYS: usize = 44;
/// The middle third, counted back from the last day.
const ONSETS: RangeInclusive<u64> = 20..=39;
const WARNING_DAYS: usize = 5;
/// The level before is that of other days than the changed ones, so it has their noise.
const LEVEL_OFF_ALLOWED: f64 = 0.25;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Order {
    /// Real 30 days
    Month,
    /// Real 60 days
    TwoMonths,
    /// Real days, shuffled into 60
    Shuffled,
}

/// A history with the fault from `onset` on. `place` gives a cell's day in it.
fn splice(
    plain: &Counted,
    faulty: &Counted,
    onset: NaiveDate,
    place: impl Fn(&Counted, &Cell) -> Option<NaiveDate>,
) -> Observed {
    let mut history = Observed::default();
    for (counted, is_after) in [(plain, false), (faulty, true)] {
        counted.add_to(&mut history, |cell| {
            let day = place(counted, cell).filter(|day| (*day >= onset) == is_after)?;
            Some(Cell {
                day,
                ..cell.clone()
            })
        });
    }
    history
}

/// Each session moves whole, with the day that it started on.
fn moved(counted: &Counted, cell: &Cell, to: &HashMap<NaiveDate, NaiveDate>) -> Option<NaiveDate> {
    let start = counted.starts[&cell.cell];
    Some(*to.get(&start)? + (cell.day - start)).filter(|day| *day <= FIXED_LAST_DAY)
}

fn dealt(counted: &Counted, random: &mut ChaCha8Rng) -> HashMap<NaiveDate, NaiveDate> {
    deal(
        &Vec::from_iter(counted.starts.values().copied()),
        ACTIVE_DAYS,
        random,
    )
}

/// One list of measures for each of `orders`. `seeds` are of the shuffled histories.
pub fn planted(
    person: &Person,
    fault: Fault,
    orders: &[Order],
    seeds: Range<u64>,
) -> Result<Vec<Vec<Measure>>> {
    let (plain, faulty, days) = (
        &person.plain,
        &person.with_fault(fault, seeds.start)?,
        person.active_days(),
    );
    let in_own_order = |order, length| {
        let windows = person.windows(length);
        tally(0..windows.len() as u64, |number| {
            let window = &windows[number as usize];
            let active = Vec::from_iter(days.range(window.clone()));
            let mut random = ChaCha8Rng::seed_from_u64(seeds.start + number);
            let onset =
                *active[random.random_range(active.len().div_ceil(3)..=active.len() * 2 / 3)];
            let [untouched, history] = [plain, faulty].map(|later| {
                splice(plain, later, onset, |_, cell| {
                    Some(cell.day).filter(|day| window.contains(day))
                })
            });
            // Thinking cannot be taken from logs that have none.
            let rate = |counts: &Observed, signal| counts.samples().rate(signal, |_| true);
            let is_planted = signal_of(fault)
                .is_none_or(|signal| rate(&untouched, signal) != rate(&history, signal));
            Ok(if is_planted {
                judge([&untouched, &history], person, fault, order, onset)
            } else {
                Vec::new()
            })
        })
    };
    let shuffled = || {
        // With fewer days than a month has, 60 days would be mostly empty.
        tally(
            seeds.clone().filter(|_| days.len() >= MONTH as usize),
            |seed| {
                let mut random = ChaCha8Rng::seed_from_u64(seed);
                let to = dealt(plain, &mut random);
                let onset = FIXED_LAST_DAY - Days::new(random.random_range(ONSETS));
                let both = [plain, faulty].map(|later| {
                    splice(plain, later, onset, |counted, cell| {
                        moved(counted, cell, &to)
                    })
                });
                Ok(judge(
                    both.each_ref(),
                    person,
                    fault,
                    Order::Shuffled,
                    onset,
                ))
            },
        )
    };
    let measure = |&order| match order {
        Order::Month => in_own_order(order, MONTH),
        Order::TwoMonths => in_own_order(order, 2 * MONTH),
        Order::Shuffled => shuffled(),
    };
    orders.iter().map(measure).collect()
}

/// A whole history, judged after each of its active days. Each calendar day from its first verdict on is a trial.
pub fn day_by_day(person: &Person) -> Result<Vec<Measure>> {
    let verdict = |last: &NaiveDate| {
        let mut history = Observed::default();
        person.plain.add_to(&mut history, |cell| {
            (cell.day <= *last).then(|| cell.clone())
        });
        let samples = history.samples();
        let judged = Judgement::new(
            &Subject::sessions(),
            &samples,
            &person.table,
            Asked::default(),
        );
        (judged.days_needed == 0).then_some((*last, judged.conclusion.verdict))
    };
    let verdicts = Vec::from_iter(person.active_days().iter().filter_map(verdict));
    let changes = Vec::from_iter(verdicts.windows(2).flat_map(|pair| {
        let idle_days = (pair[1].0 - pair[0].0).num_days() as usize - 1;
        std::iter::repeat_n(false, idle_days).chain([pair[0].1 != pair[1].1])
    }));
    tally(0..changes.len() as u64, |day| {
        Ok(vec![(
            "the verdict changes",
            Target::AtMost(1.0 / 30.0),
            changes[day as usize],
        )])
    })
}

/// Two people's shuffled days as a team, which one of them leaves.
pub fn team([staying, leaving]: [&Person; 2], seeds: Range<u64>) -> Result<Vec<Measure>> {
    tally(seeds, |seed| {
        let (mut random, mut history) = (ChaCha8Rng::seed_from_u64(seed), Observed::default());
        let left_on = FIXED_LAST_DAY - Days::new(random.random_range(ONSETS));
        for (person, member, last) in [
            (staying, "staying", FIXED_LAST_DAY),
            (leaving, "leaving", left_on),
        ] {
            let to = dealt(&person.plain, &mut random);
            person.plain.add_to(&mut history, |cell| {
                let day = moved(&person.plain, cell, &to).filter(|day| *day <= last)?;
                Some(Cell {
                    day,
                    member: member.into(),
                    ..cell.clone()
                })
            });
        }
        Ok(judge(
            [&history; 2],
            staying,
            Fault::Nothing,
            Order::Shuffled,
            left_on,
        )
        .into_iter()
        .take(1)
        .collect())
    })
}

fn signal_of(fault: Fault) -> Option<&'static str> {
    match fault {
        Fault::LessThinking | Fault::AlmostNoThinking => Some("thinking_share"),
        Fault::NoCaching => Some("cache_hit_rate"),
        Fault::HalfThinking => Some("thinking_length"),
        Fault::ShortCache => Some("one_hour_cache_share"),
        Fault::Slower | Fault::ThirdOfTheSpeed => Some("output_speed"),
        Fault::Refusals => Some("tool_failure_rate"),
        Fault::CacheMisses => Some("cache_miss_rate"),
        Fault::FailingChecks => Some("first_check_failure_rate"),
        _ => None,
    }
}

/// The least shares that are to be found in a real month and in shuffled days, and that `check` is to raise in those.
fn targets(fault: Fault) -> [Option<f64>; 3] {
    match fault {
        Fault::LessThinking => [Some(0.6), Some(0.9), Some(0.7)],
        Fault::ShortCache => [None, Some(0.9), Some(0.85)],
        Fault::Slower => [Some(0.6), Some(0.85), Some(0.85)],
        Fault::Refusals => [Some(0.9), Some(0.95), Some(0.85)],
        Fault::CacheMisses => [Some(0.4), Some(0.5), None],
        Fault::Regression => [Some(0.65), Some(0.9), Some(0.8)],
        Fault::HalfRegression => [None, Some(0.7), None],
        Fault::FailingChecks => [None, Some(0.7), None],
        _ => [None; 3],
    }
}

/// `untouched` is the same history with no fault.
fn judge(
    [untouched, history]: [&Observed; 2],
    person: &Person,
    fault: Fault,
    order: Order,
    onset: NaiveDate,
) -> Vec<Trial> {
    let samples = history.samples();
    let Judgement {
        conclusion,
        changes,
        alerts,
        ..
    } = Judgement::new(
        &Subject::sessions(),
        &samples,
        &person.table,
        Asked::default(),
    );
    let (of_manner, alerts): (Vec<_>, Vec<_>) = alerts.into_iter().partition(Change::is_of_style);
    let in_order = |month, shuffled| match order {
        Order::Month => month,
        Order::TwoMonths => None,
        Order::Shuffled => shuffled,
    };
    let is_regression = conclusion.verdict >= Verdict::SuspectedRegression;
    let worse = || changes.iter().filter(|change| change.is_worse);
    if fault.is_harmless() {
        return vec![("regression verdict", Target::AtMost(0.05), is_regression)];
    }
    if fault == Fault::Nothing {
        let at_most =
            |month, shuffled| in_order(month, shuffled).map_or(Target::None, Target::AtMost);
        return vec![
            (
                "regression verdict",
                at_most(Some(0.05), Some(0.02)),
                is_regression,
            ),
            (
                "INCONCLUSIVE",
                at_most(Some(0.2), None),
                conclusion.verdict == Verdict::Inconclusive,
            ),
            (
                "a change for the worse",
                Target::None,
                worse().next().is_some(),
            ),
            (
                "any alert for the worse",
                at_most(None, Some(0.08)),
                !alerts.is_empty(),
            ),
            ("an alert of manner", Target::None, !of_manner.is_empty()),
        ];
    }
    let [in_month, in_shuffled, by_check] = targets(fault);
    let [found, raised] = [in_order(in_month, in_shuffled), in_order(None, by_check)]
        .map(|least| least.map_or(Target::None, Target::AtLeast));
    let later = &samples.days[samples.index_of(onset)..];
    let is_raised_within = |days: usize| {
        let own = alerts
            .iter()
            .filter(|alert| signal_of(fault).is_none_or(|signal| signal == alert.signal));
        own.filter_map(|alert| alert.raised_on)
            .any(|raised_on| later.iter().take(days).any(|day| *day == raised_on))
    };
    let Some(signal) = signal_of(fault) else {
        return vec![
            ("regression verdict", found, is_regression),
            ("alert by the end", raised, is_raised_within(usize::MAX)),
            (
                "put down to the person",
                Target::AtMost(0.1),
                conclusion
                    .headline
                    .as_ref()
                    .is_some_and(is_put_on_the_person),
            ),
        ];
    };
    let own = || worse().filter(|change| change.signal == signal);
    if fault.is_collapse() {
        let at_least = |share| in_order(None, Some(share)).map_or(Target::None, Target::AtLeast);
        let measured = samples
            .of(signal)
            .iter()
            .filter(|sample| sample.exposure > 0.0);
        let first_day = measured
            .map(|sample| sample.cell.day)
            .filter(|day| *day >= onset)
            .min();
        let dated = own().find(|change| Some(change.since) == first_day);
        let is_true = |change: &Change| has_true_levels(change, [untouched, history]);
        // Another signal of the same events may speak for it.
        let is_of_it = |alert: &Change| {
            alert.raised_on >= Some(onset)
                && own().any(|change| {
                    change.signal == alert.signal || change.same_evidence_as == Some(alert.signal)
                })
        };
        return vec![
            ("found", Target::None, own().next().is_some()),
            ("dated to the day", at_least(0.95), dated.is_some()),
            (
                "with its true levels",
                at_least(0.95),
                dated.is_some_and(is_true),
            ),
            (
                "alert within 5 active days",
                Target::None,
                is_raised_within(WARNING_DAYS),
            ),
            (
                "alert by the end",
                at_least(1.0),
                alerts.iter().any(is_of_it),
            ),
        ];
    }
    vec![
        ("found", found, own().next().is_some()),
        (
            "dated within 3 days",
            Target::None,
            own().any(|change| is_close(change.since, *later.first().unwrap_or(&onset))),
        ),
        (
            "true date in the interval",
            Target::None,
            own().any(|change| change.may_begin_within(onset, *later.first().unwrap_or(&onset))),
        ),
        ("regression verdict", Target::None, is_regression),
        (
            "alert within 5 active days",
            raised,
            is_raised_within(WARNING_DAYS),
        ),
        (
            "alert by the end",
            Target::None,
            is_raised_within(usize::MAX),
        ),
        (
            "put down to the person",
            Target::AtMost(0.1),
            own().any(is_put_on_the_person),
        ),
    ]
}

/// Whether they are near what the changed days gave without the fault and with it, as a share of the higher.
fn has_true_levels(change: &Change, [untouched, history]: [&Observed; 2]) -> bool {
    let rate = |counts: &Observed| {
        counts.samples().rate(change.signal, |sample| {
            let is_of_model = change
                .model
                .as_ref()
                .is_none_or(|model| *model == sample.cell.model);
            sample.cell.day >= change.since && (is_of_model || !sample.signal.is_by_model)
        })
    };
    rate(untouched)
        .zip(rate(history))
        .is_some_and(|(before, after)| {
            let off = (change.before - before)
                .abs()
                .max((change.after - after).abs());
            off <= LEVEL_OFF_ALLOWED * before.max(after)
        })
}

fn is_put_on_the_person(change: &Change) -> bool {
    change.explanations.iter().any(|change| change.is_user_side)
}
