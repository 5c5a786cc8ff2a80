//! `coalmine check`: is it worse right now?

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chrono::{NaiveDate, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use super::flags::{self, LogArgs, Span};
use super::output::{self, Outcome};
use super::progress::Progress;
use super::status;
use crate::agents::{self, Agent};
use crate::alerts::exec::{self, Event};
use crate::alerts::state::{OWN, State};
use crate::judge::watch::{self, Acceptance, Alert, Watched};
use crate::keys::key;
use crate::load::{self, Request, Selection};
use crate::render::{self, alerts};
use crate::report::SCHEMA_VERSION;
use crate::signals;
use crate::tables::engine::Engine;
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
    agent: &'a str,
    text: String,
    advice: String,
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let (request, folder) = (args.logs.resolve(Span::ALL)?, args.state.folder()?);
    let today = flags::today(request.window.zone);
    let mut checks = Vec::new();
    for dataset in load::load_each(&request, &Progress::default())? {
        let (agent, tables) = (dataset.agent, inputs::deduplicated(dataset.engine)?);
        let key = watch_key(&args.logs, &request, agent);
        let accepted = State::read(&folder)?
            .watches
            .remove(&key)
            .map_or(Vec::new(), |watch| watch.accepted);
        checks.push(Check {
            watched: watch::replay(&tables, today, &accepted)?,
            agent,
            tables,
            key,
            accepted,
            today,
        });
    }
    require_standing(&args.accept, &checks)?;
    checks
        .iter_mut()
        .try_for_each(|check| check.save(&folder, &args.accept))?;

    let results = Vec::from_iter(checks.iter().map(Check::result));
    if args.json && request.origin.agents == Selection::All {
        let alerts = results
            .iter()
            .filter_map(|result| result["alerts"].as_array())
            .flatten();
        output::print_json(
            &json!({"schema_version": SCHEMA_VERSION, "alerts": Vec::from_iter(alerts), "agents": results}),
        )?;
    } else if args.json {
        output::print_json(&results[0])?;
    } else if !args.quiet {
        for (check, result) in checks.iter().zip(&results) {
            let name = if checks.len() > 1 {
                format!("{}: ", check.agent.wording().name)
            } else {
                String::new()
            };
            output::print(
                name + &render::template(
                    "check.txt",
                    include_str!("../../templates/check.txt"),
                    result,
                )?,
            )?;
        }
    }
    let delivered = args.exec.map_or(Ok(()), |command| {
        checks
            .iter()
            .try_for_each(|check| check.deliver(&folder, &command))
    });
    if checks.iter().all(|check| check.standing().next().is_none()) {
        return delivered.map(|()| Outcome::Clear);
    }
    delivered.unwrap_or_else(|failure| output::warn(format_args!("{failure:#}")));
    Ok(Outcome::Finding)
}

/// One agent's days, replayed.
struct Check {
    agent: &'static dyn Agent,
    tables: Engine,
    key: String,
    accepted: Vec<Acceptance>,
    today: NaiveDate,
    watched: Watched,
}

impl Check {
    fn standing(&self) -> impl Iterator<Item = &Alert> {
        self.watched
            .alerts
            .iter()
            .filter(|alert| alert.cleared_on.is_none())
    }

    fn save(&mut self, folder: &Path, accept: &[String]) -> Result<()> {
        let is_named = |alert: &&Alert| {
            accept
                .iter()
                .any(|wanted| wanted == "all" || *wanted == alert.signal)
        };
        let accept = |alert: &Alert| {
            Some(Acceptance {
                signal: alert.signal.clone(),
                on: *self.watched.days.last()?,
            })
        };
        let newly = Vec::from_iter(self.standing().filter(is_named).filter_map(accept));
        if !newly.is_empty() {
            self.accepted.extend(newly.iter().cloned());
            self.watched = watch::replay(&self.tables, self.today, &self.accepted)?;
        }
        State::update(folder, |state| {
            let watch = state.watches.entry(self.key.clone()).or_default();
            watch.accepted.extend(newly);
            watch.record(&self.watched, Utc::now());
        })
    }

    fn tell(&self, alert: &Alert) -> Value {
        let advice = self
            .agent
            .wording()
            .fill(signals::find(&alert.signal).map_or("", |signal| signal.advice));
        json!(Told {
            alert,
            agent: self.agent.id(),
            text: alerts::sentence(alert, self.today),
            advice
        })
    }

    fn result(&self) -> Value {
        json!({
            "schema_version": SCHEMA_VERSION,
            "agent": self.agent.id(),
            "active_days": self.watched.days.len(),
            "last_day": self.watched.days.last(),
            "days_needed": self.watched.days_needed,
            "alerts": Vec::from_iter(self.watched.alerts.iter().map(|alert| self.tell(alert))),
        })
    }

    fn deliver(&self, folder: &Path, command: &str) -> Result<()> {
        let payload = |event, alert: &Alert| {
            let mut told = self.tell(alert);
            if event == Event::Recovery {
                told["text"] =
                    format!("Recovered: {}", told["text"].as_str().unwrap_or_default()).into();
            }
            (told["schema_version"], told["event"]) = (json!(SCHEMA_VERSION), json!(event));
            Ok(told.to_string())
        };
        exec::deliver(folder, &self.key, command, payload)
            .context("--exec failed, and the next run will try again")
    }
}

/// The same for the same logs and filters, whatever the dates.
fn watch_key(logs: &LogArgs, request: &Request, agent: &dyn Agent) -> String {
    let is_own = logs.origin.paths.is_empty() && request.origin.other_archives.is_empty();
    if is_own
        && request.filter.project.is_none()
        && request.filter.model.is_none()
        && agent.id() == agents::DEFAULT.id()
    {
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
            request.filter.model,
            agent.id()
        ])
        .to_string())
    )
}

fn require_standing(wanted: &[String], checks: &[Check]) -> Result<()> {
    let standing = Vec::from_iter(
        checks
            .iter()
            .flat_map(Check::standing)
            .map(|alert| &*alert.signal),
    );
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
    Ok(())
}
