//! The steps that apply to every count alike, which SQL could only say by listing them all.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::NaiveDate;
use polars::prelude::{ChunkFillNullValue, DataFrame, DataType, IdxCa, IdxSize};
use rayon::prelude::*;

use super::cell::{self, SUMS_ROW};
use super::habit_counts;
use super::queries::with_row_ids;
use super::versions::{self, Comparable, Versions};
use crate::base::columns::{ToFrame, column, input_row, values};
use crate::base::keys::{KeyMap, combine};
use crate::signals;
use crate::signals::counts::COUNTS;

type Reshape = fn(&[DataFrame]) -> Result<DataFrame>;

/// Each table's name, those that it reads, and how it is made from them.
pub const RESHAPES: [(&str, &[&str], Reshape); 4] = [
    ("activity", &COUNTED, activity),
    ("placed_activity", &["measured_activity"], |tables| {
        cell::placed(&tables[0])
    }),
    (
        "sums",
        &[
            "placed_activity",
            "activity",
            "count_versions",
            "context_habits",
        ],
        sums,
    ),
    (
        "fractions",
        &["cells", "count_versions", "count_bridges", "signals"],
        fractions,
    ),
];
const COUNTED: [&str; 4] = [
    "counted_responses",
    "counted_tool_calls",
    "counted_prompts",
    "counted_events",
];
/// These depend on the prices of the day, so they are summed but have no version.
const COST: &str = "cost_usd";
const UNPRICED: &str = "unpriced_responses";

input_row! {
    #[derive(Default)]
    struct CellFraction {
        cell: i64,
        fraction: i64,
        era: i64,
        numerator: i64,
        denominator: i64,
    }
}

fn has(frame: &DataFrame, name: &str) -> bool {
    frame.schema().contains(name)
}

fn counts_in(frames: &[DataFrame]) -> Vec<&'static str> {
    let ids = COUNTS.iter().map(|count| count.id);
    ids.filter(|id| frames.iter().any(|frame| has(frame, id)))
        .collect()
}

/// One row per context and local day, with the sum of each count.
///
/// Polars takes longer to plan a hundred sums than to work them out, so they are added up here.
fn activity(tables: &[DataFrame]) -> Result<DataFrame> {
    let (mut numbers, mut contexts, mut days) = (KeyMap::default(), Vec::new(), Vec::new());
    let mut places = Vec::new();
    for table in tables {
        let owners = values::<i64>(table, "context_key")?;
        let keys = owners.into_iter().zip(values::<NaiveDate>(table, "day")?);
        places.push(Vec::from_iter(keys.map(|(context, day)| {
            let key = combine(&[context, day.to_epoch_days().into()]);
            *numbers.entry(key).or_insert_with(|| {
                contexts.push(context);
                days.push(day);
                days.len() - 1
            })
        })));
    }
    let total = |name: &&str| {
        let (mut totals, mut is_wide) = (vec![0; days.len()], false);
        for (table, places) in tables
            .iter()
            .zip(&places)
            .filter(|(table, _)| has(table, name))
        {
            add_up(&mut totals, places, whole_numbers(table, name)?);
            is_wide |= table.column(name)?.dtype() == &DataType::Int64;
        }
        if is_wide {
            return column(name, totals.iter());
        }
        // This is the largest table of a long history, and most of its counts are small.
        let narrow = |total: &i64| i32::try_from(*total).unwrap_or(i32::MAX);
        column(name, Vec::from_iter(totals.iter().map(narrow)).iter())
    };
    let mut costs = vec![0.0; days.len()];
    let each = values::<Option<f64>>(&tables[0], COST)?.into_iter();
    for (cost, &place) in each.zip(&places[0]) {
        costs[place] += cost.unwrap_or(0.0);
    }
    let mut columns = vec![
        column("context_key", contexts.iter())?,
        column("day", days.iter())?,
        column(COST, costs.iter())?,
    ];
    let names = [counts_in(tables), vec![UNPRICED]].concat();
    columns.extend(names.par_iter().map(total).collect::<Result<Vec<_>>>()?);
    with_row_ids(DataFrame::new(days.len(), columns)?)
}

