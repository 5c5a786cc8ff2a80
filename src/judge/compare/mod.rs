//! The one way to set two sides against each other: two versions, or the days around a date.

pub mod agents;
pub mod basis;
pub mod difference;
pub mod sides;
pub mod versions;
