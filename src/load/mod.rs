//! From paths and options to an engine that is ready for queries.

pub(crate) mod aggregates;
pub(crate) mod cycles;
mod filter;
mod gather;
mod intake;
mod own_archive;
mod request;
pub(crate) mod scan;
mod team;

use std::path::Path;

use anyhow::{Context, Result};

use crate::pricing::Prices;
use crate::tables::engine::Engine;
use crate::tables::{inputs, settings};
use crate::text::phrases::Phrases;

pub(crate) use filter::Filter;
pub(crate) use gather::{Gathered, gather};
pub(crate) use intake::Intake;
pub(crate) use request::{Dataset, Logs, Observer, Origin, Request};

pub(crate) fn load(request: &Request, observer: &dyn Observer) -> Result<Dataset> {
    let phrases = Phrases::load(request.phrases.as_deref())?;
    let gathered = gather(&request.origin, &phrases, observer)?;
    if let Some(failure) = &gathered.failure {
        observer.warn(&format!("{failure:#}"));
    }
    prepare(gathered, phrases, request)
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

pub(crate) fn prepare(gathered: Gathered, phrases: Phrases, request: &Request) -> Result<Dataset> {
    let prices = Prices::load(request.prices.as_deref())?;
    let Gathered {
        logged,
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
        request,
        Some(Logs {
            intake,
            files,
            phrases,
            prices,
        }),
    ))
}
