//! From counts to changes and a verdict, by one model. It knows nothing of files, excerpts or pages.
//!
//! `samples` become a `track` for each signal. `scan` looks back over a track for steps, `watch`
//! reads it in order, and `side_by_side` splits it by a label. `course` gives a step its state and
//! `cause` its class. `assessment` puts these together, and every command is a view of that.

pub mod arrivals;
pub mod assessment;
pub mod cause;
mod changes;
mod choices;
mod course;
pub mod crowd;
mod detection;
pub mod explain;
pub mod explanation;
pub mod level;
pub mod noise_table;
pub mod probes;
pub mod result;
pub mod samples;
pub mod scan;
pub mod side_by_side;
pub mod stats;
pub mod step;
pub mod subject;
pub mod track;
pub mod verdict;
mod watch;
pub mod work;

#[cfg(test)]
mod tests;
