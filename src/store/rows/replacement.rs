//! A log that is read again replaces what was counted from it before.
//!
//! It replaces the rows of its own sessions, over the time that it now spans. So nothing is lost
//! when a log is cut short, or when its file is used again for another session.

use anyhow::Result;
use polars::prelude::DataFrame;

use super::logged::{CONTEXTS, Logged, Source, TOUCHES};
use super::stored::History;
use crate::base::columns::{FromFrame, Name, in_one_piece, keep_rows, result_row, values};
use crate::base::keys::{KeyMap, combine, key};

/// Stands for the log of a main-thread row of format 1, which did not say which log it was from.
const ANY_LOG: i64 = 0;

result_row! {
    struct Context {
        context_key: i64,
        source_key: Option<i64>,
        session_id: Name,
        is_subagent: bool,
        session_started: i64,
        session_ended: i64,
    }
}

/// Each row's fullest reading, from readings that are given oldest first.
pub fn latest(readings: Vec<(Logged, &[Source])>, is_to_be_stored: bool) -> Result<Logged> {
    let (mut replaced, mut newest_first) = (Replaced::default(), Vec::new());
    for (index, (rows, sources)) in readings.into_iter().enumerate().rev() {
        newest_first.push(replaced.remove_from(&rows)?);
        if index > 0 {
            replaced.note(&rows.frames[CONTEXTS], sources)?;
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
pub fn latest_touches(histories: &[History]) -> Result<DataFrame> {
    let mut all = Logged::empty()?.frames.swap_remove(TOUCHES);
    for history in histories {
        let mut replaced = Replaced::default();
        for (index, part) in history.parts.iter().enumerate().rev() {
            let touches = part.columns(
                TOUCHES,
                &["file_key", "path_key", "source_key", "timestamp"],
            )?;
            all.vstack_mut_owned(replaced.remove_touches(&touches)?)?;
            if index > 0 {
                replaced.note(&part.columns(CONTEXTS, Context::COLUMNS)?, &part.sources)?;
            }
        }
    }
    in_one_piece(all)
}

/// What a later reading found of a session in its log.
#[derive(Clone, Copy, PartialEq)]
struct Span {
    started: i64,
    ended: i64,
    lines: i64,
}

impl Span {
    fn covers(&self, time: i64, last_line: i64) -> bool {
        (self.started..=self.ended).contains(&time) && last_line <= self.lines
    }
}

/// What the later parts of an archive have read again.
#[derive(Default)]
struct Replaced {
    /// By log and session.
    sessions: KeyMap<Vec<Span>>,
    /// By log, for the files that it touched, which belong to no context.
    logs: KeyMap<Vec<Span>>,
}

impl Replaced {
    /// Takes note of a part, which is older than those noted so far.
    fn note(&mut self, contexts: &DataFrame, sources: &[Source]) -> Result<()> {
        let sources = KeyMap::from_iter(sources.iter().map(|source| (source.key, source)));
        for context in Context::rows(contexts)? {
            let Some(source) = context.source_key.and_then(|key| sources.get(&key)) else {
                continue;
            };
            let span = Span {
                started: context.session_started,
                ended: context.session_ended,
                lines: source.lines,
            };
            let add =
                |spans: &mut Vec<Span>| spans.extend((!spans.contains(&span)).then_some(span));
            let session = key(&context.session_id);
            for &log in source.former_keys.iter().chain([&source.key]) {
                add(self.sessions.entry(combine(&[log, session])).or_default());
                add(self.logs.entry(log).or_default());
            }
            if !context.is_subagent {
                add(self
                    .sessions
                    .entry(combine(&[ANY_LOG, session]))
                    .or_default());
            }
        }
        Ok(())
    }

    /// `part` without the rows that later ones replace.
    fn remove_from(&self, part: &Logged) -> Result<Logged> {
        if self.sessions.is_empty() {
            return Ok(part.clone());
        }
        let contexts = Context::rows(&part.frames[0])?;
        let owner = |context: i64, log: Option<i64>| combine(&[context, log.unwrap_or(ANY_LOG)]);
        let mut spans: KeyMap<Vec<Span>> = KeyMap::default();
        for context in contexts
            .iter()
            .filter(|context| context.source_key.is_some() || !context.is_subagent)
        {
            let session = combine(&[
                context.source_key.unwrap_or(ANY_LOG),
                key(&context.session_id),
            ]);
            for span in self.sessions.get(&session).into_iter().flatten() {
                // Only where a log was cut short did a row that was read past its end see more.
                let lines = if context.session_ended > span.ended {
                    span.lines
                } else {
                    i64::MAX
                };
                spans
                    .entry(owner(context.context_key, context.source_key))
                    .or_default()
                    .push(Span { lines, ..*span });
            }
        }
        let (mut rest, mut in_use) = (part.clone(), KeyMap::default());
        if spans.is_empty() {
            return Ok(rest);
        }
        for frame in &mut rest.frames[1..] {
            if frame.column("context_key").is_err() {
                *frame = self.remove_touches(frame)?;
                continue;
            }
            let (times, lines) = (values(frame, "timestamp")?, values(frame, "last_line")?);
            let owners = values(frame, "context_key")?
                .into_iter()
                .zip(values(frame, "source_key")?);
            let keep = owners.enumerate().map(|(row, (context, log))| {
                let Some((&owner, spans)) = [log, None]
                    .iter()
                    .find_map(|&log| spans.get_key_value(&owner(context, log)))
                else {
                    return true;
                };
                let is_kept = !spans.iter().any(|span| span.covers(times[row], lines[row]));
                in_use.extend(is_kept.then_some((owner, ())));
                is_kept
            });
            *frame = keep_rows(frame, keep)?;
        }
        let owners = contexts
            .iter()
            .map(|context| owner(context.context_key, context.source_key));
        rest.frames[0] = keep_rows(
            &rest.frames[0],
            owners.map(|owner| !spans.contains_key(&owner) || in_use.contains_key(&owner)),
        )?;
        Ok(rest)
    }

    fn remove_touches(&self, touches: &DataFrame) -> Result<DataFrame> {
        let is_kept = |(time, log): (i64, Option<i64>)| {
            let spans = log.and_then(|log| self.logs.get(&log));
            !spans.into_iter().flatten().any(|span| span.covers(time, 0))
        };
        let rows = values(touches, "timestamp")?
            .into_iter()
            .zip(values(touches, "source_key")?);
        keep_rows(touches, rows.map(is_kept))
    }
}
