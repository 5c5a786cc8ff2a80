//! The steps that apply to every count alike, which SQL could only say by listing them all.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::NaiveDate;
use polars::prelude::{
    ChunkFillNullValue, DataFrame, DataType, IntoLazy, SortMultipleOptions, col,
};
use rayon::prelude::*;

use super::queries::{ROW_ID, with_row_ids};
use super::versions::{self, Comparable, Versions};
use crate::base::columns::{ToFrame, column, input_row, values};
use crate::base::keys::{KeyMap, combine};
use crate::signals;
use crate::signals::counts::COUNTS;

type Reshape = fn(&[DataFrame]) -> Result<DataFrame>;

/// Each table's name, those that it reads, and how it is made from them.
pub const RESHAPES: [(&str, &[&str], Reshape); 4] = [
    (
        "activity",
        &[
            "counted_responses",
            "counted_tool_calls",
            "counted_prompts",
            "counted_events",
        ],
        activity,
    ),
    (
        "sums",
        &["measured_activity", "activity", "count_versions"],
        sums,
    ),
    ("counts", &["cells", "count_versions"], counts),
    (
        "fractions",
        &["cells", "count_versions", "count_bridges", "signals"],
        fractions,
    ),
];
/// What the rows of one cell have in common.
const CELL: [&str; 9] = [
    "day",
    "member",
    "project",
    "task",
    "model",
    "cli_version",
    "effort",
    "is_english",
    "counted_by",
];
/// The rest of that. These came later, so they follow the counts among the columns of `sums`.
const LATER_CELL: [&str; 4] = ["agent", "provider", "context_band", "follows_tool_search"];
/// Where the activity has this column, each session gets cells of its own.
pub const BY_SESSION: &str = "by_session";
/// These depend on the prices of the day, so they are summed but have no version.
const COST: &str = "cost_usd";
const UNPRICED: &str = "unpriced_responses";

input_row! {
    struct Counted {
        cell: i64,
        count: &'static str,
        version: i64,
        value: i64,
    }
}

input_row! {
    struct Fraction {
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
        let keys = values::<i64>(table, "context_key")?
            .into_iter()
            .zip(values::<NaiveDate>(table, "day")?);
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
        for (table, places) in tables.iter().zip(&places).filter(|of| has(of.0, name)) {
            add_up(&mut totals, places, whole_numbers(table, name)?);
            is_wide |= table.column(name)?.dtype() == &DataType::Int64;
        }
        if is_wide {
            return column(name, totals.iter());
        }
        // This is the largest table of a long history, and most of its counts are small.
        let narrow = totals
            .into_iter()
            .map(|total| i32::try_from(total).unwrap_or(i32::MAX));
        column(name, Vec::from_iter(narrow).iter())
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

fn add_up(totals: &mut [i64], places: &[usize], each: impl IntoIterator<Item = i64>) {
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
    let (measured, activity) = (&tables[0], &tables[1]);
    let by_session = Some(BY_SESSION).filter(|name| has(measured, name));
    let last = &Vec::from_iter(LATER_CELL.into_iter().chain(by_session))[..];
    let keys = [&CELL[..], last].concat();
    let cells = with_row_ids(measured.clone())?
        .lazy()
        .group_by(Vec::from_iter(keys.iter().copied().map(col)))
        .agg([col(ROW_ID)])
        .sort(keys, SortMultipleOptions::default())
        .collect()?;
    let mut places = vec![0; measured.height()];
    for (cell, rows) in cells
        .column(ROW_ID)?
        .list()?
        .amortized_iter()
        .flatten()
        .enumerate()
    {
        let rows = rows.as_ref().i64()?.into_no_null_iter();
        rows.for_each(|row| places[row as usize] = cell);
    }
    let rows = values::<i64>(measured, "activity_row")?;
    let total = |(name, versions): Versions| {
        let mut totals = vec![0; cells.height()];
        if has(activity, name) {
            let all = whole_numbers(activity, name)?;
            add_up(
                &mut totals,
                &places,
                rows.iter().map(|&row| all[row as usize]),
            );
        } else {
            add_up(&mut totals, &places, whole_numbers(measured, name)?);
        }
        let counted = versions
            .iter()
            .zip(totals)
            .map(|(version, total)| version.and(Some(total)));
        column(name, Vec::from_iter(counted).iter())
    };
    let counts = versions::of_counts(&cells, &tables[2], counts_in(&tables[..2]))?;
    let counts: Vec<_> = counts.into_par_iter().map(total).collect::<Result<_>>()?;
    let mut sums = cells.select(CELL)?;
    sums.hstack_mut(&counts)?;
    sums.hstack_mut(cells.select(last.iter().copied())?.columns())?;
    Ok(sums)
}

/// The long table: one row per cell and count that was counted in it.
fn counts(tables: &[DataFrame]) -> Result<DataFrame> {
    let (cells, mut rows) = (values::<i64>(&tables[0], "cell")?, Vec::new());
    for (count, versions) in versions::of_counts(&tables[0], &tables[1], counts_in(&tables[..1]))? {
        let each = cells
            .iter()
            .zip(versions)
            .zip(values::<Option<i64>>(&tables[0], count)?);
        rows.extend(each.filter_map(|((&cell, version), value)| {
            Some(Counted {
                cell,
                count,
                version: version?,
                value: value?,
            })
        }));
    }
    Counted::frame(&rows)
}

/// One row per cell and fraction of a signal whose counts were all counted in it, and are not all 0.
fn fractions(tables: &[DataFrame]) -> Result<DataFrame> {
    let (cells, mut rows) = (values::<i64>(&tables[0], "cell")?, Vec::new());
    let all = Vec::from_iter(signals::fractions().map(|of| of.1));
    let asked = values::<i64>(&tables[3], "signal_fraction")?.into_iter();
    let asked = Vec::from_iter(asked.map(|number| (number, all[number as usize])));
    let mut counts = counts_in(&tables[..1]);
    counts.retain(|count| {
        asked
            .iter()
            .any(|(_, of)| of.numerator.contains(count) || of.denominator.contains(count))
    });
    let counted = versions::comparable([&tables[0], &tables[1], &tables[2]], counts)?;
    for (number, fraction) in asked {
        let terms = BTreeSet::from_iter([fraction.numerator, fraction.denominator].concat());
        let sided = |term| {
            let sides =
                [fraction.numerator, fraction.denominator].map(|of| i64::from(of.contains(term)));
            Some((counted.get(term)?, sides))
        };
        let Some(terms) = terms.iter().map(sided).collect::<Option<Vec<_>>>() else {
            continue;
        };
        let of_cell = |(row, &cell): (usize, &i64)| {
            let mut sum = Fraction {
                cell,
                fraction: number,
                era: 0,
                numerator: 0,
                denominator: 0,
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
    with_row_ids(Fraction::frame(&rows)?)
}
