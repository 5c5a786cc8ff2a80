//! Setting an arm up: its config, its workflow, and what git should ignore.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use serde_json::json;

use super::config::{CONFIG, ConfigFile, folder_name};
use super::repository;
use super::run::RECORDS_FOLDER;
use super::schedule::{self, Schedule};
use super::workflow;
use crate::base::files;
use crate::monitors::install::Source;
use crate::monitors::probe::address;
use crate::render;

pub const STATE_FOLDER: &str = "synthetics-state";

pub struct ArmSetup {
    pub folder: PathBuf,
    /// These three fill in a new config.
    pub arm: Option<String>,
    pub url: Option<String>,
    pub schedule: Option<String>,
    pub source: Source,
    pub replace_workflow: bool,
}

#[derive(Default)]
pub struct Changes {
    pub lines: Vec<String>,
    pub warnings: Vec<String>,
    writes: Vec<(PathBuf, Vec<u8>)>,
}

impl ArmSetup {
    /// Everything is checked before the first file is written.
    pub fn apply(&self) -> Result<Changes> {
        let mut changes = Changes::default();
        let config = self.plan_config(&mut changes)?;
        self.plan_workflow(&config, &mut changes)?;
        self.plan_ignores(&mut changes)?;
        for (path, contents) in &changes.writes {
            files::write(path, contents)?;
        }
        if repository::prefix(&self.folder).is_some_and(|prefix| !prefix.is_empty()) {
            let warning = "this is not the top folder of its repository, and GitHub runs only the workflows there";
            changes.warn(warning);
        }
        Ok(changes)
    }

    fn plan_config(&self, changes: &mut Changes) -> Result<ConfigFile> {
        let cron = self.schedule.as_deref().unwrap_or(schedule::DEFAULT);
        let schedule = Schedule::parse(cron).context("--schedule")?;
        let path = self.folder.join(CONFIG);
        if path.symlink_metadata().is_ok() {
            ensure!(
                self.arm.is_none() && self.url.is_none() && self.schedule.is_none(),
                "{} exists and is never overwritten; edit it, and run init without --arm, --url and --schedule",
                path.display()
            );
            changes.lines.push(format!("Kept {CONFIG}"));
            return ConfigFile::read(&path);
        }
        let url = self.url.as_deref().unwrap_or("http://localhost:8080/");
        if !url.contains("${") {
            address::parse(url).context("--url")?;
        }
        let (open_after, close_after, reopen_hours) = schedule.suited_thresholds();
        let context = json!({
            // A JSON string is a YAML one too.
            "arm": json!(self.arm.clone().unwrap_or_else(|| folder_name(&self.folder))).to_string(),
            "url": json!(url).to_string(),
            "cron": schedule.text,
            "open_after": open_after,
            "close_after": close_after,
            "reopen_hours": reopen_hours,
        });
        let text = render::text("synthetics.yaml.template", &context)?;
        let config = ConfigFile::parse(&path, &text)?;
        let next = self
            .url
            .as_ref()
            .map_or(": put your own URLs in it", |_| "");
        changes.write(path, text, format!("Wrote {CONFIG}{next}"));
        Ok(config)
    }

    fn plan_workflow(&self, config: &ConfigFile, changes: &mut Changes) -> Result<()> {
        let (name, path) = (workflow::PATH, self.folder.join(workflow::PATH));
        let (schedule, mut secrets) = (config.schedule()?, config.variable_names());
        // Actions sets the `GITHUB_` variables itself, and allows no secret such a name.
        secrets.retain(|name| !name.to_ascii_uppercase().starts_with("GITHUB_"));
        schedule.ensure_fits_github()?;
        let has_source = !matches!(self.source, Source::Variables);
        let Some(existing) = read_if_there(&path)?.filter(|_| !self.replace_workflow) else {
            let text = workflow::render(&schedule, &self.source, &secrets)?;
            changes.write(path, text, format!("Wrote {name}"));
            let needs = |secret| format!("  It needs the repository secret {secret}");
            changes.lines.extend(secrets.iter().map(needs));
            if !has_source {
                changes.warn(
                    "no --source was given, so the workflow cannot run until the repository variables \
                     COALMINE_SOURCE (coalmine's git URL) and COALMINE_REV (a commit or tag) are set",
                );
            }
            return Ok(());
        };

        let existing = String::from_utf8(existing)
            .with_context(|| format!("{name} is not UTF-8; replace it with --force"))?;
        let cron = &schedule.text;
        if workflow::runs_on(&existing, &schedule) {
            changes.lines.push(format!("Kept {name}"));
        } else if let Some(updated) = workflow::with_schedule(&existing, &schedule) {
            changes.write(path, updated, format!("Set the cron in {name} to {cron:?}"));
        } else {
            changes.warn(format!("kept {name}, which has no single cron to set to {cron:?}; edit it, or replace it with --force"));
        }
        if has_source {
            changes.warn(format!(
                "--source was not used, because {name} exists; add --force to replace it"
            ));
        }
        secrets.retain(|secret| !existing.contains(&format!(" {secret}:")));
        for secret in secrets {
            changes.warn(format!("{name} does not pass {secret} to the probes; add it under `env:`, or replace the file with --force"));
        }
        Ok(())
    }

    fn plan_ignores(&self, changes: &mut Changes) -> Result<()> {
        let path = self.folder.join(".gitignore");
        let mut contents = read_if_there(&path)?.unwrap_or_default();
        let existing = String::from_utf8_lossy(&contents).into_owned();
        let mut missing = vec![format!("{RECORDS_FOLDER}/"), format!("{STATE_FOLDER}/")];
        missing.retain(|pattern| !existing.lines().any(|line| line.trim() == pattern));
        if !missing.is_empty() {
            if contents.last().is_some_and(|&last| last != b'\n') {
                contents.push(b'\n');
            }
            contents.extend((missing.join("\n") + "\n").bytes());
            let line = format!("Added {} to .gitignore", missing.join(" and "));
            changes.write(path, contents, line);
        }
        Ok(())
    }
}

impl Changes {
    fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    fn write(&mut self, path: PathBuf, contents: impl Into<Vec<u8>>, line: String) {
        self.writes.push((path, contents.into()));
        self.lines.push(line);
    }
}

fn read_if_there(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read
            .map(Some)
            .with_context(|| format!("cannot read {}", path.display())),
    }
}
