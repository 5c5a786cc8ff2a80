//! `coalmine report`: the drift report.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use chrono::NaiveDate;
use serde::Serialize;

use super::delivery::DeliveryArgs;
use super::flags::{self, LogArgs, Lookback};
use super::output::{self, Outcome};
use super::places;
use super::progress::Progress;
use super::usage;
use crate::answers::SCHEMA_VERSION;
use crate::answers::crowd::identity;
use crate::answers::crowd::keep_agent;
use crate::answers::disclosure::Disclosed;
use crate::answers::report::{self, DriftReport, Extras};
use crate::judge::crowd::contribution::Contribution;
use crate::render::pages::{self, PageFormat};
use crate::render::wording;
use crate::store::load::{self, Dataset, Detail, Selection, aggregates};
use crate::store::window::{self, Window};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine report                          The state now, and the last 60 days as Markdown
  coalmine report --window all --html      Everything, as a dashboard
  coalmine report --split 2026-03-08       Did it change on the day you suspect?
  coalmine report --anonymous              With no excerpts or project names
  coalmine report --brief                  About 30 lines for the vendor's tracker
  coalmine report --json --fail-on suspected")]
pub(super) struct Args {
    /// Test this date, and do not search for one
    #[arg(long, value_name = "DATE", value_parser = window::parse_date)]
    split: Option<NaiveDate>,
    /// Leave out excerpts, paths, ids, the time zone, and every name that is not known to be public
    #[arg(long)]
    anonymous: bool,
    /// Print a short page of Markdown for the vendor's tracker: anonymous, with no spending or advice
    #[arg(long, conflicts_with_all = ["json", "html", "render_md", "render_html", "narrative_slots"])]
    brief: bool,
    /// List the ids of a few requests before and after each change, which the vendor can look up
    #[arg(long, conflicts_with = "aggregates")]
    request_ids: bool,
    /// Add <!-- C: name --> slots for an agent to explain the verdict in
    #[arg(long)]
    narrative_slots: bool,
    /// Start from a table of sums that another engine built, and read no logs
    #[arg(long, value_name = "DIR", conflicts_with_all = ["paths", "archive", "min_user_words", "include_automated"])]
    aggregates: Option<PathBuf>,
    /// Say whether others saw each change, from a folder of files that `share` wrote
    #[arg(long, value_name = "DIR")]
    crowd: Option<PathBuf>,
    #[command(flatten)]
    logs: LogArgs,
    #[command(flatten)]
    delivery: DeliveryArgs,
}

pub(super) fn run(mut args: Args) -> Result<Outcome> {
    args.anonymous |= args.brief;
    let detail = match (args.request_ids, args.delivery.has_dashboard()) {
        (true, _) => Detail::Rows,
        (false, true) => Detail::Timeline,
        (false, false) => Detail::Report,
    };
    let mut request = args
        .logs
        .resolve_as(Lookback::REPORT, detail, args.anonymous)?;
    // The error of a filter names dates outside the window.
    if !request.filter.is_set() {
        request.origin.times = Window {
            first: None,
            ..request.window
        }
        .times();
    }
    let others = args.crowd.as_deref().map(others).transpose()?;
    let [datasets, every_agent] = match &args.aggregates {
        Some(path) => {
            let each = aggregates::load(path, &request, &Progress::default())?;
            [each.clone(), each]
        }
        None => load::load_beside_others(&request, &Progress::default())?,
    };
    let analyse = |dataset: Dataset| {
        let changelogs = dataset.agent.changelogs(&request.origin.roots);
        let mut crowd = others.clone();
        crowd
            .iter_mut()
            .for_each(|people| keep_agent(people, dataset.agent));
        let mut other_agents = every_agent.clone();
        other_agents.retain(|other| other.agent.id() != dataset.agent.id());
        let extras = Extras {
            split: args.split,
            changelogs,
            crowd,
            other_agents,
            has_request_ids: args.request_ids,
            is_for_dashboard: args.delivery.has_dashboard(),
        };
        wording::word(report::analyse(
            Disclosed::new(dataset, args.anonymous)?,
            &extras,
        )?)
    };
    let reports: Vec<_> = datasets.into_iter().map(analyse).collect::<Result<_>>()?;
    for logs in reports
        .iter()
        .filter_map(|report| report.coverage.logs.as_ref())
    {
        usage::warn_of_unpriced(&logs.unpriced_models);
    }
    let stem = PathBuf::from(format!("cc-canary-{}", flags::today(request.window.zone)));
    let render = |format| pages::reports(&reports, format, args.narrative_slots);
    if args.brief {
        output::print(render(PageFormat::Brief)?)?;
    } else if request.origin.agents == Selection::All {
        args.delivery.deliver(
            &EachAgent {
                schema_version: SCHEMA_VERSION,
                agents: &reports,
            },
            &stem,
            render,
        )?;
    } else {
        args.delivery.deliver(&reports[0], &stem, render)?;
    }
    let conclusions = reports.iter().map(|report| &report.review.conclusion);
    Ok(args.delivery.outcome(
        conclusions,
        reports.iter().any(DriftReport::has_standing_change),
    ))
}

/// This person's own file would only agree with them.
fn others(path: &Path) -> Result<Vec<Contribution>> {
    let mut people = super::crowd::read(path)?.people;
    ensure!(
        !people.is_empty(),
        "--crowd {} has no good .csv file from `coalmine share`",
        path.display()
    );
    let own = places::identity().map_or(Ok(None), |stored| identity::read(&stored))?;
    people.retain(|other| Some(&other.person) != own.as_ref());
    Ok(people)
}

#[derive(Serialize)]
struct EachAgent<'a> {
    schema_version: u32,
    agents: &'a [DriftReport],
}
