//! Runs the files in `queries/` as Polars lazy queries. A file's name is its table's name, and
//! each table is computed once, when something first asks for it.

use std::collections::{BTreeSet, HashMap};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use polars::prelude::{DataFrame, IntoLazy};
use polars::sql::SQLContext;

use crate::columns::{FromFrame, ToFrame};

/// As much as the main thread has. Polars walks its plans by recursion.
const STACK_BYTES: usize = 8 << 20;
const LARGE_ROWS: usize = 250_000;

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
    unique_contexts,
    unique_events,
    unique_prompts,
    unique_responses,
    unique_tool_calls,
    usage,
    version_comparison,
    weekly_metrics,
    windowed,
];

/// An error is kept as text, so that every query that needs the table can report it.
type Slot = OnceLock<Result<DataFrame, String>>;

#[derive(Clone)]
pub(crate) struct Engine {
    /// The inputs, and a slot for each query's result. An input takes the place of a query of its name.
    tables: HashMap<&'static str, Slot>,
}

impl Default for Engine {
    fn default() -> Self {
        Self {
            tables: QUERIES
                .iter()
                .map(|&(name, _)| (name, Slot::new()))
                .collect(),
        }
    }
}

impl Engine {
    pub(crate) fn set(&mut self, name: &'static str, frame: DataFrame) {
        self.tables.insert(name, Slot::from(Ok(frame)));
    }

    pub(crate) fn set_rows(&mut self, name: &'static str, rows: &[impl ToFrame]) -> Result<()> {
        self.set(name, ToFrame::frame(rows)?);
        Ok(())
    }

    /// Frees an input whose queries have all been computed.
    pub(crate) fn forget(&mut self, name: &str) {
        self.tables.remove(name);
    }

    /// The inputs, and the results computed so far.
    pub(crate) fn tables(&self) -> impl Iterator<Item = (&'static str, &DataFrame)> {
        self.tables
            .iter()
            .filter_map(|(name, slot)| Some((*name, slot.get()?.as_ref().ok()?)))
    }

    pub(crate) fn table(&self, name: &str) -> Result<DataFrame> {
        let slot = self
            .tables
            .get(name)
            .with_context(|| format!("there is no table {name}"))?;
        let computed =
            slot.get_or_init(|| self.compute(name).map_err(|error| format!("{error:#}")));
        computed.clone().map_err(anyhow::Error::msg)
    }

    pub(crate) fn rows<T: FromFrame>(&self, name: &str) -> Result<Vec<T>> {
        T::rows(&self.table(name)?).with_context(|| format!("cannot read table {name}"))
    }

    /// With this many rows Polars uses every core for one query, and two at once only double the memory.
    fn is_large(&self) -> bool {
        self.tables().any(|(_, frame)| frame.height() > LARGE_ROWS)
    }

    /// Computes tables side by side. Most queries here are too small for Polars to spread over
    /// the cores by itself. A failure is reported when its table is asked for.
    pub(crate) fn prepare(&self, names: &[&str]) {
        if self.is_large() {
            return;
        }
        let is_pending = |name: &&&str| {
            self.tables
                .get(**name)
                .is_some_and(|slot| slot.get().is_none())
        };
        let mut pending = names.iter().filter(is_pending);
        let first = pending.next();
        std::thread::scope(|scope| {
            for name in pending {
                // Without a thread, the table is simply computed when it is needed.
                let _ = std::thread::Builder::new()
                    .stack_size(STACK_BYTES)
                    .spawn_scoped(scope, || drop(self.table(name)));
            }
            drop(first.map(|name| self.table(name)));
        });
    }

    fn compute(&self, name: &str) -> Result<DataFrame> {
        let (_, sql) = query(name).with_context(|| format!("there is no query {name}"))?;
        let names = tables_read_by(sql);
        self.prepare(&names);
        let inputs: Result<Vec<_>> = names
            .into_iter()
            .map(|input| Ok((input, self.table(input)?)))
            .collect();
        run(sql, inputs?).with_context(|| format!("query {name} failed"))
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
    let names: BTreeSet<_> = read
        .map(|pair| pair[1])
        .filter(|name| !is_own(name))
        .collect();
    names.into_iter().collect()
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
