//! The restamped copy of its parent that a fork or a subagent may open with, and where it ends.

use super::line::{Meta, TurnStart};
use crate::base::columns::Timestamp;

/// The characters of a version 7 UUID that give its time.
const TIME_CHARS: usize = 13;
/// A copy's lines are written one straight after another, and a real response takes longer.
const LONGEST_PAUSE_MS: i64 = 1000;

#[derive(Default)]
pub struct Replay {
    pub is_under_way: bool,
    /// No turn has yet proved to be the thread's own.
    may_go_on: bool,
    has_timed_turns: bool,
    own_time: Option<String>,
    started: Timestamp,
    latest_line: Timestamp,
}

fn time_of(uuid: &str) -> Option<&str> {
    uuid.get(..TIME_CHARS)
        .filter(|_| uuid.len() == 36 && uuid.as_bytes()[TIME_CHARS + 1] == b'7')
}

impl Replay {
    pub fn new(meta: &Meta, at: Timestamp) -> Self {
        Self {
            is_under_way: meta.opens_with_copy,
            may_go_on: meta.opens_with_copy,
            has_timed_turns: false,
            own_time: meta.id.as_deref().and_then(time_of).map(str::to_owned),
            started: meta.created.map_or(at, |created| created.min(at)),
            latest_line: at,
        }
    }

    /// Where no turn says when it began, the copy ends at the first pause.
    pub fn see_line(&mut self, at: Timestamp) {
        let pause_ms = at.0 - std::mem::replace(&mut self.latest_line, at).0;
        self.is_under_way &= self.has_timed_turns || pause_ms <= LONGEST_PAUSE_MS;
    }

    pub fn see_turn(&mut self, turn: &TurnStart) {
        let ids = time_of(&turn.id).zip(self.own_time.as_deref());
        let by_id = ids.map(|(turn, own)| turn < own);
        // A turn's start is logged in whole seconds.
        let by_start = turn
            .started_seconds
            .map(|seconds| seconds < self.started.0.div_euclid(1000));
        if let Some(is_older) = by_id.or(by_start).filter(|_| self.may_go_on) {
            (self.is_under_way, self.may_go_on) = (is_older, is_older);
            self.has_timed_turns = true;
        }
    }
}
