//! Many people's counts together: the file that each one shares, and the changes that they have in common.

pub mod changes;
pub mod contribution;
pub mod file;
pub mod folder;
pub mod identity;
pub mod panel;
mod search;
