//! From an agent's log lines to rows that hold no text.

pub mod agents;
pub mod jsonl;
pub mod link;
pub mod records;
pub mod simulate;
pub mod text;
