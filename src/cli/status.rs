//! `coalmine statusline` and `coalmine notice`: the last check, from saved state, and the pace of a limit.
//! They run inside someone's session, so they read no log and never fail.

use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::mpsc;
use std::time::Duration;

use anyhow::{Context, Result};
use chrono::{Local, Utc};
use serde_json::{Deserializer, Value, json};

use super::output::{self, Outcome};
use super::places;
use crate::answers::check::alert::Alert;
use crate::answers::check::state::{CheckState, Known, STALE_DAYS, WatchState};
use crate::answers::limits::pace::{self, Pace};
use crate::logs::agents::{self, claude::status_line};
use crate::render;

const HOOK_WAIT: Duration = Duration::from_millis(250);
/// Only a silent pipe takes this long. A reading that comes later is given again with the next.
const STATUS_WAIT: Duration = Duration::from_millis(50);

#[derive(clap::Args)]
#[group(id = "state_folder")]
pub(super) struct Args {
    /// Where the state of `check` is kept [default: beside the archive]
    #[arg(long, value_name = "DIR", env = "COALMINE_STATE")]
    state: Option<PathBuf>,
}

impl Args {
    pub(super) fn folder(&self) -> Result<PathBuf> {
        let default = || Some(places::default_archive()?.with_file_name("check"));
        self.state
            .clone()
            .or_else(default)
            .context("there is no home folder. Pass --state DIR")
    }
}

pub(super) fn line(args: Args) -> Result<Outcome> {
    let (input, now) = (input(STATUS_WAIT).unwrap_or_default(), Utc::now());
    let readings = status_line::readings(&input, now);
    if let Some(folder) = places::readings().filter(|_| !readings.is_empty())
        && let Err(error) = status_line::keep(&input, &readings, now, &folder)
    {
        output::warn(format_args!(
            "cannot keep readings in {}: {error}",
            folder.display()
        ));
    }
    let state = args.folder().and_then(|folder| CheckState::read(&folder));
    let text = state.and_then(|state| status(&state, pace::first_reached(&readings, now)));
    let text = text.unwrap_or_else(|_| "coalmine: run `coalmine check`\n".into());
    output::print(text).unwrap_or_else(|error| output::warn(format_args!("{error:#}")));
    Ok(Outcome::Clear)
}

fn status(state: &CheckState, pace: Option<Pace>) -> Result<String> {
    let watches = Vec::from_iter(state.main_keys().iter().map(|key| &state.watches[key]));
    let checked_at = watches.iter().map(|watch| watch.checked_at).max();
    let age = checked_at.map(|at| (Utc::now() - at).num_days());
    let standing = watches.iter().flat_map(|watch| {
        let own = watch.known.iter().filter(|known| known.is_standing());
        own.map(|known| (agent_name(watch), &known.alert))
    });
    let mut standing = Vec::from_iter(standing);
    standing.sort_by_key(|(_, alert)| alert.gravity());
    let context = json!({
        "alerts": standing,
        "pace": pace,
        "days_needed": watches.iter().map(|watch| watch.days_needed).min(),
        "stale_days": age.filter(|days| *days >= STALE_DAYS),
        "today": Local::now().date_naive(),
    });
    render::text("statusline.txt", &context)
}

/// The default agent goes without saying.
fn agent_name(watch: &WatchState) -> Option<&'static str> {
    let mut others = agents::by_preference().filter(|agent| agent.id() != agents::DEFAULT.id());
    Some(
        others
            .find(|agent| watch.agent.as_deref() == Some(agent.id()))?
            .wording()
            .name,
    )
}

/// The JSON on stdin. A caller may leave its end of the pipe open, and may write nothing.
fn input(wait: Duration) -> Option<Value> {
    (!io::stdin().is_terminal()).then_some(())?;
    let (sender, receiver) = mpsc::channel();
    let read = move || {
        let mut values = Deserializer::from_reader(io::stdin().lock()).into_iter::<Value>();
        sender.send(values.next())
    };
    std::thread::Builder::new().spawn(read).ok()?;
    receiver.recv_timeout(wait).ok()??.ok()
}

/// Nobody reads a message in a scripted run or after a compaction, and a notice is shown only once.
fn is_unattended() -> bool {
    let input = input(HOOK_WAIT);
    agents::ALL
        .iter()
        .any(|agent| agent.is_unattended(input.as_ref()))
}

/// `systemMessage` goes to the person alone. Any other output would enter the model's context.
pub(super) fn notice(args: Args) -> Result<Outcome> {
    match take_unshown(&args) {
        Ok(alerts) if alerts.is_empty() => {}
        Ok(alerts) => {
            let context = json!({"alerts": alerts, "today": Local::now().date_naive()});
            let message = render::text("notice.txt", &context)?;
            output::print(format!("{}\n", json!({"systemMessage": message.trim()})))?;
        }
        Err(error) => output::warn(format_args!("{error:#}")),
    }
    Ok(Outcome::Clear)
}

fn take_unshown(args: &Args) -> Result<Vec<(Option<&'static str>, Alert)>> {
    let (folder, is_due) = (args.folder()?, |known: &Known| {
        known.is_standing() && !known.is_shown
    });
    let seen = CheckState::read(&folder)?;
    let keys = seen.main_keys();
    if !keys
        .iter()
        .flat_map(|key| &seen.watches[key].known)
        .any(is_due)
        || is_unattended()
    {
        return Ok(Vec::new());
    }
    CheckState::update(&folder, |state| {
        let mut unshown = Vec::new();
        for (_, watch) in state
            .watches
            .iter_mut()
            .filter(|(key, _)| keys.contains(key))
        {
            let agent = agent_name(watch);
            for known in watch.known.iter_mut().filter(|known| is_due(known)) {
                known.is_shown = true;
                unshown.push((agent, known.alert.clone()));
            }
        }
        unshown
    })
}
