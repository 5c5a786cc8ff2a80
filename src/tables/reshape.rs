//! The steps that apply to every count alike, which SQL could only say by listing them all.

use std::collections::HashMap;
use std::panic::resume_unwind;
use std::thread::Builder;

use anyhow::Result;
use polars::prelude::{Column, DataFrame, DataType, IntoLazy, Scalar, SortMultipleOptions, col};

use super::queries;
use crate::columns::{FromFrame, ToFrame, column, in_one_piece, input_row, result_row, values};
use crate::counts::COUNTS;

type Reshape = fn(&[DataFrame]) -> Result<DataFrame>;

/// A count, and its version in each row.
type Versions = (&'static str, Vec<Option<i64>>);

/// Each table's name, those that it reads, and how it is made from them.
pub(super) const RESHAPES: [(&str, &[&str], Reshape); 3] = [
    (
        "activity",
        &[
            "unique_responses",
            "unique_tool_calls",
            "unique_prompts",
            "unique_events",
        ],
        activity,
    ),
    ("sums", &["measured_activity", "count_versions"], sums),
    ("counts", &["cells", "count_versions"], counts),
];
/// The query that works out the counts of each row, for each table that `activity` reads.
const COUNTING: [&str; 4] = [
    "counted_responses",
    "counted_tool_calls",
    "counted_prompts",
    "counted_events",
];
/// Rows are counted so many at a time, since their counts are as large again as they are.
const SLICE_ROWS: usize = 50_000;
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
pub(crate) const BY_SESSION: &str = "by_session";
/// These depend on the prices of the day, so they are summed but have no version.
const COSTS: [&str; 2] = ["cost_usd", "unpriced_responses"];

result_row! {
    pub(crate) struct CountVersion {
        agent: String,
        counted_by: String,
        count: String,
        version: i64,
    }
}

input_row! {
    struct Counted {
        cell: i64,
        count: &'static str,
        version: i64,
        value: i64,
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
fn activity(tables: &[DataFrame]) -> Result<DataFrame> {
    let keys = [col("context_key"), col("day")];
    let summed = |(index, rows): (usize, &DataFrame)| -> Result<Vec<DataFrame>> {
        let of_slice = |start: usize| {
            let slice = queries::with_row_ids(rows.slice(start as i64, SLICE_ROWS))?;
            let sql = queries::text_of(COUNTING[index])?;
            let counted = queries::run_file(sql, vec![(RESHAPES[0].1[index], slice)])?;
            let own = [counts_in(std::slice::from_ref(&counted)), COSTS.to_vec()].concat();
            let own = own.into_iter().filter(|name| has(&counted, name));
            let sums = Vec::from_iter(own.map(|name| col(name).sum()));
            Ok(counted.lazy().group_by(&keys).agg(sums).collect()?)
        };
        (0..rows.height().max(1))
            .step_by(SLICE_ROWS)
            .map(of_slice)
            .collect()
    };
    let (responses, others) = std::thread::scope(|scope| {
        let others = || {
            tables
                .iter()
                .enumerate()
                .skip(1)
                .map(summed)
                .collect::<Result<Vec<_>>>()
        };
        let others = Builder::new()
            .stack_size(queries::STACK_BYTES)
            .spawn_scoped(scope, others)?;
        anyhow::Ok((
            summed((0, &tables[0])),
            others.join().unwrap_or_else(|panic| resume_unwind(panic)),
        ))
    })?;
    let parts = [responses?, others?.concat()].concat();

    let names = [counts_in(&parts), COSTS.to_vec()].concat();
    let mut all = DataFrame::empty();
    for part in parts {
        let mut widened = part.select(["context_key", "day"])?;
        for &name in &names {
            let kind = if name == "cost_usd" {
                DataType::Float64
            } else {
                DataType::Int64
            };
            let none = || Column::new_scalar(name.into(), Scalar::from(0), part.height());
            widened.with_column(
                part.column(name)
                    .cloned()
                    .unwrap_or_else(|_| none())
                    .cast(&kind)?,
            )?;
        }
        all.vstack_mut_owned(widened)?;
    }
    let totals = names.iter().map(|&name| col(name).sum());
    Ok(in_one_piece(all)?
        .lazy()
        .group_by(&keys)
        .agg(Vec::from_iter(totals))
        .collect()?)
}

/// One row per cell, with a column for each count. It is empty where that was not counted.
fn sums(tables: &[DataFrame]) -> Result<DataFrame> {
    let by_session = Some(BY_SESSION).filter(|name| has(&tables[0], name));
    let last = &Vec::from_iter(LATER_CELL.into_iter().chain(by_session))[..];
    let (names, keys) = (counts_in(&tables[..1]), [&CELL[..], last].concat());
    let totals = names
        .iter()
        .map(|&name| col(name).sum().cast(DataType::Int64));
    let grouped = tables[0]
        .clone()
        .lazy()
        .group_by(Vec::from_iter(keys.iter().copied().map(col)));
    let sorted = grouped
        .agg(Vec::from_iter(totals))
        .sort(keys, SortMultipleOptions::default());
    let mut sums = sorted
        .collect()?
        .select([&CELL[..], &names, last].concat())?;
    for (name, versions) in versions(&sums, &tables[1])? {
        if versions.contains(&None) {
            let totals = values::<i64>(&sums, name)?.into_iter().zip(versions);
            let counted: Vec<_> = totals
                .map(|(total, version)| version.and(Some(total)))
                .collect();
            sums.with_column(column(name, counted.iter())?)?;
        }
    }
    Ok(sums)
}

/// The long table: one row per cell and count that was counted in it.
fn counts(tables: &[DataFrame]) -> Result<DataFrame> {
    let (cells, mut rows) = (values::<i64>(&tables[0], "cell")?, Vec::new());
    for (count, versions) in versions(&tables[0], &tables[1])? {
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

/// Each count in `cells`, with its version in each of their rows.
fn versions(cells: &DataFrame, known: &DataFrame) -> Result<Vec<Versions>> {
    let mut by_label: HashMap<_, HashMap<String, i64>> = HashMap::new();
    for row in CountVersion::rows(known)? {
        by_label
            .entry((row.agent, row.counted_by))
            .or_default()
            .insert(row.count, row.version);
    }
    let labels = values(cells, "agent")?
        .into_iter()
        .zip(values(cells, "counted_by")?);
    let of_rows: Vec<_> = labels.map(|label| by_label.get(&label)).collect();
    let of_count = |count| {
        (
            count,
            of_rows
                .iter()
                .map(|row| (*row)?.get(count).copied())
                .collect(),
        )
    };
    Ok(counts_in(std::slice::from_ref(cells))
        .into_iter()
        .map(of_count)
        .collect())
}
