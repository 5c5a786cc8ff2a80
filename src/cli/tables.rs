//! The tables that `export` and `sql` offer. `docs/tables.md` describes them.

use anyhow::Result;
use polars::prelude::DataFrame;

use super::flags::{LogArgs, Lookback};
use super::progress::Progress;
use crate::store::load::{self, Detail, cycles};
use crate::store::tables::engine::Engine;
use crate::store::tables::queries::ROW_ID;

pub const CYCLES: &str = "cycles";
pub const OF_SESSIONS: [&str; 11] = [
    "responses",
    "tool_calls",
    "prompts",
    "events",
    "sessions",
    "daily",
    "contexts",
    "sums",
    "count_versions",
    "all_events",
    "count_bridges",
];

/// Columns that only the queries have a use for.
const INTERNAL: [&str; 7] = [
    "note_name",
    "note_size",
    "note_ms",
    "note_plan",
    ROW_ID,
    "carried_path_key",
    "carried_since",
];

pub struct Tables {
    engine: Engine,
    /// Those that the input has rows for.
    pub names: Vec<&'static str>,
}

impl Tables {
    pub fn load(args: &LogArgs) -> Result<Self> {
        let (mut request, progress) = (
            args.resolve(Lookback::ALL, Detail::Rows)?,
            Progress::default(),
        );
        let cycle_files = cycles::among(&args.origin.paths);
        request.origin.may_be_empty = !cycle_files.is_empty();
        let engine = load::load(&request, &progress)?.engine;
        let (records, _, days) = cycles::load(&cycle_files, &request.window, None, &progress)?;
        let mut names = Vec::new();
        if engine.table("unique_contexts")?.height() > 0 {
            names.extend(OF_SESSIONS);
        } else {
            request.window.require_any(&days, "records")?;
        }
        names.extend(request.origin.may_be_empty.then_some(CYCLES));
        Ok(Self {
            engine: engine.with(records),
            names,
        })
    }

    pub fn get(&self, name: &str) -> Result<DataFrame> {
        Ok(self.engine.table(name)?.drop_many(INTERNAL))
    }
}
