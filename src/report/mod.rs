//! Judgements with their evidence, as plain data. This is the JSON output, and what pages are made of.

pub(crate) mod advice;
pub(crate) mod appendices;
mod basis;
pub(crate) mod by_session;
pub(crate) mod comparison;
pub(crate) mod cost;
pub(crate) mod course;
pub(crate) mod coverage;
pub(crate) mod crowd;
pub(crate) mod daily;
pub(crate) mod drift;
pub(crate) mod findings;
pub(crate) mod gist;
pub(crate) mod health;
pub(crate) mod history;
pub(crate) mod hits;
pub(crate) mod incidents;
pub(crate) mod leads;
pub(crate) mod limits;
mod metered;
pub(crate) mod naming;
mod own_side;
mod public;
pub(crate) mod ranking;
pub(crate) mod reasons;
pub(crate) mod recording;
mod request_ids;
pub(crate) mod setup;
mod split;
pub(crate) mod surroundings;
mod switch;
mod this_week;
pub(crate) mod usage;
pub(crate) mod versions;
pub(crate) mod weekly;

pub(crate) const SCHEMA_VERSION: u32 = 1;
