//! One person's counts by day, with nothing of their projects or sessions.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use chrono::NaiveDate;

use crate::base::columns::Name;
use crate::judge::allowance::{Allowance, Measure};
use crate::judge::series::cells::{Cell, UNKNOWN};
use crate::judge::series::habits;
use crate::logs::text::habits::HABITS;
use crate::signals::counts::COUNTS;
use crate::signals::{self, ALLOWANCE, Definition, Worse};
use crate::store::tables::engine::Engine;
use crate::store::tables::versions;

/// Those that can be worse or better, and that repeat no other's events.
pub fn signals() -> impl Iterator<Item = &'static Definition> {
    signals::metrics().chain([&ALLOWANCE]).filter(|signal| {
        signal.budget > 0.0
            && signal.worse != Worse::Neither
            && signal.is_part_of.is_empty()
            && !signal.needs_checks
    })
}

/// The counts that those signals are made of.
pub static SHARED_COUNTS: LazyLock<Vec<&'static str>> = LazyLock::new(|| {
    let fractions = signals().flat_map(|signal| signal.fractions);
    let terms = BTreeSet::from_iter(
        fractions.flat_map(|fraction| [fraction.numerator, fraction.denominator].concat()),
    );
    let all = COUNTS.iter().map(|count| count.id);
    let of_limits = ALLOWANCE
        .fractions
        .iter()
        .flat_map(|own| [own.numerator[0], own.denominator[0]]);
    all.filter(|id| terms.contains(id))
        .chain(of_limits)
        .collect()
});

/// For each of `Among::ALL`, the responses in which a habit could have shown.
const OCCASIONS: [&str; 6] = [
    "habit_responses",
    "habit_calls",
    "habit_replies",
    "habit_notes",
    "habit_commands",
    "habit_descriptions",
];

/// Those counts, the occasions of habits, and the habits.
pub static SHARED_COLUMNS: LazyLock<Vec<&'static str>> = LazyLock::new(|| {
    let counts = SHARED_COUNTS.iter().copied().chain(OCCASIONS);
    counts
        .chain(HABITS.iter().map(|habit| &*habit.id))
        .collect()
});

