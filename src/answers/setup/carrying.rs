//! What it costs to keep a token in a context: it is written once, and every later request pays for it again.

use std::collections::HashMap;

use crate::answers::billing::{NoteRow, Timeline};
use crate::base::columns::Timestamp;

/// From one response on, in USD a token.
#[derive(Clone, Copy)]
struct Remaining {
    from: Timestamp,
    /// What this response would add by writing the token, where it would otherwise read it.
    writing: f64,
    to_the_end: f64,
    to_a_compaction: f64,
}

/// By session, and whether it is of the subagents.
pub struct Carrying<'a>(HashMap<(&'a str, bool), Vec<Remaining>>);

impl<'a> Carrying<'a> {
    pub fn new(timeline: &'a Timeline) -> Self {
        let mut threads = HashMap::<_, (Vec<Remaining>, i64)>::new();
        for (moment, bill) in timeline
            .responses
            .iter()
            .rev()
            .filter(|(_, bill)| bill.usage.responses > 0)
        {
            let (row, [input, short_write, long_write, read, _]) = (&bill.usage, bill.rates());
            let (later, next_context) = threads
                .entry((&*moment.session_id, row.is_subagent))
                .or_default();
            let long_share = row.cache_write_1h_tokens as f64 / row.cache_write_tokens as f64;
            let fresh = match row.cache_write_tokens {
                0 => input,
                _ => short_write + long_share * (long_write - short_write),
            };
            let is_cached =
                row.cache_read_tokens > 0 && row.rewritten_tokens + row.resent_tokens == 0;
            let (price, context) = (if is_cached { read } else { fresh }, row.context_tokens());
            let is_kept = 2 * std::mem::replace(next_context, context) >= context;
            let next = later.last().copied();
            later.push(Remaining {
                from: moment.timestamp,
                writing: fresh - price,
                to_the_end: price + next.map_or(0.0, |next| next.to_the_end),
                to_a_compaction: price
                    + next
                        .filter(|_| is_kept)
                        .map_or(0.0, |next| next.to_a_compaction),
            });
        }
        Self(
            threads
                .into_iter()
                .map(|(thread, (latest_first, _))| (thread, latest_first))
                .collect(),
        )
    }

    /// In USD a token. A listing is given again after a compaction, and anything else is dropped then.
    pub fn price(&self, note: &NoteRow, is_listing: bool) -> f64 {
        let thread = self.0.get(&(&*note.session_id, note.is_subagent));
        let later =
            thread.map(|all| &all[..all.partition_point(|later| later.from >= note.timestamp)]);
        later.and_then(<[_]>::last).map_or(0.0, |next| {
            next.writing
                + if is_listing {
                    next.to_the_end
                } else {
                    next.to_a_compaction
                }
        })
    }
}
