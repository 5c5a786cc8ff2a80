//! The files in `queries/`, run as Polars lazy queries. A file's name is its table's name.
//!
//! A file that says `-- extends: TABLE` returns the `row_id` of each row of that table that it
//! keeps, and only the columns that it works out. The rest are attached here, so that a new column
//! passes through without being named.

use std::collections::{BTreeSet, HashSet};
use std::sync::LazyLock;

use anyhow::{Context, Result};
use include_dir::{Dir, File, include_dir};
use polars::prelude::{DataFrame, IdxCa, IdxSize, IntoLazy};
use polars::sql::SQLContext;

use crate::base::columns::{map_columns, set_column, values};

pub const ROW_ID: &str = "row_id";

static FILES: Dir = include_dir!("$CARGO_MANIFEST_DIR/queries");

/// Each table's name, with its query.
pub static QUERIES: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
    let named =
        |file: &'static File| Some((file.path().file_stem()?.to_str()?, file.contents_utf8()?));
    FILES.files().filter_map(named).collect()
});

pub fn run<'a>(
    sql: &str,
    tables: impl IntoIterator<Item = (&'a str, DataFrame)>,
) -> Result<DataFrame> {
    let mut context = SQLContext::new();
    for (name, frame) in tables {
        context.register(name, frame.lazy());
    }
    // Looking for repeated expressions takes longer than it saves.
    let plan = context.execute(sql)?.with_comm_subexpr_elim(false);
    Ok(plan.collect()?)
}

/// Runs the file of this name.
pub fn run_file(name: &str, tables: Vec<(&str, DataFrame)>) -> Result<DataFrame> {
    let file = QUERIES.iter().find(|query| query.0 == name);
    let (_, sql) = file.with_context(|| format!("there is no query {name}"))?;
    let mut result = run(sql, named_columns_only(sql, &tables))?;
    let mut lines = sql.lines();
    let Some(base) = lines.find_map(|line| line.strip_prefix("-- extends: ")) else {
        return Ok(result);
    };
    let mut base = tables.into_iter().filter(|table| table.0 == base);
    let (_, rest) = base.next().context("it does not read what it extends")?;
    drop(base);
    let mut rest = { rest }.drop_many(result.get_column_names_owned());
    let rows = values::<i64>(&result, ROW_ID)?.into_iter();
    let rows: Vec<_> = rows.map(|row| row as IdxSize).collect();
    if !rows.iter().copied().eq(0..rest.height() as IdxSize) {
        let rows = IdxCa::from_vec(ROW_ID.into(), rows);
        rest = map_columns(rest, |column| Ok(column.take(&rows)?))?;
    }
    result.hstack_mut(rest.columns())?;
    with_row_ids(result)
}

/// Planning a `select *` over a hundred counts takes longer than running it.
fn named_columns_only<'a>(sql: &str, tables: &[(&'a str, DataFrame)]) -> Vec<(&'a str, DataFrame)> {
    let outermost = sql.split_once("\nselect").map_or("*", |(_, list)| list);
    if outermost.trim_start().starts_with('*') {
        return tables.to_vec();
    }
    let words = HashSet::<_>::from_iter(sql.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let narrowed = |(name, frame): &(&'a str, DataFrame)| {
        let columns = frame.get_column_names().into_iter();
        let unnamed = columns.filter(|column| !words.contains(column.as_str()));
        (*name, frame.drop_many(unnamed.cloned()))
    };
    tables.iter().map(narrowed).collect()
}

pub fn with_row_ids(mut frame: DataFrame) -> Result<DataFrame> {
    let ids = Vec::from_iter(0..frame.height() as i64);
    set_column(&mut frame, ROW_ID, ids.iter())?;
    Ok(frame)
}

/// The names after `from` and `join`, less those of the query's own CTEs.
pub fn tables_read_by(sql: &str) -> Vec<&str> {
    let code = sql
        .lines()
        .filter(|line| !line.trim_start().starts_with("--"));
    let words: Vec<_> = code.flat_map(str::split_whitespace).collect();
    let is_own = |name: &str| words.windows(3).any(|three| three == [name, "as", "("]);
    let read = words
        .windows(2)
        .filter(|pair| matches!(pair[0], "from" | "join"));
    let names: BTreeSet<_> = read
        .map(|pair| pair[1])
        .filter(|name| !is_own(name))
        .collect();
    names.into_iter().collect()
}
