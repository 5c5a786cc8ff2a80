//! The GitHub Actions workflow that runs an arm's probes.

use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde_json::json;

use super::config::Config;
use super::schedule::Schedule;
use crate::monitors::install::Source;
use crate::render;

pub(super) const PATH: &str = ".github/workflows/arm-synthetics.yml";

static CRON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^[ \t]*-[ \t]*cron:[ \t]*['"]?([^'"\#\r\n]*[^'"\#\s])"#).unwrap()
});

pub(super) fn render(
    schedule: &Schedule,
    source: &Source,
    variables: &BTreeSet<String>,
) -> Result<String> {
    let mut context = source.context();
    context["cron"] = json!(schedule.text);
    context["secrets"] = json!(Vec::from_iter(secret_names(variables)));
    render::template(
        "workflow.yml",
        include_str!("../../../templates/synthetics.yml.workflow-template"),
        &context,
    )
}

/// Actions sets the `GITHUB_` variables itself, and allows no secret such a name.
pub(super) fn secret_names(variables: &BTreeSet<String>) -> impl Iterator<Item = &String> {
    variables
        .iter()
        .filter(|name| !name.to_ascii_uppercase().starts_with("GITHUB_"))
}

pub(super) fn runs_on(workflow: &str, schedule: &Schedule) -> bool {
    CRON.captures_iter(workflow)
        .any(|found| found[1].split_whitespace().eq(schedule.text.split(' ')))
}

/// `workflow` with its cron changed and nothing else, unless it has none or several.
pub(super) fn with_schedule(workflow: &str, schedule: &Schedule) -> Option<String> {
    let crons: Vec<_> = CRON
        .captures_iter(workflow)
        .filter_map(|found| found.get(1))
        .collect();
    let [cron] = crons[..] else {
        return None;
    };
    let (before, after) = (&workflow[..cron.start()], &workflow[cron.end()..]);
    // Unquoted, a leading * would be a YAML alias.
    let quote = if before.ends_with(['\'', '"']) {
        ""
    } else {
        "\""
    };
    Some(format!("{before}{quote}{}{quote}{after}", schedule.text))
}

/// A warning, if the workflow beside `config` runs at other times than its `schedule`.
pub fn schedule_mismatch(config: &Config) -> Option<String> {
    let workflow = fs::read_to_string(config.folder.join(PATH)).ok()?;
    let is_its_config = config.path.ends_with(super::config::CONFIG);
    (is_its_config && !runs_on(&workflow, &config.schedule)).then(|| {
        format!(
            "{PATH} does not run on the schedule {:?}; `coalmine synthetics init` updates its cron",
            config.schedule.text
        )
    })
}
