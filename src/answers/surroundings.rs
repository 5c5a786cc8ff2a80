//! What only the dashboard has room for: spending by day and model, the set-up, and usage limits.

use anyhow::Result;

use super::cost::{self, ModelDay};
use super::limits::{self, Limits};
use super::setup::{self, Setup};
use crate::store::load::Dataset;

#[derive(Debug)]
pub struct Surroundings {
    pub spending: Vec<ModelDay>,
    pub setup: Setup,
    pub limits: Limits,
}

pub(super) fn of(dataset: &Dataset, is_anonymous: bool) -> Result<Surroundings> {
    Ok(Surroundings {
        spending: cost::by_day_and_model(dataset)?,
        setup: setup::analyse(dataset, is_anonymous)?,
        limits: limits::analyse(dataset, is_anonymous)?,
    })
}
