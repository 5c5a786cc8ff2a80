//! `coalmine check`: is it worse right now?

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, NaiveDate, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use super::flags::{self, LogArgs, Span};
use super::output::{self, Outcome};
use super::progress::Progress;
use super::status;
use crate::answers::alerts::alert::{Acceptance, Alert};
use crate::answers::alerts::exec::{self, Event};
use crate::answers::alerts::state::{CheckState, OWN, WITH_FLAGS};
use crate::answers::{SCHEMA_VERSION, advice, naming, reasons};
use crate::base::columns::values;
use crate::base::keys;
use crate::judge::assessment::Assessment;
use crate::judge::explain;
use crate::judge::explanation::Explanation;
use crate::judge::noise_table::BUILT_IN;
use crate::judge::samples::Observed;
use crate::logs::agents::{self, Agent};
use crate::render::{self, alerts};
use crate::store::load::{self, Dataset, Detail, Request, Selection};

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
    /// Run this in a shell for each new alert and for its end, with its JSON on stdin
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
    explanations: &'a [Explanation],
}

pub(super) fn run(args: Args) -> Result<Outcome> {
    let (mut request, folder) = (
        args.logs.resolve(Span::ALL, Detail::Counts)?,
        args.state.folder()?,
    );
    let is_all_asked = request.origin.agents == Selection::All;
    if request.origin.agents == Selection::Usual {
        request.origin.agents = Selection::All;
    }
    let datasets = load::load_each(&request, &Progress::recurring(&folder))?.into_iter();
    let mut checks = datasets
        .map(|dataset| Check::new(dataset, &args.logs, &request, &folder))
        .collect::<Result<Vec<_>>>()?;
    require_standing(&args.accept, &checks)?;
    let now = Utc::now();
    checks
        .iter_mut()
        .try_for_each(|check| check.save(&folder, &args.accept, now))?;

    let results = Vec::from_iter(checks.iter().map(Check::result));
    if args.json {
        // With one agent or several, the first one's keys stay at the top.
        let mut all = results[0].clone();
        all["alerts"] = results
            .iter()
            .filter_map(|result| result["alerts"].as_array())
            .flatten()
            .cloned()
            .collect();
        if is_all_asked || results.len() > 1 {
            all["agents"] = json!(results);
        }
        output::print_json(&all)?;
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

/// One agent's finished days, judged.
struct Check {
    agent: &'static dyn Agent,
    key: String,
    is_own: bool,
    /// The window leaves out finished days, so this is not the present status.
    is_look_back: bool,
    today: NaiveDate,
    days: Vec<NaiveDate>,
    days_needed: usize,
    alerts: Vec<Alert>,
    /// Of each alert, in the saved state.
    ids: Vec<usize>,
}

impl Check {
    fn new(dataset: Dataset, logs: &LogArgs, request: &Request, folder: &Path) -> Result<Self> {
        let dataset = naming::prepared(dataset, false)?;
        let (agent, tables) = (dataset.agent, &dataset.engine);
        let today = flags::today(request.window.zone);
        let mut observed = Observed::read(tables)?;
        observed.cells.retain(|cell| cell.day < today);
        let samples = observed.samples();
        let mut assessment = Assessment::new(&explain::sessions(), &samples, &BUILT_IN, None);
        reasons::word(&mut assessment.alerts, &dataset, &samples.cells, false)?;
        let mut alerts = Vec::from_iter(assessment.alerts.iter().filter_map(Alert::of));
        let is_own = logs.origin.paths.is_empty()
            && request.origin.other_archives.is_empty()
            && request.filter.project.is_none()
            && request.filter.model.is_none();
        let mut key = if is_own && agent.id() == agents::DEFAULT.id() {
            OWN.into()
        } else {
            watch_key(logs, request, agent)
        };
        for acceptance in CheckState::read(folder)?
            .watches
            .get(&key)
            .iter()
            .flat_map(|watch| &watch.accepted)
        {
            acceptance.apply(&mut alerts);
        }
        if let Some(flags) = logs.unusual_flags() {
            key = format!("{key}{WITH_FLAGS}{:016x}", keys::key(&flags));
        }
        let logged: Vec<NaiveDate> = values(&tables.table("calendar")?, "calendar_day")?;
        Ok(Self {
            agent,
            key,
            is_own,
            is_look_back: logged
                .iter()
                .any(|&day| day < today && !request.window.contains(day)),
            today,
            days: samples.days.clone(),
            days_needed: assessment.days_needed,
            alerts,
            ids: Vec::new(),
        })
    }

    fn standing(&self) -> impl Iterator<Item = &Alert> {
        self.alerts.iter().filter(|alert| alert.is_standing())
    }

    fn save(&mut self, folder: &Path, accept: &[String], now: DateTime<Utc>) -> Result<()> {
        let last_day = self.days.last().copied().unwrap_or(self.today);
        let is_named = |alert: &&Alert| {
            accept
                .iter()
                .any(|wanted| wanted == "all" || *wanted == alert.gist.signal)
        };
        let accept = |alert: &Alert| Acceptance {
            signal: alert.gist.signal.clone(),
            on: last_day,
        };
        let newly = Vec::from_iter(self.standing().filter(is_named).map(accept));
        newly
            .iter()
            .for_each(|acceptance| acceptance.apply(&mut self.alerts));
        self.ids = CheckState::update(folder, |state| {
            state.accept(&self.key, newly);
            let watch = state.watches.entry(self.key.clone()).or_default();
            let ids = watch.identify(&self.alerts, last_day);
            if !self.is_look_back {
                watch.set_current(&ids, &self.alerts);
                (watch.checked_at, watch.days_needed) = (now, self.days_needed);
                (watch.agent, watch.is_own) = (Some(self.agent.id().into()), self.is_own);
            }
            state.share_what_was_told(&self.key);
            ids
        })?;
        Ok(())
    }

    fn tell(&self, alert: &Alert) -> Value {
        let advice = advice::for_change(
            &alert.gist.signal,
            &alert.explanations,
            self.agent.wording(),
        );
        json!(Told {
            alert,
            agent: self.agent.id(),
            text: alerts::sentence(alert, self.today),
            advice,
            explanations: &alert.explanations,
        })
    }

    fn result(&self) -> Value {
        json!({
            "schema_version": SCHEMA_VERSION,
            "agent": self.agent.id(),
            "active_days": self.days.len(),
            "last_day": self.days.last(),
            "days_needed": self.days_needed,
            "alerts": Vec::from_iter(self.alerts.iter().map(|alert| self.tell(alert))),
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
        let alerts = Vec::from_iter(self.ids.iter().copied().zip(&self.alerts));
        exec::deliver(folder, &self.key, &alerts, command, payload)
            .context("--exec failed, and the next run will try again")
    }
}

/// The same for the same logs and filters, whatever the dates.
fn watch_key(logs: &LogArgs, request: &Request, agent: &dyn Agent) -> String {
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
        keys::key(
            &json!([
                paths
                    .iter()
                    .map(|path| path.to_string_lossy())
                    .collect::<Vec<_>>(),
                request.filter.project,
                request.filter.model,
                agent.id()
            ])
            .to_string()
        )
    )
}

fn require_standing(wanted: &[String], checks: &[Check]) -> Result<()> {
    let standing = Vec::from_iter(
        checks
            .iter()
            .flat_map(Check::standing)
            .map(|alert| &*alert.gist.signal),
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
