//! Every decision: whether something changed, what became of it, whose side it is on, and the
//! verdict. It knows nothing of files, excerpts or pages.
//!
//! Counts become `series`, and `search` finds their changes. `cause` and `explain` give each its
//! class, `weigh` sets them against each other, and `verdict` concludes. A `Judgement` holds all
//! that for a person or a team. A `crowd`, an `allowance` and the `probes` take the same road. `compare` is the one
//! way to set two sides against each other, and a `review` uses it at the leading change's date.

pub mod allowance;
pub mod cause;
pub mod change;
pub mod compare;
pub mod crowd;
pub mod explain;
pub mod explanation;
pub mod health;
pub mod judgement;
pub mod probes;
pub mod review;
mod search;
pub mod series;
pub mod spending;
pub mod stats;
pub mod subject;
pub mod verdict;
mod weigh;

#[cfg(test)]
mod tests;
