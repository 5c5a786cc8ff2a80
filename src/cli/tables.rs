//! The tables that `export` and `sql` offer. `docs/tables.md` describes them.

use anyhow::Result;
use polars::prelude::DataFrame;

use super::flags::{LogArgs, Span};
use super::progress::Progress;
use crate::drift;
use crate::load::{self, cycles};
use crate::tables::engine::Engine;

pub(super) const CYCLES: &str = "cycles";
pub(super) const OF_SESSIONS: [&str; 8] = [
    "responses",
    "tool_calls",
    "prompts",
    "events",
    "sessions",
    "daily",
    "contexts",
    "sums",
];

pub(super) struct Tables {
    engine: Engine,
    /// Those that the input has rows for.
    pub names: Vec<&'static str>,
}

impl Tables {
    pub(super) fn load(args: &LogArgs) -> Result<Self> {
        let (mut request, progress) = (args.resolve(Span::ALL)?, Progress::default());
        let cycle_files = cycles::among(&args.origin.paths);
        request.origin.may_be_empty = !cycle_files.is_empty();
        let mut engine = load::load(&request, &progress)?.engine;
        let (_, days) = cycles::load(&mut engine, &cycle_files, &request.window, None, &progress)?;
        let mut names = Vec::new();
        if engine.table("unique_contexts")?.height() > 0 {
            names.extend(OF_SESSIONS);
        } else {
            request.window.require_any(&days, "records")?;
        }
        names.extend(request.origin.may_be_empty.then_some(CYCLES));
        Ok(Self { engine, names })
    }

    pub(super) fn get(&mut self, name: &str) -> Result<DataFrame> {
        if name == "daily" {
            drift::set_scored_metrics(&mut self.engine)?;
        }
        self.engine.table(name)
    }
}
