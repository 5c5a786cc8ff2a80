//! Which rows can bear on a window, so that a long archive gives its report as quickly as a short one.
//!
//! They are all the rows of a session that was active in it, since a session is judged whole, and
//! those of any session that holds a copy of one, since the earliest copy counts.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use anyhow::Result;
use rayon::prelude::*;

use super::stored::{Stored, Wanted};
use crate::columns::{FromFrame, Name, result_row, values};
use crate::keys::{KeyMap, key};
use crate::link::CARRIED_MS;
use crate::tables::logged::Logged;

/// Each table of a session's rows, and the column that copies of a row share.
const COPIED_BY: [(&str, Option<&str>); 5] = [
    ("logged_responses", Some("message_key")),
    ("logged_tool_calls", Some("tool_call_key")),
    ("logged_prompts", Some("prompt_key")),
    ("logged_events", Some("event_key")),
    ("logged_phrase_hits", None),
];

result_row! {
    struct Context {
        context_key: i64,
        session_id: Name,
        agent: Name,
        session_started: i64,
    }
}

struct Outline {
    part: usize,
    table: usize,
    times: Vec<i64>,
    sessions: Vec<i64>,
    copies: Vec<i64>,
}

/// For each part. An agent with no row within `times` keeps all, so that an error can give its dates.
pub(super) fn wanted(parts: &[&Stored], times: &RangeInclusive<i64>) -> Result<Vec<Wanted>> {
    let (mut session_of, mut agent_of, mut starts) =
        (KeyMap::default(), KeyMap::default(), Vec::new());
    for part in parts {
        let contexts =
            part.tables[0].columns(&["context_key", "session_id", "agent", "session_started"])?;
        for context in Context::rows(&contexts)? {
            let session = key(&context.session_id);
            session_of.insert(context.context_key, session);
            agent_of.insert(session, key(&context.agent));
            starts.push((session, context.session_started));
        }
    }
    let outline = |(part, (table, copied_by)): (usize, (usize, Option<&str>))| {
        let names = Vec::from_iter(["timestamp", "context_key"].into_iter().chain(copied_by));
        let rows = parts[part].tables[table].columns(&names)?;
        let mut sessions: Vec<i64> = values(&rows, "context_key")?;
        sessions
            .iter_mut()
            .for_each(|of| *of = session_of.get(of).copied().unwrap_or(*of));
        Ok(Outline {
            part,
            table,
            times: values(&rows, "timestamp")?,
            sessions,
            copies: copied_by.map_or(Ok(Vec::new()), |name| values(&rows, name))?,
        })
    };
    let tables = || {
        let names = Logged::names().enumerate();
        names.filter_map(|(at, name)| Some((at, COPIED_BY.iter().find(|of| of.0 == name)?.1)))
    };
    let each =
        Vec::from_iter((0..parts.len()).flat_map(|part| tables().map(move |table| (part, table))));
    let outlines: Vec<Outline> = each.into_par_iter().map(outline).collect::<Result<_>>()?;

    let select =
        |pairs: fn(&Outline) -> (&[i64], &[i64]), is_wanted: &dyn Fn(&i64) -> bool| -> KeyMap<()> {
            let rows = outlines
                .iter()
                .map(pairs)
                .flat_map(|(tested, taken)| tested.iter().zip(taken));
            rows.filter(|row| is_wanted(row.0))
                .map(|row| (*row.1, ()))
                .collect()
        };
    let mut sessions = select(|of| (&of.times, &of.sessions), &|time| times.contains(time));
    let active =
        HashSet::<_>::from_iter(sessions.keys().filter_map(|session| agent_of.get(session)));
    let of_idle = agent_of.iter().filter(|(_, agent)| !active.contains(agent));
    sessions.extend(of_idle.map(|(&session, _)| (session, ())));
    let copies = select(|of| (&of.sessions, &of.copies), &|session| {
        sessions.contains_key(session)
    });
    sessions.extend(select(|of| (&of.copies, &of.sessions), &|copy| {
        copies.contains_key(copy)
    }));

    let mut wanted = vec![vec![None; Logged::names().count()]; parts.len()];
    let started = starts
        .iter()
        .filter(|of| sessions.contains_key(&of.0))
        .map(|of| of.1);
    let touched_since = started.min().unwrap_or(0) - CARRIED_MS;
    for (table, _) in Logged::names()
        .enumerate()
        .filter(|of| of.1 == "logged_file_touches")
    {
        for (part, wanted) in parts.iter().zip(&mut wanted) {
            let times = values::<i64>(&part.tables[table].columns(&["timestamp"])?, "timestamp")?;
            wanted[table] = Some(
                times
                    .into_iter()
                    .map(|time| time >= touched_since)
                    .collect(),
            );
        }
    }
    for of in outlines {
        let keep = of
            .sessions
            .iter()
            .map(|session| sessions.contains_key(session));
        wanted[of.part][of.table] = Some(keep.collect());
    }
    Ok(wanted)
}
