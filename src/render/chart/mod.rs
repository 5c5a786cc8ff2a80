//! The geometry of charts. Shapes are paths on a square of 1,000 that is stretched over the plot,
//! which keeps a page small. `templates/layout/charts.j2` writes them out, with all their words.

mod axes;
mod bars;
mod daily;
mod plot;

pub use bars::Bars;
pub use daily::Daily;
