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

mod answers;
mod api;
mod base;
mod cli;
mod judge;
mod logs;
mod monitors;
mod render;
mod signals;
mod store;

pub use api::{Error, Options, Report, report};
pub use cli::run;
pub use judge::verdict::Verdict;

/// The parts, for the tools in `dev/`. They change without notice.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    macro_rules! parts {
        ($($part:ident),*) => { $(pub mod $part { pub use crate::$part::*; })* };
    }
    parts!(answers, base, judge, logs, monitors, render, signals, store);
}
