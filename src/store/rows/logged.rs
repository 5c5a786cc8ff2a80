//! The rows of a set of logs as frames, before dedupe. This is what the archive stores.

use std::sync::OnceLock;

use anyhow::Result;
use polars::prelude::{BooleanChunked, Column, DataFrame, NewChunkedArray};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::base::columns::{ToFrame, in_one_piece, map_columns, values};
use crate::base::keys::{KeyMap, combine};
use crate::logs::jsonl::Skipped;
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
pub const TOOL_CALLS: usize = 2;
pub const EVENTS: usize = 4;
pub const TOUCHES: usize = 5;
/// The tables whose rows belong to a context, and the column that copies of a row share.
pub const COPIED_BY: [(usize, &str); 5] = [
    (1, "message_key"),
    (TOOL_CALLS, "tool_call_key"),
    (3, "prompt_key"),
    (EVENTS, "event_key"),
    (6, "hit_key"),
];

/// A log file as it was when it was read. It holds no path, since archives get shared.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub key: i64,
    /// Stays the same when the file is moved.
    pub name_key: i64,
    /// Of its first record, which stays the same when it is renamed or rewritten.
    #[serde(default)]
    pub opening_key: Option<i64>,
    /// The keys that it had at earlier paths.
    #[serde(default)]
    pub former_keys: Vec<i64>,
    /// The last one that held a record.
    #[serde(default)]
    pub lines: i64,
    /// `None` in a part from when there was only one.
    #[serde(default)]
    pub agent: Option<String>,
    pub bytes: u64,
    pub modified_ns: u64,
    pub counted_by: String,
    /// False for a `.jsonl` file of some other kind.
    pub is_session_log: bool,
    pub skipped: Skipped,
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

    pub fn new(rows: Rows) -> Result<Self> {
        // By value, so that each table's rows are freed before the next frame is built.
        fn frame(rows: Vec<impl ToFrame>) -> Result<DataFrame> {
            ToFrame::frame(&rows)
        }
        let frames = vec![
            frame(rows.contexts)?,
            frame(rows.responses)?,
            frame(rows.tool_calls)?,
            frame(rows.prompts)?,
            frame(rows.events)?,
            frame(rows.file_touches)?,
            frame(rows.phrase_hits)?,
        ];
        Ok(Self { frames })
    }

    pub fn empty() -> Result<Self> {
        static EMPTY: OnceLock<Logged> = OnceLock::new();
        if let Some(empty) = EMPTY.get() {
            return Ok(empty.clone());
        }
        let empty = Self::new(Rows::default())?;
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
        let wanted = today.columns().iter().filter(|of| is_wanted(of.name()));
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
        for (frame, more) in self.frames.iter_mut().zip(later.frames) {
            if frame.height() == 0 {
                *frame = more;
            } else if more.height() > 0 {
                frame.vstack_mut_owned(more)?;
            }
        }
        Ok(())
    }

    /// Of the readings of one row, keeps the one that got furthest, and of those the latest.
    /// What is to be stored keeps each log's own copy, since that log may change alone.
    pub fn keep_fullest(&mut self, is_to_be_stored: bool) -> Result<()> {
        self.frames
            .par_iter_mut()
            .zip(TABLES)
            .try_for_each(|(frame, (_, identity, extent))| {
                let mut keys: Vec<i64> = values(frame, identity[0])?;
                for name in identity[1..]
                    .iter()
                    .chain(is_to_be_stored.then_some(&"source_key"))
                {
                    let more: Vec<Option<i64>> = values(frame, name)?;
                    keys.iter_mut()
                        .zip(more)
                        .for_each(|(key, more)| *key = combine(&[*key, more.unwrap_or(0)]));
                }
                let extents: Vec<i64> = values(frame, extent)?;
                let mut best: KeyMap<usize> =
                    KeyMap::with_capacity_and_hasher(keys.len(), <_>::default());
                for (row, key) in keys.iter().enumerate() {
                    let kept = best.entry(*key).or_insert(row);
                    if extents[row] >= extents[*kept] {
                        *kept = row;
                    }
                }
                if best.len() < keys.len() {
                    let keep = keys.iter().enumerate().map(|(row, key)| best[key] == row);
                    let keep = BooleanChunked::from_iter_values("keep".into(), keep);
                    *frame =
                        map_columns(std::mem::take(frame), |column| Ok(column.filter(&keep)?))?;
                }
                anyhow::Ok(())
            })
    }

    /// Marks every row as `member`'s. The name belongs to an archive, and is not stored in its rows.
    pub fn attribute_to(&mut self, member: &str) -> Result<()> {
        let contexts = &mut self.frames[0];
        contexts.with_column(Column::new(
            "member".into(),
            vec![member; contexts.height()],
        ))?;
        Ok(())
    }
}
