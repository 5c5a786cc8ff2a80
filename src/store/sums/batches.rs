//! From rows to the small tables that answers are made from, a batch of sessions at a time.
//!
//! Each of those tables is the same whether its query runs once over all rows or once for each
//! group. So only one batch's rows are in memory, and a group that has not changed is not queried.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::Result;
use polars::prelude::DataFrame;
use rayon::prelude::*;

use super::groups::Groups;
use super::inputs::{self, RowSettings};
use super::stored::{self, Cached};
use crate::base::columns::{in_one_piece, keep_rows, set_column, stack, values};
use crate::base::keys::{KeySet, combine, key};
use crate::store::cache::Cache;
#[cfg(any(test, feature = "internals"))]
use crate::store::rows::logged::Logged;
use crate::store::rows::member::MemberRows;
use crate::store::tables::engine::{Engine, Input};

/// In a cached table, the stamp of each row's group.
const GROUP: &str = "group_stamp";
const CONTEXTS: &str = "unique_contexts";
const RESPONSES: &str = "context_responses";

/// How much a command needs to know. Any table that follows from these can be asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    /// Tokens, cost, and the numbers of responses, calls and prompts.
    Totals,
    /// Every count, and what the set-up was.
    Counts,
    /// What explains cost, and the appendices of a report.
    Report,
    /// What each response cost.
    Timeline,
    /// Every row, once.
    Rows,
    /// Every row, with its copies.
    #[cfg(any(test, feature = "internals"))]
    Copies,
}

impl Detail {
    fn tables(self) -> Vec<&'static str> {
        const SUMS: [&str; 9] = [
            CONTEXTS,
            "activity",
            "context_habits",
            "context_notes",
            "context_tools",
            "context_spending",
            "context_thoughts",
            "context_hits",
            RESPONSES,
        ];
        const ROWS: [&str; 5] = [
            "context_hits",
            "unique_responses",
            "unique_tool_calls",
            "unique_prompts",
            "unique_events",
        ];
        match self {
            Self::Totals => SUMS[..2].to_vec(),
            Self::Counts => SUMS[..5].to_vec(),
            Self::Report => SUMS[..8].to_vec(),
            Self::Timeline => SUMS.to_vec(),
            Self::Rows => [&SUMS[..2], &ROWS].concat(),
            #[cfg(any(test, feature = "internals"))]
            Self::Copies => Logged::names().collect(),
        }
    }
}

pub struct Summing<'a> {
    pub histories: &'a [MemberRows],
    pub reading: RowSettings<'a>,
    pub detail: Detail,
    /// What each response cost is then needed too, to measure an allowance.
    pub has_limit_readings: bool,
    /// In milliseconds. Groups with no row in these may be left out, apart from their contexts.
    pub times: Option<&'a RangeInclusive<i64>>,
    /// The archive whose cache is read, and whether that may be written.
    pub archive: Option<(&'a Path, bool)>,
}

impl Summing<'_> {
    fn names(&self) -> Vec<&'static str> {
        let is_lacking = matches!(self.detail, Detail::Counts | Detail::Report);
        let mut names = self.detail.tables();
        names.extend((is_lacking && self.has_limit_readings).then_some(RESPONSES));
        names
    }

    pub fn tables(&self) -> Result<Vec<Input>> {
        let (names, cache) = (self.names(), self.cache());
        let read = |name: &&str| stored::read(&cache.as_ref()?.0, name);
        let cached: Vec<_> = names.par_iter().map(read).collect();
        let is_current = |table: &Option<Cached>| {
            table.as_ref().map(|table| table.parts) == cache.as_ref().map(|cache| cache.1)
        };
        let frames = match &cache {
            Some(_) if cached.iter().all(is_current) => {
                Vec::from_iter(cached.into_iter().flatten().map(|table| table.frame))
            }
            Some((cache, parts)) if self.archive.is_some_and(|archive| archive.1) => {
                let (frames, stamps) = self.update(cached, None)?;
                names.par_iter().zip(&frames).for_each(|(name, frame)| {
                    let _ = stored::write(cache, name, *parts, &stamps, frame);
                });
                let _ = cache.trim();
                frames
            }
            _ => self.update(cached, self.times)?.0,
        };
        let frames = frames.into_iter().map(|frame| frame.drop_many([GROUP]));
        Ok(names.iter().copied().zip(frames).collect())
    }

    /// The cache, and one key for all the parts. `None` unless every part is in an archive.
    fn cache(&self) -> Option<(Cache, i64)> {
        let (archive, _) = self.archive.filter(|_| self.detail < Detail::Rows)?;
        let (mut settings, mut parts) = (self.reading.key(), Vec::new());
        for history in self.histories.iter().filter(|own| !own.parts.is_empty()) {
            settings = combine(&[settings, key(&history.member)]);
            parts.push(history.parts_key()?);
        }
        Some((Cache::of(archive, settings)?, combine(&parts)))
    }

    /// The tables, and the stamps of all groups.
    fn update(
        &self,
        cached: Vec<Option<Cached>>,
        times: Option<&RangeInclusive<i64>>,
    ) -> Result<(Vec<DataFrame>, Vec<i64>)> {
        let groups = Groups::of(self.histories)?;
        let stamps = groups.stamps();
        let mut known = KeySet::from_iter(stamps.iter().copied());
        for table in &cached {
            let own = KeySet::from_iter(table.iter().flat_map(|table| table.stamps.clone()));
            known.retain(|stamp| own.contains(stamp));
        }
        let mut frames = Vec::new();
        for table in cached {
            let frame = table.map_or_else(DataFrame::empty, |table| table.frame);
            let own = values::<i64>(&frame, GROUP).unwrap_or_default();
            frames.push(keep_rows(
                &frame,
                own.iter().map(|stamp| known.contains(stamp)),
            )?);
        }

        let [near, far] = groups.near_and_far(times, |stamp| !known.contains(&stamp));
        let mut batches = groups.batches(near);
        if batches.is_empty() {
            // The queries themselves say which columns the tables have.
            batches.push(Vec::new());
        }
        let names = self.names();
        let engine_for = |rows| inputs::of_logged(rows, &self.reading).map(Engine::new);
        for batch in batches {
            let engine = engine_for(groups.rows(&batch, false)?)?;
            engine.prepare(&names);
            for (frame, name) in frames.iter_mut().zip(&names) {
                append(frame, engine.table(name)?, &groups)?;
            }
        }
        if !far.is_empty() {
            // Which folders are one project depends on every checkout that the history has.
            let engine = engine_for(groups.rows(&far, true)?)?;
            append(&mut frames[0], engine.table(names[0])?, &groups)?;
        }
        let frames = frames.into_iter().map(in_one_piece);
        Ok((frames.collect::<Result<_>>()?, stamps))
    }
}

fn append(all: &mut DataFrame, mut more: DataFrame, groups: &Groups) -> Result<()> {
    if let Ok(contexts) = values::<i64>(&more, "context_key") {
        let stamps = contexts.into_iter().map(|key| groups.stamp_of_context(key));
        set_column(&mut more, GROUP, Vec::from_iter(stamps).iter())?;
    }
    stack(all, more)
}
