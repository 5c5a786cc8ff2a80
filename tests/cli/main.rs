//! The real binary, run as a user would. One test binary, since each one links Polars again.

mod history;
mod probes;
mod sessions;
mod setup;
mod support;
