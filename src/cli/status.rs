//! `coalmine statusline` and `coalmine notice`: the last check, from saved state alone.
//! They run inside someone's session, so they read no log and never fail.

use std::path::PathBuf;

use anyhow::{Context, Result};
use chrono::{Local, Utc};
use serde_json::json;

use super::output::{self, Outcome};
use super::places;
use crate::alerts::state::{Known, State};
use crate::render::{alerts, escape};

/// Longer than a weekend.
const STALE_DAYS: i64 = 3;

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
    let text = match args.folder().and_then(|folder| State::read(&folder)) {
        Ok(state) => state
            .main_key()
            .map_or("coalmine: not checked yet".into(), |key| {
                let watch = &state.watches[&key];
                let standing = watch.known.iter().filter(|known| known.is_standing());
                let age = Some((Utc::now() - watch.checked_at).num_days())
                    .filter(|&days| days >= STALE_DAYS);
                alerts::status(
                    &Vec::from_iter(standing.map(|known| &known.alert)),
                    watch.days_needed,
                    age,
                    Local::now().date_naive(),
                )
            }),
        Err(_) => "coalmine: run `coalmine check`".into(),
    };
    output::print(text + "\n").map(|()| Outcome::Clear)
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
    let seen = State::read(&folder)?;
    let Some(key) = seen
        .main_key()
        .filter(|key| seen.watches[key].known.iter().any(is_due))
    else {
        return Ok(Vec::new());
    };
    State::update(&folder, |state| {
        let all = state
            .watches
            .get_mut(&key)
            .into_iter()
            .flat_map(|watch| &mut watch.known);
        let show = |known: &mut Known| {
            known.is_shown = true;
            alerts::sentence(&known.alert, Local::now().date_naive())
        };
        all.filter(|known| is_due(known)).map(show).collect()
    })
}
