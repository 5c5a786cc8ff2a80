//! Watches a deployment and says whether it got worse than its baseline.
//!
//! The `sampler` visits a page at the `pace` that the site allows, and `inspect` makes a sample of
//! each visit. Samples become a `measurement`, which `score` compares with the `baseline`. `recent`
//! adds what only shows across cycles, and `alerts` decides what has lasted long enough to say.
//! `watch` runs the cycles, the `gate` passes or fails the deploy, and `report` sums it up.

pub mod alerts;
pub mod anomaly;
pub mod baseline;
pub mod capture;
pub mod content;
pub mod folder;
pub mod gate;
mod inspect;
pub mod measurement;
mod moves;
pub mod pace;
pub mod recent;
pub mod report;
pub mod sample;
pub mod sampler;
mod score;
mod side_by_side;
mod signature;
mod slowdown;
pub mod target;
mod units;
pub mod watch;
