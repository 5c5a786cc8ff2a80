//! From rows to sums by day and cell, and the archive that keeps them.

pub mod load;
pub mod pricing;
pub mod tables;
pub mod window;
