//! Adds rows up by context and day, a batch of sessions at a time, and caches the result.

pub mod batches;
mod costs;
mod groups;
pub mod inputs;
pub mod projects;
mod stored;
