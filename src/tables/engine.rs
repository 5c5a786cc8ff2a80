//! Runs the files in `queries/` as Polars lazy queries. A file's name is its table's name, and
//! each table is computed once, when something first asks for it.

use std::collections::HashMap;

use anyhow::{Context, Result};
use polars::prelude::{DataFrame, IntoLazy};
use polars::sql::SQLContext;

use crate::columns::{FromFrame, ToFrame};

macro_rules! embed {
    ($($name:ident),* $(,)?) => {
        &[$((stringify!($name), include_str!(concat!("../../queries/", stringify!($name), ".sql")))),*]
    };
}

pub(crate) const QUERIES: &[(&str, &str)] = embed![
    active_days,
    activity,
    cells,
    comparison,
    contexts,
    cycles,
    daily,
    daily_metrics,
    events,
    health,
    inflection,
    measured,
    observations,
    phrase_hits,
    probe_active_days,
    probe_days,
    probe_signals,
    prompts,
    release_days,
    responses,
    sessions,
    signals,
    slots,
    sums,
    thinking_hours,
    threads,
    tool_calls,
    tool_mix,
    unique_events,
    unique_prompts,
    unique_responses,
    unique_tool_calls,
    usage,
    version_comparison,
    weekly_metrics,
    windowed,
];

#[derive(Clone, Default)]
pub(crate) struct Engine {
    /// Inputs, and the results computed so far. An input takes the place of a query of its name.
    tables: HashMap<&'static str, DataFrame>,
}

impl Engine {
    pub(crate) fn set(&mut self, name: &'static str, frame: DataFrame) {
        self.tables.insert(name, frame);
    }

    pub(crate) fn set_rows(&mut self, name: &'static str, rows: &[impl ToFrame]) -> Result<()> {
        self.set(name, ToFrame::frame(rows)?);
        Ok(())
    }

    /// Frees a table. A query's result is computed afresh if it is asked for again.
    pub(crate) fn forget(&mut self, name: &str) {
        self.tables.remove(name);
    }

    /// The inputs, and the results computed so far.
    pub(crate) fn tables(&self) -> impl Iterator<Item = (&'static str, &DataFrame)> {
        self.tables.iter().map(|(name, frame)| (*name, frame))
    }

    pub(crate) fn table(&mut self, name: &str) -> Result<DataFrame> {
        if let Some(frame) = self.tables.get(name) {
            return Ok(frame.clone());
        }
        let &(name, sql) = query(name).with_context(|| format!("there is no table {name}"))?;
        let mut inputs = Vec::new();
        for input in tables_read_by(sql) {
            if input != name && (query(input).is_some() || self.tables.contains_key(input)) {
                inputs.push((input, self.table(input)?));
            }
        }
        let frame = run(sql, inputs).with_context(|| format!("query {name} failed"))?;
        self.set(name, frame.clone());
        Ok(frame)
    }

    pub(crate) fn rows<T: FromFrame>(&mut self, name: &str) -> Result<Vec<T>> {
        T::rows(&self.table(name)?).with_context(|| format!("cannot read table {name}"))
    }
}

pub(crate) fn run<'a>(
    sql: &str,
    tables: impl IntoIterator<Item = (&'a str, DataFrame)>,
) -> Result<DataFrame> {
    let mut context = SQLContext::new();
    for (name, frame) in tables {
        context.register(name, frame.lazy());
    }
    Ok(context.execute(sql)?.collect()?)
}

fn query(name: &str) -> Option<&'static (&'static str, &'static str)> {
    QUERIES.iter().find(|(known, _)| *known == name)
}

/// The names after `from` and `join`, less those of the query's own CTEs.
fn tables_read_by(sql: &str) -> Vec<&str> {
    let code = sql
        .lines()
        .filter(|line| !line.trim_start().starts_with("--"));
    let words: Vec<_> = code.flat_map(str::split_whitespace).collect();
    let is_own = |name: &str| words.windows(3).any(|three| three == [name, "as", "("]);
    let read = words
        .windows(2)
        .filter(|pair| matches!(pair[0], "from" | "join"));
    read.map(|pair| pair[1])
        .filter(|name| !is_own(name))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_query_file_is_embedded() {
        let folder = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/queries")).unwrap();
        for entry in folder {
            let path = entry.unwrap().path();
            assert!(
                query(path.file_stem().unwrap().to_str().unwrap()).is_some(),
                "{path:?}"
            );
        }
    }
}
