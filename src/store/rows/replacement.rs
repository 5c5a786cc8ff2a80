//! A log that is read again replaces what was counted from it before.
//!
//! It replaces the rows of its own sessions, over the time that it now spans. So nothing is lost
//! when a log is cut short, or when its file is used again for another session.

use anyhow::Result;
use polars::prelude::DataFrame;

use super::logged::{CONTEXTS, COPIED_BY, Logged, Provenance, TOUCHES};
use super::member::MemberRows;
use super::source::SourceLog;
use crate::base::columns::{FromFrame, in_one_piece, keep_rows, values};
use crate::base::keys::{KeyMap, KeySet, combine, key};

/// The key of a session or a context within one log. Rows of format 1 do not name their log.
fn in_log(key: i64, log: Option<i64>) -> i64 {
    combine(&[key, log.unwrap_or(0)])
}

/// Each row's fullest reading, from readings that are given oldest first.
pub fn latest(readings: Vec<(Logged, &[SourceLog])>, is_to_be_stored: bool) -> Result<Logged> {
    let (mut replaced, mut newest_first) = (Replaced::default(), Vec::new());
    for (index, (rows, sources)) in readings.into_iter().enumerate().rev() {
        newest_first.push(replaced.remove_from(rows.clone())?);
        if index > 0 {
            replaced.note(Provenance::rows(&rows.frames[CONTEXTS])?, sources);
        }
    }
    let mut all = Logged::empty()?;
    for rows in newest_first.into_iter().rev() {
        all.append(rows)?;
    }
    let mut all = all.in_one_piece()?;
    all.keep_fullest(is_to_be_stored)?;
    Ok(all)
}

/// The files that were touched, by anyone. One may be listed twice.
pub fn latest_touches(histories: &[MemberRows]) -> Result<DataFrame> {
    let mut all = Logged::empty()?.frames.swap_remove(TOUCHES);
    for history in histories {
        let mut replaced = Replaced::default();
        for (index, part) in history.parts.iter().enumerate().rev() {
            let columns = ["file_key", "path_key", "source_key", "timestamp"];
            let touches = part.columns(TOUCHES, &columns)?;
            all.vstack_mut_owned(replaced.remove_touches(&touches)?)?;
            if index > 0 {
                replaced.note(part.contexts()?, &part.sources);
            }
        }
    }
    in_one_piece(all)
}

/// What a later reading found of a session in its log.
#[derive(Clone, Copy, PartialEq)]
struct Reread {
    started: i64,
    ended: i64,
    lines: i64,
}

impl Reread {
    fn covers(&self, time: i64, last_line: i64) -> bool {
        (self.started..=self.ended).contains(&time) && last_line <= self.lines
    }
}

/// What the later parts of an archive have read again.
#[derive(Default)]
struct Replaced {
    /// By log and session.
    sessions: KeyMap<Vec<Reread>>,
    /// By log, for the files that it touched, which belong to no context.
    logs: KeyMap<Vec<Reread>>,
}

impl Replaced {
    /// Adds the sessions of one part. Parts are given newest first.
    fn note(&mut self, contexts: Vec<Provenance>, sources: &[SourceLog]) {
        let sources = KeyMap::from_iter(sources.iter().map(|source| (source.key, source)));
        for context in contexts {
            let Some(source) = context.source_key.and_then(|key| sources.get(&key)) else {
                continue;
            };
            let span = Reread {
                started: context.session_started,
                ended: context.session_ended,
                lines: source.lines,
            };
            let add = |all: &mut KeyMap<Vec<Reread>>, key| {
                let spans = all.entry(key).or_default();
                spans.extend((!spans.contains(&span)).then_some(span));
            };
            let session = key(&context.session_id);
            for &log in source.former_keys.iter().chain([&source.key]) {
                add(&mut self.sessions, in_log(session, Some(log)));
                add(&mut self.logs, log);
            }
            if !context.is_subagent {
                add(&mut self.sessions, in_log(session, None));
            }
        }
    }

    /// For each of an older part's contexts, by [`in_log`], the spans in which its rows are replaced.
    fn spans_in(&self, contexts: &[Provenance]) -> KeyMap<Vec<Reread>> {
        let mut spans = KeyMap::<Vec<Reread>>::default();
        for context in contexts {
            let (log, session) = (context.source_key, key(&context.session_id));
            // A subagent's row of format 1 could be from any of the session's logs.
            if log.is_none() && context.is_subagent {
                continue;
            }
            for &(mut span) in self
                .sessions
                .get(&in_log(session, log))
                .into_iter()
                .flatten()
            {
                // If the log has lost its end since, a row that used the lost lines knows more, and
                // stays. Otherwise the log was rewritten, and its line numbers mean nothing.
                if context.session_ended <= span.ended {
                    span.lines = i64::MAX;
                }
                let owner = in_log(context.context_key, log);
                spans.entry(owner).or_default().push(span);
            }
        }
        spans
    }

    /// `part` without the rows that later ones replace, and without the contexts that lose all theirs.
    fn remove_from(&self, mut part: Logged) -> Result<Logged> {
        if self.sessions.is_empty() {
            return Ok(part);
        }
        let contexts = Provenance::rows(&part.frames[CONTEXTS])?;
        let (spans, mut in_use) = (self.spans_in(&contexts), KeySet::default());
        if spans.is_empty() {
            return Ok(part);
        }
        part.frames[TOUCHES] = self.remove_touches(&part.frames[TOUCHES])?;
        for (table, _) in COPIED_BY {
            let frame = &mut part.frames[table];
            let (times, lines) = (values(frame, "timestamp")?, values(frame, "last_line")?);
            let (owners, logs) = (values(frame, "context_key")?, values(frame, "source_key")?);
            let keep = (0..frame.height()).map(|row| {
                let find = |log| spans.get_key_value(&in_log(owners[row], log));
                let Some((&owner, spans)) = find(logs[row]).or_else(|| find(None)) else {
                    return true;
                };
                let is_kept = !spans.iter().any(|span| span.covers(times[row], lines[row]));
                in_use.extend(is_kept.then_some(owner));
                is_kept
            });
            *frame = keep_rows(frame, keep)?;
        }
        let keep = contexts.iter().map(|context| {
            let owner = in_log(context.context_key, context.source_key);
            !spans.contains_key(&owner) || in_use.contains(&owner)
        });
        part.frames[CONTEXTS] = keep_rows(&part.frames[CONTEXTS], keep)?;
        Ok(part)
    }

    fn remove_touches(&self, touches: &DataFrame) -> Result<DataFrame> {
        let is_kept = |(time, log): (i64, Option<i64>)| {
            let spans = log.and_then(|log| self.logs.get(&log));
            !spans.into_iter().flatten().any(|span| span.covers(time, 0))
        };
        let (times, logs) = (
            values(touches, "timestamp")?,
            values(touches, "source_key")?,
        );
        keep_rows(touches, times.into_iter().zip(logs).map(is_kept))
    }
}
