//! From counts to a verdict. It reads tables, and knows nothing of files, excerpts or pages.
//!
//! `timeline` dates and tests the breaks of any daily series, and concludes from them. `sessions`
//! and `probes` each say what one break means. `changes` searches each signal alone.

pub(crate) mod arrivals;
pub(crate) mod changes;
mod choices;
pub(crate) mod compare;
mod findings;
mod one_model;
pub(crate) mod probes;
mod recording;
pub(crate) mod result;
pub(crate) mod samples;
pub(crate) mod sessions;
pub(crate) mod side_by_side;
pub(crate) mod timeline;
pub(crate) mod totals;
mod verdict;
mod versions;
pub(crate) mod watch;
pub(crate) mod work;
