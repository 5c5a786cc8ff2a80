//! From paths and options to an engine that is ready for queries.

pub mod aggregates;
mod cycle_record;
pub mod cycles;
mod damage;
mod filter;
mod gather;
mod intake;
mod own_archive;
mod request;
pub mod scan;
mod selection;
mod team;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::base::columns::{Name, keep_rows, values};
use crate::base::keys::KeySet;
use crate::logs::agents::{self, Agent};
use crate::logs::records::rules::Rules;
use crate::signals::counts::Counting;
use crate::store::archive::bridges;
use crate::store::pricing::Prices;
use crate::store::rows::part;
use crate::store::sums::batches::Summing;
use crate::store::sums::inputs::RowSettings;
use crate::store::sums::projects;
use crate::store::tables::engine::{Engine, Input};
use crate::store::tables::queries::{ROW_ID, with_row_ids};
use crate::store::tables::settings;

pub use crate::store::sums::batches::Detail;
pub use filter::Filter;
pub use gather::{Gathered, gather};
pub use intake::Intake;
pub use request::{Dataset, Logs, Observer, Origin, Request};
pub use selection::Selection;

/// The chosen agents' rows together, for what adds up.
pub fn load(request: &Request, observer: &dyn Observer) -> Result<Dataset> {
    Summed::of(read(request, observer)?, request)?.together(request)
}

pub fn load_each(request: &Request, observer: &dyn Observer) -> Result<Vec<Dataset>> {
    Summed::of(read(request, observer)?, request)?.each(request)
}

/// As `load_each`, and then the same for every agent that has rows, whether or not it was chosen.
pub fn load_beside_others(request: &Request, observer: &dyn Observer) -> Result<[Vec<Dataset>; 2]> {
    let summed = Summed::of(read(request, observer)?, request)?;
    let chosen = summed.each(request)?;
    let mut others = agents::ALL.to_vec();
    let ids = BTreeSet::from_iter(values::<Name>(&summed.tables[0].1, "agent")?);
    others.retain(|agent| {
        ids.contains(agent.id()) && summed.agents.iter().all(|own| own.id() != agent.id())
    });
    // One with nothing in the window, or for the filters, has nothing to say.
    let others = others
        .chunks(1)
        .flat_map(|agent| summed.dataset(agent, &Intake::default(), request));
    let all = chosen.iter().cloned().chain(others).collect();
    Ok([chosen, all])
}

/// Parses what is new, and decodes nothing that an archive has.
pub fn read(request: &Request, observer: &dyn Observer) -> Result<Gathered> {
    let rules = Rules {
        is_for_totals: request.detail == Detail::Totals && request.origin.archive.is_none(),
        ..Rules::load(&request.rules)?
    };
    let gathered = gather(&request.origin, rules, observer)?;
    if let Some(failure) = &gathered.failure {
        observer.warn(&format!("{failure:#}"));
    }
    Ok(gathered)
}

pub fn require_path(path: &Path) -> Result<()> {
    let advice = "Give a .jsonl file, or a folder above some";
    let found = path.metadata().map(drop);
    found.with_context(|| format!("cannot read {}. {advice}", path.display()))
}

/// The tables of every agent's rows, of which the first is the contexts.
pub struct Summed {
    tables: Vec<Input>,
    countings: Vec<Counting>,
    agents: Vec<&'static dyn Agent>,
    intakes: Vec<Intake>,
    logs: Logs,
}

impl Summed {
    pub fn of(gathered: Gathered, request: &Request) -> Result<Self> {
        let (prices, origin) = (Prices::load(request.prices.as_deref())?, &request.origin);
        let is_writable = gathered.failure.is_none();
        let own = origin.archive.as_deref().map(|at| (at, is_writable));
        let summing = Summing {
            histories: &gathered.histories,
            reading: RowSettings {
                prices: &prices,
                zone: request.window.zone,
                include_automated: request.scope.include_automated,
            },
            detail: request.detail,
            has_limit_readings: gathered.intake.has_limit_readings,
            times: origin.times.as_ref(),
            archive: own.or(origin.other_archives.first().map(|at| (&**at, false))),
        };
        let mut tables = summing.tables()?;
        tables.push(("count_bridges", bridges::table(&gathered.histories)?));
        Ok(Self {
            tables,
            countings: part::countings(gathered.histories.iter().flat_map(|own| &own.parts)),
            agents: gathered.agents,
            intakes: gathered.intakes,
            logs: Logs {
                intake: gathered.intake,
                files: gathered.files.into(),
                rules: Arc::new(gathered.rules),
                prices,
            },
        })
    }

    pub fn together(&self, request: &Request) -> Result<Dataset> {
        self.dataset(&self.agents, &self.logs.intake, request)
    }

    /// One for each chosen agent, for what is never pooled. An agent with nothing in the window is left out.
    pub fn each(&self, request: &Request) -> Result<Vec<Dataset>> {
        let each = self.agents.chunks(1).zip(&self.intakes);
        let (loaded, failed): (Vec<_>, Vec<_>) = each
            .map(|(agent, intake)| self.dataset(agent, intake, request))
            .partition(Result::is_ok);
        if loaded.is_empty() { failed } else { loaded }
            .into_iter()
            .collect()
    }

    fn dataset(
        &self,
        agents: &[&'static dyn Agent],
        intake: &Intake,
        request: &Request,
    ) -> Result<Dataset> {
        let contexts = &self.tables[0].1;
        let keys = values::<i64>(contexts, "context_key")?.into_iter();
        let owners = keys.zip(values::<Name>(contexts, "agent")?);
        let others = owners.filter(|(_, id)| agents.iter().all(|agent| *agent.id() != **id));
        let others = KeySet::from_iter(others.map(|(key, _)| key));
        let mut tables = self.tables.clone();
        for (_, frame) in &mut tables {
            if !others.is_empty() && frame.schema().contains("context_key") {
                let keys = values::<i64>(frame, "context_key")?;
                *frame = keep_rows(frame, keys.iter().map(|key| !others.contains(key)))?;
            }
            if frame.schema().contains(ROW_ID) {
                *frame = with_row_ids(frame.clone())?;
            }
        }
        projects::fold(&mut tables[0].1)?;
        let engine = Engine::new(tables);
        let days = BTreeSet::from_iter(values(&engine.table("activity")?, "day")?);
        request.window.require_any(&days, "logs")?;
        let asked = settings::for_sessions(&request.window, request.scope, &days, &self.countings)?;
        let engine = engine.with(asked);
        let engine = request.filter.applied(&engine, &request.window)?;
        let logs = Logs {
            intake: intake.clone(),
            ..self.logs.clone()
        };
        Ok(Dataset::new(engine, agents[0], request, Some(logs)))
    }
}
