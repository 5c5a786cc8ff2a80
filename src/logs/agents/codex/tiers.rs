//! Gives each response its service tier. Codex first logs that at a thread's second turn, though it
//! held for the first too, so the first turn's records wait.

use crate::logs::jsonl::Position;
use crate::logs::records::{Payload, Record, Tier};

#[derive(Default)]
pub struct Tiers {
    current: Tier,
    first_logged: Option<Tier>,
    records: Vec<(Record, Position)>,
    is_settled: bool,
    has_responded: bool,
    is_past_first_turn: bool,
}

impl Tiers {
    pub fn start_turn(&mut self) {
        self.is_past_first_turn = self.has_responded;
    }

    pub fn set(&mut self, tier: Tier) {
        self.current = tier;
        self.first_logged.get_or_insert(tier);
    }

    pub fn add(&mut self, mut record: Record, position: Position) {
        if let Payload::Response(line) = &mut record.body {
            (line.tier, self.has_responded) = (self.current, true);
            if self.is_past_first_turn || self.first_logged.is_some() {
                self.settle();
            }
        }
        self.records.push((record, position));
    }

    /// Fixes the first turn's tier. One that was logged within that turn was a change.
    pub fn settle(&mut self) {
        let came_with_second_turn = self.is_past_first_turn && !self.is_settled;
        if let Some(tier) = self.first_logged.filter(|_| came_with_second_turn) {
            for (record, _) in &mut self.records {
                if let Payload::Response(line) = &mut record.body {
                    line.tier = tier;
                }
            }
        }
        self.is_settled = true;
    }

    /// Takes out the records that need not wait.
    pub fn ready(&mut self) -> impl Iterator<Item = (Record, Position)> {
        let count = if self.is_settled {
            self.records.len()
        } else {
            0
        };
        self.records.drain(..count)
    }
}
