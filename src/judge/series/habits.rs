//! Each person's habits under each model's name, day by day.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::base::ranking::heaviest;
use crate::judge::change::MovedHabit;
use crate::judge::series::cells::{Cell, UNKNOWN};
use crate::judge::series::noise_table::BUILT_IN;
use crate::judge::series::samples::{self, Sample, Samples};
use crate::judge::series::track::{Entry, Track};
use crate::judge::stats::manner::HabitDay;
use crate::judge::stats::series::DayCount;
use crate::logs::text::habits::HABITS;
use crate::signals::{Fraction, STYLE};
use crate::store::tables::habit_counts::{self, BITS};

const HABITS_NAMED: usize = 3;
static NO_COUNTS: Fraction = Fraction {
    numerator: &[],
    denominator: &[],
    unit: "",
    part: "",
};

/// One person's days on one model.
pub struct ModelHabits<'a> {
    pub member: &'a str,
    pub model: &'a str,
    pub days: Vec<HabitDay>,
}

/// In the order of the habits: the responses that showed each, and those that could have.
pub fn of_cell(cell: &Cell) -> Option<impl Iterator<Item = [f64; 2]>> {
    let mut by_bit = [[0.0; 2]; BITS];
    habit_counts::parse(cell.habit_counts.as_ref()?).for_each(|(bit, counts)| by_bit[bit] = counts);
    Some(HABITS.iter().map(move |habit| by_bit[habit.bit]))
}

pub fn add(sums: &mut [[f64; 2]], more: impl Iterator<Item = [f64; 2]>) {
    for (sum, more) in sums.iter_mut().zip(more) {
        *sum = [sum[0] + more[0], sum[1] + more[1]];
    }
}

impl<'a> ModelHabits<'a> {
    /// A model keeps to the manner of its own earlier replies, so a day that only carries a session on is left out.
    pub fn all(samples: &Samples<'a>) -> Vec<Self> {
        let key = |cell: &'a Cell| (&cell.member, &cell.model, cell.day);
        let openings = samples.cells.iter().filter(|cell| cell.sessions > 0);
        let openings = BTreeSet::from_iter(openings.map(|cell| key(cell)));
        let cells = samples
            .cells
            .iter()
            .filter(|cell| cell.model != UNKNOWN && openings.contains(&key(cell)));
        Self::gather(cells.filter_map(|&cell| {
            Some((
                (&*cell.member, &*cell.model),
                samples.index_of(cell.day),
                of_cell(cell)?,
            ))
        }))
    }

    /// From a person and model, a day, and its counts, in order of day.
    pub fn gather(
        rows: impl Iterator<Item = ((&'a str, &'a str), usize, impl Iterator<Item = [f64; 2]>)>,
    ) -> Vec<Self> {
        let mut all = BTreeMap::<_, Vec<HabitDay>>::new();
        for (owner, day, counts) in rows {
            let days = all.entry(owner).or_default();
            match days.last_mut().filter(|last| last.day == day) {
                Some(last) => add(&mut last.counts, counts),
                None => days.push(HabitDay {
                    day,
                    counts: counts.collect(),
                }),
            }
        }
        let each = all.into_iter();
        each.map(|((member, model), days)| Self {
            member,
            model,
            days,
        })
        .collect()
    }

    pub fn within(&self, days: Range<usize>) -> &[HabitDay] {
        let [start, end] =
            [days.start, days.end].map(|day| self.days.partition_point(|own| own.day < day));
        &self.days[start..end]
    }

    /// Of the habit at `place` among the habits.
    pub fn share(&self, place: usize, days: Range<usize>) -> f64 {
        let sum = |at: usize| {
            self.within(days.clone())
                .iter()
                .map(|day| day.counts[place][at])
                .sum::<f64>()
        };
        sum(0) / sum(1).max(1.0)
    }
}

/// Both are given a habit's place. `shares` gives those before and after.
pub fn most_moved(
    support: impl Fn(usize) -> f64,
    shares: impl Fn(usize) -> [f64; 2],
) -> Vec<MovedHabit> {
    let ranked = heaviest((0..HABITS.len()).map(|place| (place, support(place))));
    let named = ranked
        .into_iter()
        .take(HABITS_NAMED)
        .filter(|own| own.1 > 0.0);
    let moved = |(place, _): (usize, f64)| {
        let (habit, [before, after]) = (&HABITS[place], shares(place));
        MovedHabit {
            id: habit.id.clone(),
            label: habit.label.clone(),
            among: habit.among,
            before,
            after,
        }
    };
    named.map(moved).collect()
}

/// The `moved` habits as one share that rises: a habit that fell counts where it is missing. So a
/// change of manner is followed and explained as any other is.
pub fn track<'a>(
    samples: &Samples<'a>,
    moved: &[MovedHabit],
    is_kept: impl Fn(&Cell) -> bool,
) -> Track<'a> {
    let mut entries = Vec::new();
    for &cell in samples
        .cells
        .iter()
        .filter(|cell| cell.responses > 0 && is_kept(cell))
    {
        let day = samples.index_of(cell.day);
        for (habit, [shown, exposure]) in HABITS.iter().zip(of_cell(cell).into_iter().flatten()) {
            let Some(stratum) = moved
                .iter()
                .position(|own| own.id == habit.id)
                .filter(|_| exposure > 0.0)
            else {
                continue;
            };
            let has_risen = moved[stratum].after > moved[stratum].before;
            let events = if has_risen { shown } else { exposure - shown };
            entries.push(Entry {
                sample: Sample {
                    cell,
                    day,
                    signal: &STYLE,
                    fraction: &NO_COUNTS,
                    era: 0,
                    events,
                    exposure,
                },
                count: DayCount {
                    day,
                    component: 0,
                    stratum,
                    events,
                    exposure,
                },
                basis: stratum,
                work: 0,
            });
        }
    }
    entries.sort_by_key(|entry| (entry.count.day, entry.count.stratum));
    // Its noise is given for a share of one half, and is less in logs the higher the share is.
    let share = samples::rate(entries.iter().map(|entry| entry.sample)).unwrap_or(0.5);
    let mut component = BUILT_IN.component(&STYLE, &STYLE);
    component.noise.spread *= (share.clamp(0.1, 0.9).recip() - 1.0).sqrt();
    Track {
        entries,
        components: vec![component],
        ..Track::whole(&STYLE, samples, &BUILT_IN)
    }
}
