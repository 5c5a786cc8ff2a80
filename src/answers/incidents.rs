//! The incidents that an agent's makers have confirmed. They are context, and no input of the judge.

use anyhow::Result;
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::logs::agents::model_key;

const CONFIRMED: &str = include_str!("../../data/incidents.csv");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Incident {
    pub agent: String,
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    /// With spaces between them. Empty where it is not limited to some.
    pub models: String,
    pub what: String,
    pub source: String,
}

/// Those that the `work` of `agent` ran into. It gives the day and the model of each piece.
pub(super) fn met<'a>(
    agent: &str,
    work: impl Iterator<Item = (NaiveDate, &'a str)> + Clone,
) -> Result<Vec<Incident>> {
    let all = csv::Reader::from_reader(CONFIRMED.as_bytes()).into_deserialize();
    let mut all: Vec<Incident> = all.collect::<Result<_, _>>()?;
    all.retain(|incident| {
        let is_its = |model: &str| {
            let key = model_key(model);
            incident
                .models
                .split(' ')
                .any(|own| own == key || (own.is_empty() && key.starts_with(agent)))
        };
        let mut during = work
            .clone()
            .filter(|of| (incident.first_day..=incident.last_day).contains(&of.0));
        incident.agent == agent && during.any(|of| is_its(of.1))
    });
    Ok(all)
}
