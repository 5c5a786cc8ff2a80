//! A fixed set of input tables, and every table that follows from them. Each is computed once,
//! when something first asks for it.
//!
//! Each query is planned and collected by itself. As a few large plans, a report takes twice the
//! CPU time and a fifth more memory, since a table that several queries read is planned for each.
//! Joining only the queries that have one reader gains nothing.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, OnceLock};

use anyhow::{Context, Result};
use polars::prelude::DataFrame;

use super::queries::{self, QUERIES};
use super::reshape::RESHAPES;
use crate::base::columns::FromFrame;
use crate::base::threads::beside;

const LARGE_ROWS: usize = 250_000;

/// The tables that each derived table is made from.
static READS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let of_queries = QUERIES
        .iter()
        .map(|&(name, sql)| (name, queries::tables_read_by(sql)));
    of_queries
        .chain(RESHAPES.map(|(name, reads, _)| (name, reads.to_vec())))
        .collect()
});

pub type Input = (&'static str, DataFrame);
/// An error is kept as text, so that every query that needs the table can report it.
type Computed = Arc<OnceLock<Result<DataFrame, String>>>;

#[derive(Clone, Default)]
pub struct Engine {
    /// An input takes the place of a derived table of its name.
    inputs: HashMap<&'static str, DataFrame>,
    derived: HashMap<&'static str, Computed>,
}

impl Engine {
    pub fn new(inputs: impl IntoIterator<Item = Input>) -> Self {
        let slots = READS.keys().map(|&name| (name, Computed::default()));
        Self {
            inputs: inputs.into_iter().collect(),
            derived: slots.collect(),
        }
    }

    /// Another engine, with these inputs added or replaced. It shares the tables that they do not affect.
    pub fn with(&self, inputs: impl IntoIterator<Item = Input>) -> Self {
        let mut other = self.clone();
        let mut changed = Vec::new();
        for (name, frame) in inputs {
            other.inputs.insert(name, frame);
            changed.push(name);
        }
        let mut next = 0;
        while let Some(&table) = changed.get(next) {
            next += 1;
            for (&name, _) in READS.iter().filter(|(_, reads)| reads.contains(&table)) {
                if !changed.contains(&name) && !other.inputs.contains_key(name) {
                    other.derived.insert(name, Computed::default());
                    changed.push(name);
                }
            }
        }
        other
    }

    /// The same tables. What is computed from it does not show in this one.
    pub fn apart(&self) -> Self {
        Self::new(self.tables().map(|(name, frame)| (name, frame.clone())))
    }

    /// The inputs, and the results computed so far.
    pub fn tables(&self) -> impl Iterator<Item = (&'static str, &DataFrame)> {
        let computed = self.derived.iter().filter_map(|(name, slot)| {
            let frame = slot.get()?.as_ref().ok()?;
            (!self.inputs.contains_key(name)).then_some((name, frame))
        });
        let all = self.inputs.iter().chain(computed);
        all.map(|(name, frame)| (*name, frame))
    }

    pub fn table(&self, name: &str) -> Result<DataFrame> {
        if let Some(input) = self.inputs.get(name) {
            return Ok(input.clone());
        }
        let slot = self.derived.get(name);
        let slot = slot.with_context(|| format!("there is no table {name}"))?;
        let result = slot.get_or_init(|| self.compute(name).map_err(|error| format!("{error:#}")));
        result.clone().map_err(anyhow::Error::msg)
    }

    pub fn rows<T: FromFrame>(&self, name: &str) -> Result<Vec<T>> {
        T::rows(&self.table(name)?).with_context(|| format!("cannot read table {name}"))
    }

    /// With this many rows Polars uses every core for one query, and two at once only double the memory.
    fn is_large(&self) -> bool {
        self.tables().any(|(_, frame)| frame.height() > LARGE_ROWS)
    }

    /// Does `work` while `names` are computed beside it.
    pub fn preparing<T>(&self, names: &[&str], work: impl FnOnce() -> T) -> T {
        if self.is_large() {
            return work();
        }
        beside(
            || names.iter().for_each(|name| drop(self.table(name))),
            work,
        )
        .1
    }

    /// Computes tables side by side. Most queries here are too small for Polars to spread over
    /// the cores by itself. A failure is reported when its table is asked for.
    pub fn prepare(&self, names: &[&str]) {
        if self.is_large() {
            return;
        }
        let is_unset = |name: &str| {
            self.derived
                .get(name)
                .is_some_and(|slot| slot.get().is_none())
        };
        let is_pending = |name: &&&str| !self.inputs.contains_key(**name) && is_unset(name);
        self.all_at_once(&Vec::from_iter(names.iter().filter(is_pending).copied()));
    }

    fn all_at_once(&self, names: &[&str]) {
        match names {
            [] => {}
            [only] => drop(self.table(only)),
            [first, rest @ ..] => drop(beside(|| self.all_at_once(rest), || self.table(first))),
        }
    }

    fn compute(&self, name: &str) -> Result<DataFrame> {
        let reads = &READS[name];
        self.prepare(reads);
        let tables = reads.iter().map(|read| self.table(read));
        let tables: Vec<_> = tables.collect::<Result<_>>()?;
        let computed = match RESHAPES.iter().find(|reshape| reshape.0 == name) {
            Some((_, _, reshape)) => reshape(&tables),
            None => queries::run_file(name, reads.iter().copied().zip(tables).collect()),
        };
        computed.with_context(|| format!("query {name} failed"))
    }
}
