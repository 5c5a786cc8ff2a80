//! The rows that logs gave, before their copies are dropped.
//!
//! A member has parts, oldest first. A part is one reading of some sources, as the `logged_` tables.

pub mod format_1;
pub mod logged;
pub mod member;
pub mod part;
pub mod replacement;
pub mod source;
