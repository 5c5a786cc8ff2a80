//! `coalmine statusline` and `coalmine notice`: the last check, from saved state alone.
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
use crate::answers::alerts::state::{CheckState, Known, STALE_DAYS, WatchState};
use crate::base::escape;
use crate::logs::agents::{self, Agent};
use crate::render::alerts;

const INPUT_WAIT: Duration = Duration::from_millis(250);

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
    let text = match args.folder().and_then(|folder| CheckState::read(&folder)) {
        Ok(state) => status(&state).unwrap_or("coalmine: not checked yet".into()),
        Err(_) => "coalmine: run `coalmine check`".into(),
    };
    output::print(text + "\n").map(|()| Outcome::Clear)
}

fn status(state: &CheckState) -> Option<String> {
    let watches = Vec::from_iter(state.main_keys().iter().map(|key| &state.watches[key]));
    let age = (Utc::now() - watches.iter().map(|watch| watch.checked_at).max()?).num_days();
    let standing = watches.iter().flat_map(|watch| {
        let own = watch.known.iter().filter(|known| known.is_standing());
        own.map(|known| (agent_name(watch), &known.alert))
    });
    Some(alerts::status(
        &Vec::from_iter(standing),
        watches.iter().map(|watch| watch.days_needed).min()?,
        (age >= STALE_DAYS).then_some(age),
        Local::now().date_naive(),
    ))
}

/// The default agent goes without saying.
fn agent_name(watch: &WatchState) -> String {
    let is_named = |agent: &&dyn Agent| {
        watch.agent.as_deref() == Some(agent.id()) && agent.id() != agents::DEFAULT.id()
    };
    agents::by_preference()
        .find(is_named)
        .map_or(String::new(), |agent| format!("{}: ", agent.wording().name))
}

/// Nobody reads a message in a scripted run or after a compaction, and a notice is shown only once.
fn is_unattended() -> bool {
    if agents::claude::is_run_by_program() {
        return true;
    }
    let (sender, hook_input) = mpsc::channel();
    if !io::stdin().is_terminal() {
        // A caller may leave its end of the pipe open, and write nothing.
        std::thread::spawn(move || {
            sender.send(
                Deserializer::from_reader(io::stdin())
                    .into_iter::<Value>()
                    .next(),
            )
        });
    }
    matches!(hook_input.recv_timeout(INPUT_WAIT), Ok(Some(Ok(input))) if input["source"] == "compact")
}

/// `systemMessage` goes to the person alone. Any other output would enter the model's context.
pub(super) fn notice(args: Args) -> Result<Outcome> {
    match take_unshown(&args) {
        Ok(sentences) if sentences.is_empty() => {}
        Ok(sentences) => {
            let message = format!(
                "coalmine: {}. `coalmine check` says what to try.",
                sentences.join(". ")
            );
            output::print(format!(
                "{}\n",
                json!({"systemMessage": escape::terminal(&message)})
            ))?;
        }
        Err(error) => output::warn(format_args!("{error:#}")),
    }
    Ok(Outcome::Clear)
}

fn take_unshown(args: &Args) -> Result<Vec<String>> {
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
        let mut sentences = Vec::new();
        for (_, watch) in state
            .watches
            .iter_mut()
            .filter(|(key, _)| keys.contains(key))
        {
            let agent = agent_name(watch);
            for known in watch.known.iter_mut().filter(|known| is_due(known)) {
                known.is_shown = true;
                sentences.push(
                    agent.clone() + &alerts::sentence(&known.alert, Local::now().date_naive()),
                );
            }
        }
        sentences
    })
}
