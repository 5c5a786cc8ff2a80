//! `coalmine check`: is it worse right now?

use anyhow::{Context, Result, ensure};
use chrono::Utc;
use serde_json::{Value, json};

use super::flags::{self, LogArgs, Lookback};
use super::output::{self, Outcome};
use super::progress::Progress;
use super::status;
use crate::answers::SCHEMA_VERSION;
use crate::answers::check::Check;
use crate::answers::check::alert::Alert;
use crate::answers::check::exec::{self, Event};
use crate::answers::check::judged;
use crate::answers::check::state::WatchKey;
use crate::render::wording;
use crate::store::load::{Detail, Selection};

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

pub(super) fn run(args: Args) -> Result<Outcome> {
    let (mut request, folder) = (
        args.logs.resolve(Lookback::ALL, Detail::Counts)?,
        args.state.folder()?,
    );
    let is_all_asked = request.origin.agents == Selection::All;
    if request.origin.agents == Selection::Usual {
        request.origin.agents = Selection::All;
    }
    let paths = [&args.logs.origin.paths[..], &request.origin.other_archives].concat();
    let (flags, today) = (args.logs.unusual_flags(), flags::today(request.window.zone));
    let progress = Progress::recurring(&folder);
    let mut checks = Vec::new();
    for judged in judged::each_agent(&request, &progress, today, &folder, wording::explain)? {
        let key = WatchKey::new(&paths, &request.filter, &judged.agent, flags.as_deref());
        checks.push(Check::new(judged, key, today, &folder)?);
    }
    require_standing(&args.accept, &checks)?;
    let now = Utc::now();
    checks
        .iter_mut()
        .try_for_each(|check| check.save(&folder, &args.accept, now))?;

    let mut results = checks.iter().map(result).collect::<Result<Vec<_>>>()?;
    if args.json {
        let mut all = results[0].clone();
        let alerts = results
            .iter()
            .filter_map(|result| result["alerts"].as_array());
        all["alerts"] = alerts.flatten().cloned().collect();
        if is_all_asked || results.len() > 1 {
            all["agents"] = json!(results);
        }
        output::print_json(&all)?;
    }
    for result in results.iter_mut().filter(|_| !args.json && !args.quiet) {
        result["is_one_of_several"] = (checks.len() > 1).into();
        output::print_answer(result, false, "check.txt")?;
    }
    let deliver = |check: &Check, command: &str| {
        let payload = |event, alert: &Alert| {
            let mut told = json!(wording::alert(
                alert,
                &check.agent,
                today,
                event == Event::Recovery
            )?);
            (told["schema_version"], told["event"]) = (json!(SCHEMA_VERSION), json!(event));
            Ok(told.to_string())
        };
        let alerts = Vec::from_iter(check.ids.iter().copied().zip(&check.alerts));
        exec::deliver(&folder, &check.key.text, &alerts, command, payload)
            .context("--exec failed, and the next run will try again")
    };
    let delivered = args.exec.map_or(Ok(()), |command| {
        checks.iter().try_for_each(|check| deliver(check, &command))
    });
    if checks.iter().all(|check| check.standing().next().is_none()) {
        return delivered.map(|()| Outcome::Clear);
    }
    delivered.unwrap_or_else(|failure| output::warn(format_args!("{failure:#}")));
    Ok(Outcome::Finding)
}

fn result(check: &Check) -> Result<Value> {
    let alerts = check
        .alerts
        .iter()
        .map(|alert| wording::alert(alert, &check.agent, check.today, false));
    Ok(json!({
        "schema_version": SCHEMA_VERSION,
        "agent": check.agent,
        "active_days": check.days.len(),
        "last_day": check.days.last(),
        "days_needed": check.days_needed,
        "alerts": alerts.collect::<Result<Vec<_>>>()?,
    }))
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
