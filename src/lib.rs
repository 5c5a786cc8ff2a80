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
mod api;
mod canary;
mod cli;
mod columns;
mod drift;
mod evaluate;
mod files;
mod jsonl;
mod load;
mod logs;
mod pricing;
mod probe;
mod render;
mod simulate;
mod stats;
mod synthetics;
mod tables;
#[cfg(test)]
mod testing;
mod text;
mod window;

pub use api::{Error, Options, Report, report};
pub use cli::run;
pub use drift::Verdict;
