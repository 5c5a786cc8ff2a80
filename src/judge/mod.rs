//! From counts to changes and a verdict, by one model. It knows nothing of files, excerpts or pages.
//!
//! `samples` become a `track` for each signal. `scan` looks back over a track for steps, `watch`
//! reads it in order, and `side_by_side` splits it by a label. `course` gives a step its state and
//! `cause` its class. `assessment` puts these together, and every command is a view of that.

pub(crate) mod arrivals;
pub(crate) mod assessment;
pub(crate) mod cause;
mod changes;
mod choices;
mod course;
mod detection;
pub(crate) mod level;
pub(crate) mod noise_table;
pub(crate) mod probes;
pub(crate) mod result;
pub(crate) mod samples;
pub(crate) mod scan;
pub(crate) mod side_by_side;
pub(crate) mod step;
pub(crate) mod subject;
pub(crate) mod track;
pub(crate) mod verdict;
mod watch;
pub(crate) mod work;

#[cfg(test)]
mod tests;
