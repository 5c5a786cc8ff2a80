//! Turns plain result structs into terminal text, Markdown and HTML.

pub(crate) mod alerts;
mod axes;
mod charts;
mod crowd;
mod environment;
mod first_screen;
pub(crate) mod limits;
pub(crate) mod numbers;
pub(crate) mod pages;
mod sentences;
pub(crate) mod setup;
mod svg;
pub(crate) mod table;
pub(crate) mod text;
mod views;

pub(crate) use environment::template;
