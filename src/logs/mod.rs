//! From an agent's log lines to rows that hold no text.
//!
//! `jsonl` parses the lines, an agent in `agents` turns each into `records`, and `link` joins those
//! into rows. `text` reads prompts and replies, and `simulate` writes logs for the demo.

pub mod agents;
pub mod jsonl;
pub mod link;
pub mod records;
pub mod simulate;
pub mod text;
