//! Turns plain result structs into terminal text, Markdown and HTML.

pub(crate) mod alerts;
mod chart;
mod crowd;
mod environment;
mod first_screen;
mod history;
pub(crate) mod limits;
mod lists;
pub(crate) mod numbers;
pub(crate) mod pages;
mod sentences;
mod series;
pub(crate) mod setup;
mod signal_views;
mod spending;
mod stories;
mod story_charts;
pub(crate) mod table;
pub(crate) mod text;
mod views;

pub(crate) use environment::template;

/// No page shows more of a list of unbounded length.
const MOST_ROWS: usize = 200;
