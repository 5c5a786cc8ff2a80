//! Splits a history into groups of sessions that can each be deduplicated and summed alone.
//!
//! Sessions that hold copies of a row are in one group, since only the earliest copy counts. All
//! that a group needs from outside is which files other logs had touched.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::Result;
use polars::prelude::DataFrame;
use rayon::prelude::*;

use crate::base::columns::{fill_column, keep_rows, values};
use crate::base::keys::{KeyMap, KeySet, combine, key};
use crate::logs::link::CARRIED_MS;
use crate::store::rows::logged::{CONTEXTS, COPIED_BY, Logged, TOOL_CALLS, TOUCHES};
use crate::store::rows::member::MemberRows;
use crate::store::rows::part::{BATCH_ROWS, Part};
use crate::store::rows::replacement;

const DAY_MS: i64 = 24 * 3_600_000;
/// Stands for the session of a row whose context is missing. No query counts such a row.
const NO_SESSION: u32 = u32::MAX;

/// One session, or all those of a group.
#[derive(Clone)]
struct SessionGroup {
    /// It changes whenever anything that the group's sums depend on does.
    stamp: i64,
    agent: i64,
    first: i64,
    last: i64,
    rows: usize,
    last_part: usize,
}

impl SessionGroup {
    fn add_row(&mut self, time: i64) {
        (self.first, self.last) = (self.first.min(time), self.last.max(time));
        self.rows += 1;
    }

    fn absorb(&mut self, other: &Self) {
        self.stamp = self.stamp.wrapping_add(other.stamp);
        self.first = self.first.min(other.first);
        self.last = self.last.max(other.last);
        self.rows += other.rows;
        self.last_part = self.last_part.max(other.last_part);
    }
}

pub struct Groups<'a> {
    histories: &'a [MemberRows],
    /// By session. Only a group's first session stands for it.
    sessions: Vec<SessionGroup>,
    leaders: Vec<u32>,
    session_of_context: KeyMap<u32>,
    /// The session of each row, by part and table.
    owners: Vec<Vec<Vec<u32>>>,
    touches: DataFrame,
}

impl<'a> Groups<'a> {
    pub fn of(histories: &'a [MemberRows]) -> Result<Self> {
        let parts = Vec::from_iter(histories.iter().flat_map(|history| &history.parts));
        let mut groups = Self {
            histories,
            sessions: Vec::new(),
            leaders: Vec::new(),
            session_of_context: KeyMap::default(),
            owners: vec![vec![Vec::new(); Logged::names().count()]; parts.len()],
            touches: replacement::latest_touches(histories)?,
        };
        groups.find_sessions(&parts)?;
        for (table, copied_by) in COPIED_BY {
            groups.join_copies(&parts, table, copied_by)?;
        }
        groups.stamp_touches()?;
        for session in 0..groups.sessions.len() {
            let leader = groups.leader(session as u32);
            groups.leaders[session] = leader;
            if leader as usize != session {
                let own = groups.sessions[session].clone();
                groups.sessions[leader as usize].absorb(&own);
            }
        }
        Ok(groups)
    }

    /// Parts never change, so a session's rows are the same while the same parts hold it.
    fn find_sessions(&mut self, parts: &[&Part]) -> Result<()> {
        let mut numbers = KeyMap::default();
        for (at, part) in parts.iter().enumerate() {
            for context in part.contexts()? {
                let id = key(&context.session_id);
                let number = *numbers.entry(id).or_insert_with(|| {
                    self.sessions.push(SessionGroup {
                        stamp: id,
                        agent: key(&context.agent),
                        first: i64::MAX,
                        last: i64::MIN,
                        rows: 0,
                        last_part: usize::MAX,
                    });
                    self.sessions.len() as u32 - 1
                });
                let session = &mut self.sessions[number as usize];
                if std::mem::replace(&mut session.last_part, at) != at {
                    session.stamp = combine(&[session.stamp, part.id.unwrap_or(0)]);
                }
                session.add_row(context.session_started);
                self.session_of_context.insert(context.context_key, number);
                self.owners[at][CONTEXTS].push(number);
            }
        }
        self.leaders = (0..self.sessions.len() as u32).collect();
        Ok(())
    }

    fn join_copies(&mut self, parts: &[&Part], table: usize, copied_by: &str) -> Result<()> {
        let mut copies: Vec<(i64, u32)> = Vec::new();
        let read = |part: &&Part| part.columns(table, &["context_key", "timestamp", copied_by]);
        let each: Vec<_> = parts.par_iter().map(read).collect::<Result<_>>()?;
        for (at, rows) in each.into_iter().enumerate() {
            let owner = |context| *self.session_of_context.get(context).unwrap_or(&NO_SESSION);
            let owners = Vec::from_iter(values(&rows, "context_key")?.iter().map(owner));
            let (times, ids) = (values(&rows, "timestamp")?, values(&rows, copied_by)?);
            for ((&owner, time), copy) in owners.iter().zip(times).zip(ids) {
                if let Some(session) = self.sessions.get_mut(owner as usize) {
                    session.add_row(time);
                    copies.push((copy, owner));
                }
            }
            self.owners[at][table] = owners;
        }
        copies.par_sort_unstable_by_key(|copy| copy.0);
        for two in copies.windows(2).filter(|two| two[0].0 == two[1].0) {
            let (one, other) = (self.leader(two[0].1), self.leader(two[1].1));
            self.leaders[one.max(other) as usize] = one.min(other);
        }
        Ok(())
    }

