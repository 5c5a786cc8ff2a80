//! The changes that many people have in common. Only the test of a date is a crowd's own, since
//! there the unit of evidence is the person. The search, the states and the verdict are anyone's.

pub mod changes;
pub mod contribution;
pub mod fortnight;
pub mod panel;
mod search;
pub mod shared;
mod style;
pub mod team;
