//! Judgements with their evidence, as plain data. This is the JSON output, and what pages are made of.

pub(crate) mod advice;
pub(crate) mod appendices;
pub(crate) mod coverage;
pub(crate) mod drift;
pub(crate) mod history;
pub(crate) mod hits;
mod naming;
pub(crate) mod usage;
pub(crate) mod weekly;

pub(crate) const SCHEMA_VERSION: u32 = 1;