    /// Union-find, with path halving.
    fn leader(&mut self, mut session: u32) -> u32 {
        while self.leaders[session as usize] != session {
            let next = self.leaders[self.leaders[session as usize] as usize];
            self.leaders[session as usize] = next;
            session = next;
        }
        session
    }

    /// Whether an edit was blind can depend on any log of its session's days, or of the day before.
    fn stamp_touches(&mut self) -> Result<()> {
        let mut days = BTreeMap::<i64, i64>::new();
        let files = values::<i64>(&self.touches, "file_key")?;
        let times = values::<i64>(&self.touches, "timestamp")?;
        for (time, file) in times.into_iter().zip(files) {
            let day = days.entry(time.div_euclid(DAY_MS)).or_default();
            *day = day.wrapping_add(combine(&[time, file]));
        }
        for session in &mut self.sessions {
            let since = session.first.saturating_sub(CARRIED_MS);
            let near = days.range(since.div_euclid(DAY_MS)..=session.last.div_euclid(DAY_MS));
            session.stamp = near.fold(session.stamp, |stamp, day| combine(&[stamp, *day.1]));
        }
        Ok(())
    }

    /// Each group with its number.
    fn all(&self) -> impl Iterator<Item = (u32, &SessionGroup)> {
        (0..)
            .zip(&self.sessions)
            .filter(|(number, _)| self.leaders[*number as usize] == *number)
    }

    pub fn stamps(&self) -> Vec<i64> {
        self.all().map(|(_, group)| group.stamp).collect()
    }

    /// Splits the groups whose stamp `is_wanted` into those that overlap `times` and the rest. If none
    /// of an agent's groups overlaps, all go in the first list, so that an error can give their dates.
    pub fn near_and_far(
        &self,
        times: Option<&RangeInclusive<i64>>,
        is_wanted: impl Fn(i64) -> bool,
    ) -> [Vec<u32>; 2] {
        let overlaps = |group: &SessionGroup| {
            times.is_none_or(|times| group.first <= *times.end() && group.last >= *times.start())
        };
        let active = self.all().filter(|(_, group)| overlaps(group));
        let active = KeySet::from_iter(active.map(|(_, group)| group.agent));
        let mut sides = [Vec::new(), Vec::new()];
        for (number, group) in self.all().filter(|(_, group)| is_wanted(group.stamp)) {
            sides[usize::from(!overlaps(group) && active.contains(&group.agent))].push(number);
        }
        sides
    }

    pub fn stamp_of_context(&self, context: i64) -> i64 {
        let session = self.session_of_context.get(&context);
        session.map_or(0, |&own| {
            self.sessions[self.leaders[own as usize] as usize].stamp
        })
    }

    /// Groups whose rows are stored near each other go together.
    pub fn batches(&self, mut groups: Vec<u32>) -> Vec<Vec<u32>> {
        let group = |number: &u32| &self.sessions[*number as usize];
        groups.sort_by_key(|number| (group(number).last_part, group(number).first));
        let mut rows = 0;
        let batches = groups.split_inclusive(|number| {
            rows += group(number).rows;
            let is_full = rows >= BATCH_ROWS;
            rows = if is_full { 0 } else { rows };
            is_full
        });
        batches.map(<[u32]>::to_vec).collect()
    }

    /// The latest reading of each row of these groups, or only of their contexts.
    pub fn rows(&self, groups: &[u32], is_contexts_only: bool) -> Result<Logged> {
        let mut is_chosen = vec![false; self.sessions.len()];
        for &group in groups {
            is_chosen[group as usize] = true;
        }
        let is_wanted = |session: &u32| {
            let leader = self.leaders.get(*session as usize);
            leader.is_some_and(|&leader| is_chosen[leader as usize])
        };
        let (mut all, mut owners) = (Logged::empty()?, self.owners.iter());
        for history in self.histories {
            let mut readings = Vec::new();
            for (part, owners) in history.parts.iter().zip(&mut owners) {
                if owners[CONTEXTS].iter().any(is_wanted) {
                    let keep = |table: usize| {
                        let is_read = table == CONTEXTS || !is_contexts_only;
                        let flags = owners[table].iter().map(|own| is_read && is_wanted(own));
                        Some(flags.collect())
                    };
                    readings.push((part.decode(keep)?, &part.sources[..]));
                }
            }
            let mut own = replacement::latest(readings, false)?;
            // The name belongs to an archive, and is not stored in its rows.
            fill_column(&mut own.frames[CONTEXTS], "member", &history.member)?;
            all.append(own)?;
        }
        all.frames[TOUCHES] = self.touches_for(&all.frames[TOOL_CALLS])?;
        all.in_one_piece()
    }

    /// Those of the files that `calls` may have edited blind.
    fn touches_for(&self, calls: &DataFrame) -> Result<DataFrame> {
        let mut asked = KeySet::default();
        for name in ["blind_file_key", "carried_path_key"] {
            asked.extend(values::<Option<i64>>(calls, name)?.into_iter().flatten());
        }
        let files = values(&self.touches, "file_key")?.into_iter();
        let keys = files.zip(values(&self.touches, "path_key")?);
        let is_asked = |(file, path): (i64, Option<i64>)| {
            asked.contains(&file) || path.is_some_and(|path| asked.contains(&path))
        };
        keep_rows(&self.touches, keys.map(is_asked))
    }
}
