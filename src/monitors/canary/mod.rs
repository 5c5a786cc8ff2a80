//! Watches a deployment and says whether it got worse than its baseline.
//!
//! Samples, taken at the `pace` that the site allows, become a `measurement`, which `score` compares
//! with the `baseline`. `evidence` adds what only shows across cycles, `alerts` decides what has
//! lasted long enough to say, `watch` runs the cycles, and `report` sums them up.

pub mod alerts;
pub mod baseline;
pub mod content;
pub mod evidence;
pub mod folder;
pub mod gate;
pub mod measurement;
mod moves;
pub mod pace;
pub mod report;
pub mod sampler;
pub mod score;
mod side_by_side;
mod signature;
mod slowdown;
pub mod target;
mod units;
pub mod watch;
