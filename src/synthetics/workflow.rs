//! The GitHub Actions workflow that runs an arm's probes.

use std::collections::BTreeSet;
use std::fs;
use std::sync::LazyLock;

use anyhow::{Result, ensure};
use regex::Regex;
use serde_json::json;

use super::config::Config;
use super::schedule::Schedule;
use crate::probe::address;
use crate::render;

pub(super) const PATH: &str = ".github/workflows/arm-synthetics.yml";

static CRON: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^[ \t]*-[ \t]*cron:[ \t]*['"]?([^'"\#\r\n]*[^'"\#\s])"#).unwrap()
});

/// Where the workflow gets coalmine, and which one.
pub(crate) enum Source {
    Git {
        url: String,
        revision: String,
    },
    Binary {
        url: String,
        sha256: String,
    },
    /// A git repository and revision, left to two variables of the arm's repository.
    Variables,
}

impl Source {
    pub(crate) fn git(url: &str, revision: &str) -> Result<Self> {
        let is_plain = revision.starts_with(|c: char| c.is_ascii_alphanumeric())
            && revision
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "._-/+".contains(c));
        ensure!(
            is_plain && !["HEAD", "main", "master"].contains(&revision),
            "--rev must be a commit or a tag, so that the version stays fixed"
        );
        Ok(Self::Git {
            url: public_url(url)?,
            revision: revision.to_owned(),
        })
    }

    pub(crate) fn binary(url: &str, sha256: &str) -> Result<Self> {
        ensure!(
            sha256.len() == 64 && sha256.bytes().all(|byte| byte.is_ascii_hexdigit()),
            "--sha256 must be 64 hex digits, as sha256sum prints them"
        );
        Ok(Self::Binary {
            url: public_url(url)?,
            sha256: sha256.to_ascii_lowercase(),
        })
    }
}

/// It will be committed, and Actions would evaluate a `${{` in it.
fn public_url(text: &str) -> Result<String> {
    let url = address::parse(text)
        .map_err(|error| error.context("--source"))?
        .to_string();
    ensure!(
        address::without_credentials(&url) == url && !url.contains("${"),
        "--source goes into a committed file; give an address with no credentials or variables"
    );
    Ok(url)
}

pub(super) fn render(
    schedule: &Schedule,
    source: &Source,
    variables: &BTreeSet<String>,
) -> Result<String> {
    let (url, pin) = match source {
        Source::Git { url, revision: pin } | Source::Binary { url, sha256: pin } => {
            (url.as_str(), pin.as_str())
        }
        Source::Variables => ("${{ vars.COALMINE_SOURCE }}", "${{ vars.COALMINE_REV }}"),
    };
    let context = json!({
        "cron": schedule.text,
        // A JSON string is a YAML one too.
        "source": json!(url).to_string(),
        "pin": json!(pin).to_string(),
        "rust": env!("CARGO_PKG_RUST_VERSION"),
        "is_binary": matches!(source, Source::Binary { .. }),
        "secrets": secret_names(variables).collect::<Vec<_>>(),
    });
    render::template(
        "workflow.yml",
        include_str!("../../templates/synthetics.yml.workflow-template"),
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
pub(crate) fn schedule_mismatch(config: &Config) -> Option<String> {
    let workflow = fs::read_to_string(config.folder.join(PATH)).ok()?;
    let is_its_config = config.path.ends_with(super::config::CONFIG);
    (is_its_config && !runs_on(&workflow, &config.schedule)).then(|| {
        format!(
            "{PATH} does not run on the schedule {:?}; `coalmine synthetics init` updates its cron",
            config.schedule.text
        )
    })
}