/// From each habit's two counts. One that was counted for only a part of its occasions is left out.
fn habit_columns(counts: &[[f64; 2]]) -> impl Iterator<Item = i64> {
    let mut occasions = [-1; OCCASIONS.len()];
    let each = || {
        HABITS
            .iter()
            .zip(counts)
            .map(|(habit, own)| (habit.among as usize, own.map(|count| count as i64)))
    };
    for (place, [_, own]) in each().filter(|own| own.1[1] > 0) {
        occasions[place] = own.max(occasions[place]);
    }
    let shown =
        each().map(move |(place, [shown, own])| if own == occasions[place] { shown } else { -1 });
    occasions.into_iter().chain(shown)
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Labels {
    pub agent: Name,
    pub model: Name,
    pub cli_version: Name,
    pub effort: Name,
    pub provider: Name,
    /// Known only in a row of an allowance.
    pub plan: Name,
    /// Rows with different numbers were counted by different rules, and are not compared.
    pub counting: u32,
}

/// Whether a name means the same for everyone. One person's `custom model 1` is not another's.
pub fn is_public(name: &str) -> bool {
    name != UNKNOWN && !name.starts_with("custom ")
}

impl Labels {
    /// The work of so many `people` on a day, each as one response.
    pub fn cell(&self, day: NaiveDate, people: f64) -> Cell {
        Cell {
            day,
            agent: self.agent.to_string(),
            model: self.model.to_string(),
            cli_version: self.cli_version.to_string(),
            provider: self.provider.to_string(),
            responses: people as i64,
            ..Cell::default()
        }
    }
}

/// `Count` is whole where it is written out, and small where a crowd's are held.
#[derive(Clone, Debug)]
pub struct Row<Count = f32> {
    pub day: NaiveDate,
    pub labels: Labels,
    /// In the order of [`SHARED_COLUMNS`]. Negative where it was not counted.
    pub counts: Box<[Count]>,
}

impl Row {
    /// For each habit, the responses that showed it and those that could have.
    pub fn habits(&self) -> impl Iterator<Item = [f64; 2]> {
        let (occasions, shown) = self.counts[SHARED_COUNTS.len()..].split_at(OCCASIONS.len());
        HABITS.iter().zip(shown).map(|(habit, &shown)| {
            let occasions = occasions[habit.among as usize];
            let is_counted = (0.0..=occasions).contains(&shown);
            if is_counted {
                [shown, occasions].map(f64::from)
            } else {
                [0.0; 2]
            }
        })
    }
}

#[derive(Clone, Debug)]
pub struct Contribution {
    /// A random id, or a member's name.
    pub person: String,
    /// In order of day.
    pub rows: Vec<Row>,
}

impl Contribution {
    pub fn new(person: String, rows: &[Row<i64>]) -> Self {
        let small = |row: &Row<i64>| Row {
            day: row.day,
            labels: row.labels.clone(),
            counts: row.counts.iter().map(|&count| count as f32).collect(),
        };
        Self {
            person,
            rows: rows.iter().map(small).collect(),
        }
    }
}

fn first_of_limits() -> usize {
    SHARED_COUNTS.len() - 2 * ALLOWANCE.fractions.len()
}

/// An allowance has rows of its own, since it is of an account and not of its measured sessions.
pub fn add_allowance(rows: &mut Vec<Row<i64>>, allowance: &Allowance) {
    let mut sums = BTreeMap::new();
    for own @ Measure { meter, day, .. } in &allowance.days {
        let labels = Labels {
            agent: allowance.agent.into(),
            model: meter.model.as_str().into(),
            cli_version: UNKNOWN.into(),
            effort: UNKNOWN.into(),
            provider: UNKNOWN.into(),
            plan: meter.plan.as_str().into(),
            counting: 2 + u32::from(meter.tariff),
        };
        let counts = sums
            .entry((*day, labels))
            .or_insert_with(|| vec![-1; SHARED_COLUMNS.len()]);
        counts[first_of_limits() + 2 * meter.part..][..2]
            .copy_from_slice(&own.counts().map(|count| count as i64));
    }
    rows.extend(sums.into_iter().map(|((day, labels), counts)| Row {
        day,
        labels,
        counts: counts.into(),
    }));
    rows.sort_by_key(|row| row.day);
}

/// Each member's measured work.
pub fn by_member(tables: &Engine) -> Result<BTreeMap<String, Vec<Row<i64>>>> {
    let (frame, cells) = (tables.table("cells")?, tables.rows::<Cell>("cells")?);
    let (known, bridges) = (
        tables.table("count_versions")?,
        tables.table("count_bridges")?,
    );
    let of_cells = &SHARED_COUNTS[..first_of_limits()];
    let counts = versions::comparable([&frame, &known, &bridges], of_cells.to_vec())?;
    let columns = Vec::from_iter(of_cells.iter().map(|id| &counts[id]));
    let mut sums = BTreeMap::<_, (Vec<i64>, Vec<[f64; 2]>)>::new();
    for (index, cell) in cells
        .iter()
        .enumerate()
        .filter(|(_, cell)| cell.is_measured)
    {
        let labels = Labels {
            agent: cell.agent.as_str().into(),
            model: cell.model.as_str().into(),
            cli_version: cell.cli_version.as_str().into(),
            effort: cell.effort.as_str().into(),
            provider: cell.provider.as_str().into(),
            plan: UNKNOWN.into(),
            counting: 1,
        };
        let own = sums.entry((&cell.member, cell.day, labels));
        let (own, habits) =
            own.or_insert_with(|| (vec![-1; SHARED_COUNTS.len()], vec![[0.0; 2]; HABITS.len()]));
        habits::add(habits, habits::of_cell(cell).into_iter().flatten());
        for (sum, column) in own.iter_mut().zip(&columns) {
            // Leaving out what cannot be compared lets every other count keep its baseline.
            let count = column[index].filter(|count| count.era == 0);
            *sum = count.map_or(*sum, |count| count.value + (*sum).max(0));
        }
    }
    let mut members = BTreeMap::<String, Vec<_>>::new();
    for ((member, day, labels), (counts, habits)) in sums {
        members.entry(member.clone()).or_default().push(Row {
            day,
            labels,
            counts: counts.into_iter().chain(habit_columns(&habits)).collect(),
        });
    }
    Ok(members)
}
