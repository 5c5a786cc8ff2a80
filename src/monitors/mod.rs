//! Probes of web services. They write cycle records, and use no table of the log pipeline.

pub mod canary;
pub mod install;
mod listing;
pub mod probe;
pub mod synthetics;
