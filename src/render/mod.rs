//! From plain structs to terminal text, Markdown and HTML. Every sentence is in `templates/`.
//! Here are only the filters that those use, and the geometry of charts.

mod chart;
mod environment;
mod filters;
pub mod numbers;
pub mod pages;
pub mod table;
pub mod wording;

pub use environment::text;
