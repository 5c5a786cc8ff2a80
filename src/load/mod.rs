//! From paths and options to an engine that is ready for queries.

pub(crate) mod aggregates;
pub(crate) mod cycles;
mod filter;
mod gather;
mod intake;
mod own_archive;
mod request;
pub(crate) mod scan;
mod selection;
mod team;

use std::path::Path;

use anyhow::{Context, Result};

use crate::agents::{self, Agent};
use crate::pricing::Prices;
use crate::records::rules::Rules;
use crate::tables::engine::Engine;
use crate::tables::{inputs, settings};

pub(crate) use filter::Filter;
pub(crate) use gather::{Gathered, gather};
pub(crate) use intake::Intake;
pub(crate) use request::{Dataset, Logs, Observer, Origin, Request};
pub(crate) use selection::Selection;

fn gather_with_warning(
    request: &Request,
    rules: &Rules,
    observer: &dyn Observer,
) -> Result<Gathered> {
    let gathered = gather(&request.origin, rules, observer)?;
    gathered
        .failure
        .iter()
        .for_each(|failure| observer.warn(&format!("{failure:#}")));
    Ok(gathered)
}

/// The chosen agents' rows together, for what adds up.
pub(crate) fn load(request: &Request, observer: &dyn Observer) -> Result<Dataset> {
    let rules = Rules::load(&request.rules)?;
    prepare(
        gather_with_warning(request, &rules, observer)?,
        rules,
        request,
    )
}

/// One for each chosen agent, for what is never pooled. An agent with nothing in the window is left out.
pub(crate) fn load_each(request: &Request, observer: &dyn Observer) -> Result<Vec<Dataset>> {
    let rules = || Rules::load(&request.rules);
    if request.origin.agents != Selection::All {
        return Ok(vec![load(request, observer)?]);
    }
    let all = gather_with_warning(request, &rules()?, observer)?;
    let of_one = |&agent: &&'static dyn Agent| {
        let mut logged = all.logged.clone();
        logged.keep_agent(agent.id(), agents::DEFAULT.id())?;
        let Intake {
            skipped_files,
            archive_trouble,
            ..
        } = all.intake;
        let intake = Intake {
            skipped_files,
            archive_trouble,
            ..intake::of_sources(&logged.sources, &[])
        };
        let own = Gathered {
            logged,
            agents: vec![agent],
            intake,
            files: all.files.clone(),
            parsed_files: 0,
            failure: None,
        };
        prepare(own, rules()?, request)
    };
    let (loaded, failed): (Vec<_>, Vec<_>) = all.agents.iter().map(of_one).partition(Result::is_ok);
    if loaded.is_empty() { failed } else { loaded }
        .into_iter()
        .collect()
}

pub(crate) fn require_path(path: &Path) -> Result<()> {
    let advice = || {
        format!(
            "cannot read {}. Give a .jsonl file, or a folder above some",
            path.display()
        )
    };
    path.metadata().map(drop).with_context(advice)
}

pub(crate) fn prepare(gathered: Gathered, rules: Rules, request: &Request) -> Result<Dataset> {
    let prices = Prices::load(request.prices.as_deref())?;
    let Gathered {
        logged,
        agents,
        intake,
        files,
        ..
    } = gathered;
    let countings = logged.countings.clone();
    let (mut tables, days) =
        inputs::of_logged(logged, &prices, request.window.zone, request.scope)?;
    request.window.require_any(&days, "logs")?;
    tables.extend(settings::for_sessions(
        &request.window,
        request.scope,
        &days,
        &countings,
    )?);
    let engine = request
        .filter
        .applied(&Engine::new(tables), &request.window)?;
    Ok(Dataset::new(
        engine,
        agents[0],
        request,
        Some(Logs {
            intake,
            files,
            rules,
            prices,
        }),
    ))
}
