//! From rows to sums by day and cell. `load` takes each of these steps in turn:
//!
//! 1. `rows` holds what was read from the logs, copies included.
//! 2. `archive` keeps those rows after the logs are deleted.
//! 3. `sums` drops the copies and adds up the rest, a batch of sessions at a time.
//! 4. `tables` runs the queries, both on each batch and on what the batches add up to.

pub mod archive;
pub mod cache;
pub mod load;
pub mod pricing;
pub mod rows;
pub mod sums;
pub mod tables;
pub mod window;
