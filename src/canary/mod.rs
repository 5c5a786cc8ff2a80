//! Watches a deployment and says whether it got worse than its baseline.
//!
//! Samples, taken at the `pace` that the site allows, become a `measurement`, which `score` compares
//! with the `baseline`. `evidence` adds what only shows across cycles, `alerts` decides what has
//! lasted long enough to say, `watch` runs the cycles, and `report` sums them up.

mod alerts;
pub(crate) mod baseline;
pub(crate) mod content;
mod evidence;
pub(crate) mod folder;
pub(crate) mod gate;
mod measurement;
mod moves;
mod pace;
pub(crate) mod report;
pub(crate) mod sampler;
pub(crate) mod score;
mod side_by_side;
mod signature;
#[cfg(test)]
mod simulation;
mod slowdown;
pub(crate) mod target;
mod units;
pub(crate) mod watch;
