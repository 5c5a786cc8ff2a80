//! `coalmine report`: the drift report.

use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::NaiveDate;

use super::delivery::DeliveryArgs;
use super::flags::{self, LogArgs, Span};
use super::output::Outcome;
use super::progress::Progress;
use super::usage;
use crate::load::{self, aggregates};
use crate::render::pages;
use crate::report::drift;
use crate::window;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine report                          The last 60 days, as Markdown for a bug report
  coalmine report --window all --html      Everything, as a dashboard
  coalmine report --split 2026-03-08       Did it change on the day you suspect?
  coalmine report --anonymous              With no excerpts or project names
  coalmine report --json --fail-on suspected")]
pub(super) struct Args {
    /// Test this date, and do not search for one
    #[arg(long, value_name = "DATE", value_parser = window::parse_date)]
    split: Option<NaiveDate>,
    /// Leave out excerpts, paths, ids, project names and the time zone
    #[arg(long)]
    anonymous: bool,
    /// Add <!-- C: name --> slots for an agent to explain the verdict in
    #[arg(long)]
    narrative_slots: bool,
    /// Start from a table of sums that another engine built, and read no logs
    #[arg(long, value_name = "DIR", conflicts_with_all = ["paths", "archive", "min_user_words", "include_automated"])]
    aggregates: Option<PathBuf>,
    #[command(flatten)]
    logs: LogArgs,
    #[command(flatten)]
    delivery: DeliveryArgs,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let request = args.logs.resolve(Span::REPORT)?;
    let dataset = match &args.aggregates {
        Some(path) => aggregates::load(path, &request)?,
        None => load::load(&request, &Progress::default())?,
    };
    let changelogs = dataset.agent.changelogs(&request.origin.roots);
    let report = drift::analyse(
        dataset,
        drift::Options {
            split: args.split,
            is_anonymous: args.anonymous,
            changelogs,
        },
    )?;
    if let Some(logs) = &report.coverage.logs {
        usage::warn_of_unpriced(&logs.unpriced_models);
    }
    let stem = format!("cc-canary-{}", flags::today(request.window.zone));
    args.delivery.deliver(&report, Path::new(&stem), |format| {
        pages::report(&report, format, args.narrative_slots)
    })?;
    Ok(args.delivery.outcome(
        report.standing_verdict().into_iter(),
        report.has_standing_change(),
    ))
}
