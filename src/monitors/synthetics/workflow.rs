//! The GitHub Actions workflow that runs an arm's probes.

use std::collections::BTreeSet;
use std::fs;

use anyhow::Result;
use regex::{Match, regex};
use serde_json::json;

use super::config::Config;
use super::schedule::Schedule;
use crate::monitors::install::Source;
use crate::render;

pub const PATH: &str = ".github/workflows/arm-synthetics.yml";

pub fn render(schedule: &Schedule, source: &Source, secrets: &BTreeSet<String>) -> Result<String> {
    let mut context = source.context();
    (context["cron"], context["secrets"]) = (json!(schedule.text), json!(secrets));
    render::text("synthetics.yml.workflow-template", &context)
}

fn crons(workflow: &str) -> impl Iterator<Item = Match<'_>> {
    let cron = regex!(r#"(?m)^[ \t]*-[ \t]*cron:[ \t]*['"]?([^'"\#\r\n]*[^'"\#\s])"#);
    cron.captures_iter(workflow)
        .filter_map(|found| found.get(1))
}

pub fn runs_on(workflow: &str, schedule: &Schedule) -> bool {
    let fields = schedule.text.split(' ');
    crons(workflow).any(|cron| cron.as_str().split_whitespace().eq(fields.clone()))
}

/// `workflow` with its cron changed and nothing else, unless it has none or several.
pub fn with_schedule(workflow: &str, schedule: &Schedule) -> Option<String> {
    let [cron] = Vec::from_iter(crons(workflow)).try_into().ok()?;
    let (before, after) = (&workflow[..cron.start()], &workflow[cron.end()..]);
    // Unquoted, a leading * would be a YAML alias.
    let is_quoted = before.ends_with(['\'', '"']);
    let quote = if is_quoted { "" } else { "\"" };
    Some(format!("{before}{quote}{}{quote}{after}", schedule.text))
}

/// A warning, if the workflow beside `config` runs at other times than its `schedule`.
pub fn schedule_mismatch(config: &Config) -> Option<String> {
    let workflow = fs::read_to_string(config.folder.join(PATH)).ok()?;
    let is_its_config = config.path.ends_with(super::config::CONFIG);
    let cron = &config.schedule.text;
    (is_its_config && !runs_on(&workflow, &config.schedule)).then(|| format!(
        "{PATH} does not run on the schedule {cron:?}; `coalmine synthetics init` updates its cron"
    ))
}
