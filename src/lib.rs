//! Has it got worse, since when, and how sure is that?

mod canary;
mod cli;
mod files;
mod probe;
mod render;

pub use cli::run;
