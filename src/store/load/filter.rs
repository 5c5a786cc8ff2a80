//! `--project` and `--model`.

use std::collections::BTreeSet;

use anyhow::{Result, bail};
use chrono::NaiveDate;
use polars::df;
use polars::prelude::DataFrame;

use crate::base::columns::values;
use crate::base::escape;
use crate::base::keys::KeyMap;
use crate::logs::agents::{self, model_key};
use crate::logs::records::names::project_name;
use crate::logs::records::paths::on_a_drive;
use crate::store::tables::engine::Engine;
use crate::store::window::Window;

const NAMES_SUGGESTED: usize = 12;

/// Whether a name in the logs is exactly what the user typed.
type NameTest = fn(&str, &str) -> bool;

#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub project: Option<String>,
    pub model: Option<String>,
    /// Its errors suggest no names.
    pub is_anonymous: bool,
}

impl Filter {
    pub fn is_set(&self) -> bool {
        self.project.is_some() || self.model.is_some()
    }

    pub fn applied(&self, engine: &Engine, window: &Window) -> Result<Engine> {
        let contexts = engine.table("unique_contexts")?;
        let keys = values::<i64>(&contexts, "context_key")?;
        let kept: KeyMap<bool> = keys.into_iter().zip(self.keeps(&contexts)?).collect();
        let left_out = Vec::from_iter(kept.keys().copied().filter(|key| !kept[key]));
        let engine = engine.with([("left_out", df!("left_out_key" => left_out)?)]);
        if !self.is_set() {
            return Ok(engine);
        }
        let activity = engine.table("activity")?;
        let owners = values::<i64>(&activity, "context_key")?.into_iter();
        let rows = owners.zip(values::<NaiveDate>(&activity, "day")?);
        let matching = rows.filter(|(context, _)| kept.get(context) == Some(&true));
        let days = BTreeSet::from_iter(matching.map(|(_, day)| day));
        if days.is_empty() {
            bail!("nothing matches the --project and --model given. Try one of them alone");
        }
        window.require_any(&days, "logs that match --project and --model")?;
        Ok(engine)
    }

    /// For each row of a frame with `project` and `model` columns, whether it is wanted.
    pub fn keeps(&self, frame: &DataFrame) -> Result<Vec<bool>> {
        let mut keep = vec![true; frame.height()];
        let tests: [(_, _, NameTest); 2] = [
            ("project", &self.project, is_project),
            ("model", &self.model, |name, wanted| {
                model_key(name) == model_key(wanted)
            }),
        ];
        for (column, wanted, is_exactly) in tests {
            let Some(wanted) = wanted else { continue };
            let names: Vec<String> = values(frame, column)?;
            let chosen = choose(wanted, &names, is_exactly);
            if chosen.is_empty() && self.is_anonymous {
                bail!("--{column} matches nothing. To see what it could be, leave out --anonymous");
            } else if chosen.is_empty() {
                let some = BTreeSet::from_iter(names.iter().map(String::as_str)).into_iter();
                bail!(
                    "--{column} {wanted} matches nothing. Give all or part of one of: {}",
                    escape::terminal(&Vec::from_iter(some.take(NAMES_SUGGESTED)).join(", "))
                );
            }
            keep.iter_mut()
                .zip(&names)
                .for_each(|(keep, name)| *keep &= chosen.contains(name.as_str()));
        }
        Ok(keep)
    }
}

/// By its path, or by the end of it.
fn is_project(name: &str, wanted: &str) -> bool {
    let inner_worktrees = agents::ALL.map(|agent| agent.conventions().inner_worktrees);
    let path = project_name(
        wanted,
        &Vec::from_iter(inner_worktrees.into_iter().flatten()),
    )
    .to_string();
    name == path
        || on_a_drive(name).is_some_and(|place| Some(place) == on_a_drive(&path))
        || name.ends_with(&format!("/{}", wanted.trim_matches('/')))
}

/// The names that are exactly `wanted`, or failing that, those that contain it.
fn choose<'a>(wanted: &str, names: &'a [String], is_exactly: NameTest) -> BTreeSet<&'a str> {
    let known: BTreeSet<_> = names.iter().map(String::as_str).collect();
    let matching = |test: &dyn Fn(&str) -> bool| -> BTreeSet<_> {
        known.iter().copied().filter(|name| test(name)).collect()
    };
    let mut chosen = matching(&|name| is_exactly(name, wanted));
    if chosen.is_empty() {
        chosen = matching(&|name| name.to_lowercase().contains(&wanted.to_lowercase()));
    }
    chosen
}
