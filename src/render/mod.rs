//! Turns plain result structs into terminal text, Markdown and HTML.

pub mod alerts;
mod chart;
mod crowd;
mod environment;
mod first_screen;
mod history;
pub mod limits;
mod lists;
pub mod numbers;
pub mod pages;
mod sentences;
mod series;
pub mod setup;
mod signal_views;
mod spending;
mod stories;
mod story_charts;
pub mod table;
pub mod text;
mod views;

pub use environment::template;

/// No page shows more of a list of unbounded length.
const MOST_ROWS: usize = 200;
