//! A cell is the finest slice of work that the judge tells apart, and one row of `sums`.

use anyhow::Result;
use polars::prelude::{DataFrame, IntoLazy, SortMultipleOptions, col};

use super::queries::{ROW_ID, with_row_ids};
use crate::base::columns::set_column;

/// What the rows of one cell have in common. Cells are numbered in this order.
const KEY: [&str; 13] = [
    "day",
    "agent",
    "member",
    "project",
    "task",
    "model",
    "cli_version",
    "effort",
    "is_english",
    "counted_by",
    "provider",
    "context_band",
    "follows_tool_search",
];
/// Where the activity has this column, each session gets cells of its own.
pub const BY_SESSION: &str = "by_session";
/// The `row_id` of the row of `sums` that a row of activity is added to.
pub const SUMS_ROW: &str = "sums_row";

pub fn key_in(frame: &DataFrame) -> Vec<&'static str> {
    let by_session = frame.schema().contains(BY_SESSION).then_some(BY_SESSION);
    KEY.into_iter().chain(by_session).collect()
}

/// `activity` with the column [`SUMS_ROW`].
pub fn placed(activity: &DataFrame) -> Result<DataFrame> {
    let (mut activity, key) = (with_row_ids(activity.clone())?, key_in(activity));
    let cells = activity
        .clone()
        .lazy()
        .group_by(Vec::from_iter(key.iter().copied().map(col)))
        .agg([col(ROW_ID)])
        .sort(key, SortMultipleOptions::default())
        .collect()?;
    let mut places = vec![0_i64; activity.height()];
    for (cell, rows) in (0..).zip(cells.column(ROW_ID)?.list()?.amortized_iter().flatten()) {
        let rows = rows.as_ref().i64()?.into_no_null_iter();
        rows.for_each(|row| places[row as usize] = cell);
    }
    set_column(&mut activity, SUMS_ROW, places.iter())?;
    Ok(activity)
}

/// Puts sums that another engine built in the order of ours.
pub fn in_order(sums: &DataFrame) -> Result<DataFrame> {
    let stable = SortMultipleOptions::default().with_maintain_order(true);
    with_row_ids(sums.sort(KEY, stable)?)
}
