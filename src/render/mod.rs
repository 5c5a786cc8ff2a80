//! Turns plain result structs into terminal text, Markdown and HTML.

mod axes;
mod charts;
mod environment;
pub(crate) mod escape;
pub(crate) mod numbers;
pub(crate) mod pages;
mod svg;
pub(crate) mod table;
mod views;

pub(crate) use environment::template;
