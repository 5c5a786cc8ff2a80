//! Has it got worse, since when, and how sure is that?

mod canary;
mod cli;
mod files;
mod probe;
mod render;
mod synthetics;

pub use cli::run;
