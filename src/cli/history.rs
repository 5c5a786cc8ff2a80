//! `coalmine history`: the drift report for probe records.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use chrono::NaiveDate;

use super::delivery::DeliveryArgs;
use super::flags::{self, Lookback, WindowArgs};
use super::output::Outcome;
use super::progress::Progress;
use crate::answers::history::{self, ProbeSummary};
use crate::render::pages;
use crate::store::load::{self, cycles};
use crate::store::tables::engine::Engine;
use crate::store::tables::settings::{self, Scope};
use crate::store::window;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine history                         This repository's canary and synthetics records
  coalmine history uptime.jsonl --window all --html")]
pub(super) struct Args {
    /// Files of cycle records, or folders above them [default: .dev]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Only this arm's records
    #[arg(long, value_name = "SLUG")]
    arm: Option<String>,
    /// Test this date, and do not search for one
    #[arg(long, value_name = "DATE", value_parser = window::parse_date)]
    split: Option<NaiveDate>,
    #[command(flatten)]
    window: WindowArgs,
    #[command(flatten)]
    delivery: DeliveryArgs,
}

pub(super) fn run(mut args: Args) -> Result<Outcome> {
    let window = args.window.resolve(Lookback::REPORT)?;
    args.paths
        .iter()
        .try_for_each(|path| load::require_path(path))?;
    if args.paths.is_empty() {
        args.paths.push(".dev".into());
    }
    let (records, intake, days) = cycles::load(
        &args.paths,
        &window,
        args.arm.as_deref(),
        &Progress::default(),
    )?;
    ensure!(
        !days.is_empty(),
        "no cycle records{} in {}. `coalmine canary` and `coalmine synthetics run` write them; \
         another tool's need timestamp, probe and ok on each line of a .jsonl file",
        args.arm
            .map_or(String::new(), |arm| format!(" of arm {arm}")),
        args.paths
            .iter()
            .map(|path| path.to_string_lossy())
            .collect::<Vec<_>>()
            .join(", ")
    );
    window.require_any(&days, "records")?;
    let engine = Engine::new(records).with([settings::settings(&window, Scope::default())?]);
    let history = history::analyse(&engine, &window, args.split, intake)?;
    let stem = format!("coalmine-history-{}", flags::today(window.zone));
    args.delivery
        .deliver(&history, Path::new(&stem), |format| {
            pages::of("history", &history, format)
        })?;
    let conclusions = history.probes.iter().map(|probe| &probe.judged.conclusion);
    Ok(args.delivery.outcome(
        conclusions,
        history.probes.iter().any(ProbeSummary::is_worse_now),
    ))
}
