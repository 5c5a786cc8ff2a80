//! `coalmine check`: is it worse right now?

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chrono::{NaiveDate, Utc};
use serde::Serialize;
use serde_json::json;

use super::flags::{self, LogArgs, Span};
use super::output::{self, Outcome};
use super::progress::Progress;
use super::status;
use crate::alerts::exec::{self, Event};
use crate::alerts::state::{OWN, State};
use crate::judge::watch::{self, Acceptance, Alert, Watched};
use crate::keys::key;
use crate::load::{self, Request};
use crate::render::{self, alerts};
use crate::report::SCHEMA_VERSION;
use crate::signals;
use crate::tables::inputs;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  coalmine check                              Exits 1 while an alert stands
  coalmine check --exec 'jq -r .text | mail -s coalmine me'
  coalmine check --accept start_context       Take the new level as the usual")]
pub(super) struct Args {
    /// Print one JSON document
    #[arg(long)]
    json: bool,
    /// Print nothing but warnings and errors
    #[arg(long, conflicts_with = "json")]
    quiet: bool,
    /// Run this in a shell for each new alert and each recovery, with its JSON on stdin
    #[arg(long, value_name = "COMMAND", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    exec: Option<String>,
    /// End this signal's alert, or `all`, and take its level as the usual
    #[arg(long, value_name = "SIGNAL")]
    accept: Vec<String>,
    #[command(flatten)]
    state: status::Args,
    #[command(flatten)]
    logs: LogArgs,
}

#[derive(Serialize)]
struct Told<'a> {
    #[serde(flatten)]
    alert: &'a Alert,
    text: String,
    advice: String,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let (request, folder) = (args.logs.resolve(Span::ALL)?, args.state.folder()?);
    let (key, today) = (
        watch_key(&args.logs, &request),
        flags::today(request.window.zone),
    );
    let dataset = load::load(&request, &Progress::default())?;
    let (tables, wording) = (
        inputs::deduplicated(dataset.engine)?,
        dataset.agent.wording(),
    );

    let saved = State::read(&folder)?.watches.remove(&key);
    let mut accepted = saved.map_or(Vec::new(), |watch| watch.accepted);
    let mut watched = watch::replay(&tables, today, &accepted)?;
    let newly = acceptances(&args.accept, &watched)?;
    if !newly.is_empty() {
        accepted.extend(newly.iter().cloned());
        accepted.sort_by_key(|of| of.on);
        watched = watch::replay(&tables, today, &accepted)?;
    }
    State::update(&folder, |state| {
        let watch = state.watches.entry(key.clone()).or_default();
        watch.accepted.extend(newly);
        watch.accepted.sort_by_key(|of| of.on);
        watch.record(&watched, Utc::now());
    })?;

    let tell = |alert: &Alert| {
        let advice = signals::find(&alert.signal).map_or("", |signal| signal.advice);
        json!(Told {
            alert,
            text: alerts::sentence(alert, today),
            advice: wording.fill(advice)
        })
    };
    let (standing, ended): (Vec<_>, Vec<_>) = watched
        .alerts
        .iter()
        .partition(|alert| alert.cleared_on.is_none());
    let mut result = json!({
        "schema_version": SCHEMA_VERSION,
        "active_days": watched.days.len(),
        "last_day": watched.days.last(),
        "days_needed": watched.days_needed,
        "alerts": Vec::from_iter(watched.alerts.iter().map(tell)),
    });
    if args.json {
        output::print_json(&result)?;
    } else if !args.quiet {
        result["standing"] = standing.iter().copied().map(tell).collect();
        result["ended"] = ended.into_iter().map(tell).collect();
        output::print(render::template(
            "check.txt",
            include_str!("../../templates/check.txt"),
            &result,
        )?)?;
    }
    let delivered = args
        .exec
        .map_or(Ok(()), |command| deliver(&folder, &key, &command, tell));
    if standing.is_empty() {
        return delivered.map(|()| Outcome::Clear);
    }
    delivered.unwrap_or_else(|failure| output::warn(format_args!("{failure:#}")));
    Ok(Outcome::Finding)
}

fn deliver(
    folder: &Path,
    key: &str,
    command: &str,
    tell: impl Fn(&Alert) -> serde_json::Value,
) -> Result<()> {
    let payload = |event, alert: &Alert| {
        let mut told = tell(alert);
        if event == Event::Recovery {
            told["text"] =
                format!("Recovered: {}", told["text"].as_str().unwrap_or_default()).into();
        }
        (told["schema_version"], told["event"]) = (json!(SCHEMA_VERSION), json!(event));
        Ok(told.to_string())
    };
    exec::deliver(folder, key, command, payload)
        .context("--exec failed, and the next run will try again")
}

/// The same for the same logs and filters, whatever the dates.
fn watch_key(logs: &LogArgs, request: &Request) -> String {
    let is_own = logs.origin.paths.is_empty() && request.origin.other_archives.is_empty();
    if is_own && request.filter.project.is_none() && request.filter.model.is_none() {
        return OWN.into();
    }
    let paths = logs
        .origin
        .paths
        .iter()
        .chain(&request.origin.other_archives);
    let paths: Vec<PathBuf> = paths
        .map(|path| path.canonicalize().unwrap_or(path.clone()))
        .collect();
    format!(
        "{:016x}",
        key(&json!([
            paths
                .iter()
                .map(|path| path.to_string_lossy())
                .collect::<Vec<_>>(),
            request.filter.project,
            request.filter.model
        ])
        .to_string())
    )
}

fn acceptances(wanted: &[String], watched: &Watched) -> Result<Vec<Acceptance>> {
    let standing = watched
        .alerts
        .iter()
        .filter(|alert| alert.cleared_on.is_none());
    let standing = Vec::from_iter(standing.map(|alert| &*alert.signal));
    for signal in wanted.iter().filter(|signal| *signal != "all") {
        let others = if standing.is_empty() {
            "none stands".into()
        } else {
            format!("give one of {}, or all", standing.join(", "))
        };
        ensure!(
            standing.contains(&&**signal),
            "--accept {signal} names no standing alert: {others}"
        );
    }
    let on: Option<NaiveDate> = watched.days.last().copied();
    let chosen = standing.into_iter().filter(|signal| {
        wanted
            .iter()
            .any(|wanted| wanted == "all" || wanted == signal)
    });
    Ok(chosen
        .filter_map(|signal| {
            Some(Acceptance {
                signal: signal.into(),
                on: on?,
            })
        })
        .collect())
}
