//! The incidents that an agent's makers have confirmed. They are context, and no input of the judge.

use anyhow::Result;
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::logs::agents::Agent;

const CONFIRMED: &str = include_str!("../../data/incidents.csv");

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConfirmedIncident {
    pub agent: String,
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    /// With spaces between them. Empty where it is not limited to some.
    pub models: String,
    pub what: String,
    pub source: String,
}

/// Those that the `work` of `agent` ran into. It gives the day and the model of each piece.
pub fn met<'a>(
    agent: &dyn Agent,
    work: impl Iterator<Item = (NaiveDate, &'a str)> + Clone,
) -> Result<Vec<ConfirmedIncident>> {
    let all = csv::Reader::from_reader(CONFIRMED.as_bytes()).into_deserialize();
    let mut all: Vec<ConfirmedIncident> = all.collect::<Result<_, _>>()?;
    all.retain(|incident| {
        let is_its = |model: &str| {
            let mut named = incident.models.split(' ');
            let key = agent.model_key(&model.to_lowercase());
            key.is_some_and(|key| named.any(|own| own == key || own.is_empty()))
        };
        let mut during = work
            .clone()
            .filter(|(day, _)| (incident.first_day..=incident.last_day).contains(day));
        incident.agent == agent.id() && during.any(|(_, model)| is_its(model))
    });
    Ok(all)
}
