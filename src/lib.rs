//! Has it got worse, since when, and how sure is that?

mod cli;
mod files;
mod render;

pub use cli::run;
