//! The rows of a set of logs as frames, before dedupe. This is what the archive stores.

use std::sync::OnceLock;

use anyhow::Result;
use polars::prelude::{BooleanChunked, Column, DataFrame, NewChunkedArray};
use rayon::prelude::*;

use crate::base::columns::{Name, ToFrame, in_one_piece, map_columns, result_row, stack, values};
use crate::base::keys::{KeyMap, combine};
use crate::logs::link::Rows;

/// Each table's name, the columns that identify a row, and the one that says how fully it was read.
const TABLES: [(&str, &[&str], &str); 7] = [
    (
        "logged_contexts",
        &["context_key", "session_started"],
        "session_ended",
    ),
    ("logged_responses", &["row_key"], "last_line"),
    ("logged_tool_calls", &["row_key"], "last_line"),
    ("logged_prompts", &["row_key"], "last_line"),
    ("logged_events", &["row_key"], "last_line"),
    (
        "logged_file_touches",
        &["file_key", "timestamp"],
        "timestamp",
    ),
    (
        "logged_phrase_hits",
        &["row_key", "source_key"],
        "last_line",
    ),
];

pub const CONTEXTS: usize = 0;
pub const RESPONSES: usize = 1;
pub const TOOL_CALLS: usize = 2;
pub const PROMPTS: usize = 3;
pub const EVENTS: usize = 4;
pub const TOUCHES: usize = 5;
pub const HITS: usize = 6;
/// The tables whose rows belong to a context, and the column that copies of a row share.
pub const COPIED_BY: [(usize, &str); 5] = [
    (RESPONSES, "message_key"),
    (TOOL_CALLS, "tool_call_key"),
    (PROMPTS, "prompt_key"),
    (EVENTS, "event_key"),
    (HITS, "hit_key"),
];

result_row! {
    /// The columns of a context that say where its rows came from.
    pub struct Provenance {
        context_key: i64,
        source_key: Option<i64>,
        agent: Name,
        session_id: Name,
        is_subagent: bool,
        session_started: i64,
        session_ended: i64,
    }
}

#[derive(Clone)]
pub struct Logged {
    /// In the order of [`Logged::names`].
    pub frames: Vec<DataFrame>,
}

impl Logged {
    pub fn names() -> impl Iterator<Item = &'static str> {
        TABLES.iter().map(|table| table.0)
    }

    /// `logs` has the rows of each file.
    pub fn new(mut logs: Vec<Rows>) -> Result<Self> {
        // Each table's rows are freed before the next frame is built.
        fn frame<Row: ToFrame>(
            logs: &mut [Rows],
            table: fn(&mut Rows) -> &mut Vec<Row>,
        ) -> Result<DataFrame> {
            let each = Vec::from_iter(logs.iter_mut().map(table).map(std::mem::take));
            Row::frame_of_all(&Vec::from_iter(each.iter().flatten()))
        }
        let frames = vec![
            frame(&mut logs, |rows| &mut rows.contexts)?,
            frame(&mut logs, |rows| &mut rows.responses)?,
            frame(&mut logs, |rows| &mut rows.tool_calls)?,
            frame(&mut logs, |rows| &mut rows.prompts)?,
            frame(&mut logs, |rows| &mut rows.events)?,
            frame(&mut logs, |rows| &mut rows.file_touches)?,
            frame(&mut logs, |rows| &mut rows.phrase_hits)?,
        ];
        Ok(Self { frames })
    }

    pub fn empty() -> Result<Self> {
        static EMPTY: OnceLock<Logged> = OnceLock::new();
        if let Some(empty) = EMPTY.get() {
            return Ok(empty.clone());
        }
        let empty = Self::new(Vec::new())?;
        Ok(EMPTY.get_or_init(|| empty).clone())
    }

    /// Gives stored frames today's columns.
    pub fn conformed(stored: Vec<DataFrame>) -> Result<Self> {
        let frames = stored.iter().enumerate();
        let frames = frames.map(|(table, frame)| Self::conform(table, frame, |_| true));
        Ok(Self {
            frames: frames.collect::<Result<_>>()?,
        })
    }

    /// A column that `stored` lacks is empty: it was not counted.
    pub fn conform(
        table: usize,
        stored: &DataFrame,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<DataFrame> {
        let today = Self::empty()?.frames.swap_remove(table);
        let wanted = today
            .columns()
            .iter()
            .filter(|column| is_wanted(column.name()));
        let columns = wanted.map(|wanted| match stored.get_column_index(wanted.name()) {
            Some(at) => stored.columns()[at].clone(),
            None => Column::full_null(wanted.name().clone(), stored.height(), wanted.dtype()),
        });
        Ok(DataFrame::new(stored.height(), columns.collect())?)
    }

    pub fn in_one_piece(self) -> Result<Self> {
        let frames = self.frames.into_iter().map(in_one_piece);
        Ok(Self {
            frames: frames.collect::<Result<_>>()?,
        })
    }

    /// Adds rows that were read later.
    pub fn append(&mut self, later: Self) -> Result<()> {
        let mut pairs = self.frames.iter_mut().zip(later.frames);
        pairs.try_for_each(|(frame, more)| stack(frame, more))
    }

    /// Of the readings of one row, keeps the one that got furthest, and of those the latest.
    /// What is to be stored keeps each log's own copy, since that log may change alone.
    pub fn keep_fullest(&mut self, is_to_be_stored: bool) -> Result<()> {
        let tables = self.frames.par_iter_mut().zip(TABLES);
        tables.try_for_each(|(frame, (_, identity, extent))| {
            let mut keys: Vec<i64> = values(frame, identity[0])?;
            let by_log = is_to_be_stored.then_some(&"source_key");
            for name in identity[1..].iter().chain(by_log) {
                for (key, more) in keys.iter_mut().zip(values::<Option<i64>>(frame, name)?) {
                    *key = combine(&[*key, more.unwrap_or(0)]);
                }
            }
            let extents: Vec<i64> = values(frame, extent)?;
            let mut best = KeyMap::with_capacity_and_hasher(keys.len(), <_>::default());
            for (row, key) in keys.iter().enumerate() {
                let kept = best.entry(*key).or_insert(row);
                if extents[row] >= extents[*kept] {
                    *kept = row;
                }
            }
            if best.len() < keys.len() {
                let keep = keys.iter().enumerate().map(|(row, key)| best[key] == row);
                let keep = BooleanChunked::from_iter_values("keep".into(), keep);
                *frame = map_columns(std::mem::take(frame), |column| Ok(column.filter(&keep)?))?;
            }
            anyhow::Ok(())
        })
    }
}
