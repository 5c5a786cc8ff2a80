//! Has it got worse, since when, and how sure is that?
//!
//! [`report`] reads the logs that Claude Code writes and says whether the model has drifted on
//! that person's own work. [`run`] is the whole command line, probes included.
//!
//! ```no_run
//! let mut options = coalmine::Options::default();
//! options.since = Some("2026-03-01".into());
//! let report = coalmine::report(["logs/projects"], &options)?;
//! if report.verdict() == coalmine::Verdict::ConfirmedRegression {
//!     println!("{}", report.to_markdown()?);
//! }
//! # Ok::<(), coalmine::Error>(())
//! ```

#[doc(hidden)]
pub mod __unstable;
mod agents;
mod alerts;
mod api;
mod canary;
mod cli;
mod columns;
mod counts;
mod crowd;
mod evaluate;
mod explain;
mod explanation;
mod files;
mod home;
mod install;
mod jsonl;
mod judge;
mod keys;
mod link;
mod load;
mod pricing;
mod probe;
mod records;
mod render;
mod report;
mod signals;
mod simulate;
mod stats;
mod synthetics;
mod tables;
#[cfg(test)]
mod testing;
mod text;
mod versioned;
mod window;

pub use api::{Error, Options, Report, report};
pub use cli::run;
pub use judge::result::Verdict;
