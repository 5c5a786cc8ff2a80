//! The rows that logs gave, before their copies are dropped.

pub mod format_1;
pub mod logged;
pub mod replacement;
pub mod stored;
