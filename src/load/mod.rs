//! From paths and options to an engine that is ready for queries.

pub(crate) mod aggregates;
pub(crate) mod cycles;
mod filter;
mod gather;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::jsonl::discover::Found;
use crate::pricing::Prices;
use crate::tables::engine::Engine;
use crate::tables::inputs::{self, Scope};
use crate::text::phrases::Phrases;
use crate::window::Window;
pub(crate) use filter::Filter;
pub(crate) use gather::{Gathered, gather, skipped_warnings};

/// Where rows come from.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    /// Log files, and folders above them.
    pub roots: Vec<PathBuf>,
    /// The archive to bring up to date from `roots`, and to read.
    pub archive: Option<PathBuf>,
    /// Archives that are only read.
    pub other_archives: Vec<PathBuf>,
    /// A new name for whose logs these are.
    pub member: Option<String>,
    /// Tells this machine from a teammate's when no name was given.
    pub machine: String,
    /// Finding no session log is not an error, since there is something else to read.
    pub may_be_empty: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub origin: Origin,
    pub window: Window,
    pub filter: Filter,
    pub scope: Scope,
    pub prices: Option<PathBuf>,
    pub phrases: Option<PathBuf>,
}

impl Request {
    /// Everything under `roots`, with no archive.
    pub(crate) fn of_paths(roots: Vec<PathBuf>) -> Self {
        Self {
            origin: Origin {
                roots,
                ..Origin::default()
            },
            window: Window::all(chrono_tz::UTC),
            filter: Filter::default(),
            scope: Scope::default(),
            prices: None,
            phrases: None,
        }
    }
}

/// Hears what happens during a load.
pub(crate) trait Observer: Sync {
    fn scan_started(&self, _total_bytes: u64) {}
    fn scanned(&self, _bytes: u64) {}
    fn scan_ended(&self) {}
    fn note(&self, _message: &str) {}
    fn warn(&self, _message: &str) {}
}

/// Hears nothing.
impl Observer for () {}

/// What was read and what could not be.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Intake {
    pub files: usize,
    pub skipped_lines: u64,
    pub skipped_files: usize,
    /// Valid JSON Lines, but not session logs.
    pub ignored_files: usize,
    /// Whether an archive reported damage or could not be updated.
    pub archive_trouble: bool,
}

pub(crate) struct Dataset {
    pub engine: Engine,
    pub window: Window,
    pub filter: Filter,
    pub scope: Scope,
    /// `None` when only a table of sums was loaded.
    pub logs: Option<Logs>,
}

pub(crate) struct Logs {
    pub intake: Intake,
    /// The logs that are still on disk.
    pub files: Vec<Found>,
    pub phrases: Phrases,
}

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
    let mut engine = Engine::default();
    let days = inputs::set_logged(&mut engine, logged, &prices, request.window.zone)?;
    request.window.require_any(&days, "logs")?;
    inputs::set_settings(&mut engine, &request.window, request.scope)?;
    request.filter.apply_to_logs(&mut engine, &request.window)?;
    Ok(Dataset {
        engine,
        window: request.window,
        filter: request.filter.clone(),
        scope: request.scope,
        logs: Some(Logs {
            intake,
            files,
            phrases,
        }),
    })
}