fn add_up(totals: &mut [i64], places: &[usize], each: Vec<i64>) {
    for (&place, value) in places.iter().zip(each) {
        totals[place] = totals[place].saturating_add(value);
    }
}

/// An empty cell is 0.
pub fn whole_numbers(frame: &DataFrame, name: &str) -> Result<Vec<i64>> {
    let column = frame.column(name)?.cast(&DataType::Int64)?;
    let filled = column.i64()?.fill_null_with_values(0)?;
    Ok(filled.data_views().collect::<Vec<_>>().concat())
}

/// One row per cell, with a column for each count. It is empty where that was not counted.
fn sums(tables: &[DataFrame]) -> Result<DataFrame> {
    let (placed, activity) = (&tables[0], &tables[1]);
    let places = values::<i64>(placed, SUMS_ROW)?.into_iter();
    let places = Vec::from_iter(places.map(|place| place as usize));
    // Any one row of a cell has its key.
    let mut examples = vec![0; places.iter().max().map_or(0, |last| last + 1)];
    for (row, &place) in places.iter().enumerate() {
        examples[place] = row as IdxSize;
    }
    let examples = IdxCa::from_vec(SUMS_ROW.into(), examples);
    let mut sums = placed.select(cell::key_in(placed))?.take(&examples)?;
    let rows = values::<i64>(placed, "activity_row")?;
    let total = |(name, versions): Versions| {
        let each = if has(activity, name) {
            let all = whole_numbers(activity, name)?;
            rows.iter().map(|&row| all[row as usize]).collect()
        } else {
            whole_numbers(placed, name)?
        };
        let mut totals = vec![0; examples.len()];
        add_up(&mut totals, &places, each);
        let counted = versions.iter().zip(totals);
        let counted = counted.map(|(version, total)| version.and(Some(total)));
        column(name, Vec::from_iter(counted).iter())
    };
    let counts = versions::of_counts(&sums, &tables[2], counts_in(&tables[..2]))?;
    let counts: Vec<_> = counts.into_par_iter().map(total).collect::<Result<_>>()?;
    sums.hstack_mut(&counts)?;
    sums.with_column(habit_counts::of_cells(
        &tables[3],
        placed,
        &places,
        examples.len(),
    )?)?;
    with_row_ids(sums)
}

/// One row per cell and fraction of a signal whose counts were all counted in it, and are not all 0.
fn fractions(tables: &[DataFrame]) -> Result<DataFrame> {
    let (cells, mut rows) = (values::<i64>(&tables[0], "cell")?, Vec::new());
    let all = Vec::from_iter(signals::fractions().map(|(_, fraction)| fraction));
    let asked = values::<i64>(&tables[3], "signal_fraction")?;
    let terms_of = |number: i64| {
        let fraction = all[number as usize];
        BTreeSet::from_iter([fraction.numerator, fraction.denominator].concat())
    };
    let needed = BTreeSet::from_iter(asked.iter().copied().flat_map(terms_of));
    let mut counts = counts_in(&tables[..1]);
    counts.retain(|count| needed.contains(count));
    let counted = versions::comparable([&tables[0], &tables[1], &tables[2]], counts)?;
    for number in asked {
        let (fraction, terms) = (all[number as usize], terms_of(number));
        let sides = [fraction.numerator, fraction.denominator];
        let sided = |term| {
            let weights = sides.map(|side| i64::from(side.contains(term)));
            Some((counted.get(term)?, weights))
        };
        let Some(terms) = terms.iter().map(sided).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let of_cell = |(row, &cell): (usize, &i64)| {
            let mut sum = CellFraction {
                cell,
                fraction: number,
                ..CellFraction::default()
            };
            for (counts, [above, below]) in &terms {
                let Comparable { era, value } = counts[row]?;
                sum.era = sum.era.wrapping_add(era);
                sum.numerator = sum.numerator.saturating_add(value * above);
                sum.denominator = sum.denominator.saturating_add(value * below);
            }
            (sum.numerator > 0 || sum.denominator > 0).then_some(sum)
        };
        rows.extend(cells.iter().enumerate().filter_map(of_cell));
    }
    with_row_ids(CellFraction::frame(&rows)?)
}
