//! Gives each response its service tier. Codex first logs that at a thread's second turn, though it
//! held for the first too, so the first turn's records wait.

use crate::logs::jsonl::Position;
use crate::logs::records::{Body, Record, Tier};

pub struct Tiers<'a> {
    consume: &'a mut (dyn FnMut(Record, Position) + Send),
    current: Tier,
    first_logged: Option<Tier>,
    /// `None` once the first turn's tier is settled.
    waiting: Option<Vec<(Record, Position)>>,
    has_responded: bool,
    is_past_first_turn: bool,
}

impl<'a> Tiers<'a> {
    pub fn new(consume: &'a mut (dyn FnMut(Record, Position) + Send)) -> Self {
        Self {
            consume,
            current: Tier::Standard,
            first_logged: None,
            waiting: Some(Vec::new()),
            has_responded: false,
            is_past_first_turn: false,
        }
    }

    pub fn start_turn(&mut self) {
        self.is_past_first_turn = self.has_responded;
    }

    pub fn set(&mut self, tier: Tier) {
        self.current = tier;
        self.first_logged.get_or_insert(tier);
    }

    pub fn add(&mut self, mut record: Record, position: Position) {
        if let Body::Response(line) = &mut record.body {
            (line.tier, self.has_responded) = (self.current, true);
            if self.is_past_first_turn || self.first_logged.is_some() {
                self.settle();
            }
        }
        match &mut self.waiting {
            Some(waiting) => waiting.push((record, position)),
            None => (self.consume)(record, position),
        }
    }

    /// Hands over what has waited. A tier that was logged within the first turn was a change.
    pub fn settle(&mut self) {
        let tier = self.first_logged.filter(|_| self.is_past_first_turn);
        for (mut record, position) in self.waiting.take().into_iter().flatten() {
            if let Body::Response(line) = &mut record.body {
                line.tier = tier.unwrap_or(line.tier);
            }
            (self.consume)(record, position);
        }
    }
}
