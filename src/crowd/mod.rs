//! Many people's counts together: the file that each one shares, and the changes that they have in common.

pub(crate) mod changes;
pub(crate) mod contribution;
pub(crate) mod file;
pub(crate) mod folder;
pub(crate) mod identity;
pub(crate) mod panel;
mod search;
