//! Capturing, storing and finding what a site was like before.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::folder::FileSet;
use super::measurement::Measurement;
use super::sampler::{self, Mode, Sampler};
use super::side_by_side;
use super::units::seconds;
use crate::probe::record;
use crate::render::escape::code_span;
use crate::versioned;
use crate::{files, render};

const SCHEMA_VERSION: u32 = 1;
const DATA: &str = "baseline.json";
const PAGE: &str = "baseline.md";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Baseline {
    schema_version: u32,
    pub(super) url: String,
    pub(crate) mode: Mode,
    pub(super) timestamp: DateTime<Utc>,
    pub(super) release: Option<String>,
    pub(super) screenshot: Option<String>,
    #[serde(flatten)]
    pub(super) measurement: Measurement,
}

impl Baseline {
    /// Measures the site and saves the result. Returns it with the path of its Markdown page.
    pub(crate) async fn capture(
        sampler: &mut Sampler,
        folder: &Path,
        release: Option<String>,
        warnings: &mut Vec<String>,
    ) -> Result<(Self, PathBuf)> {
        let measurement = sampler.baseline().await?;
        let set = FileSet::claim(folder, PAGE)?;
        let baseline = Self {
            schema_version: SCHEMA_VERSION,
            url: sampler.url(),
            mode: sampler.mode(),
            timestamp: record::now(),
            release,
            screenshot: set.save_screenshot(sampler, "baseline.png", warnings).await,
            measurement,
        };
        let context = json!({
            "baseline": baseline,
            "url": baseline.url_in_markdown(),
            "mode": baseline.mode.name(),
            "metrics": side_by_side::metrics(baseline.mode, &baseline.measurement, &baseline.measurement),
            "doubt": baseline.doubt(),
        });
        let template = include_str!("../../templates/canary/baseline.md");
        files::write(&set.path(PAGE), render::template(PAGE, template, &context)?)?;
        files::write(
            &set.path(DATA),
            serde_json::to_string_pretty(&baseline)? + "\n",
        )?;
        sampler.rest().await?;
        Ok((baseline, set.path(PAGE)))
    }

    /// The newest baseline of `url` in `mode`, or failing that in the other mode.
    ///
    /// A damaged file might have been the one, so it is an error rather than passed over.
    pub(crate) fn newest(folder: &Path, url: &str, mode: Mode) -> Result<Option<Self>> {
        let mut paths: Vec<PathBuf> = match fs::read_dir(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            entries => entries
                .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
                .with_context(|| format!("cannot read {}", folder.display()))?,
        };
        paths.retain(|path| path.to_string_lossy().ends_with(DATA));
        paths.sort();
        let mut other_mode = None;
        for path in paths.iter().rev() {
            let baseline = Self::read(path)
                .map_err(|error| anyhow!("{error:#}, or capture a new baseline with --baseline"))?;
            if baseline.url == url {
                if baseline.mode == mode {
                    return Ok(Some(baseline));
                }
                other_mode.get_or_insert(baseline);
            }
        }
        Ok(other_mode)
    }

    fn read(path: &Path) -> Result<Self> {
        let baseline: Self = versioned::read(path, SCHEMA_VERSION)?;
        let Measurement {
            failure,
            http_status,
            samples_ms,
            ..
        } = &baseline.measurement;
        let timed = !samples_ms.is_empty() && samples_ms.iter().all(|&time| time >= 0.0);
        ensure!(
            failure.is_some() || (http_status.is_some() && timed),
            "{} is damaged: it has no status or no usable times; delete it",
            path.display()
        );
        Ok(baseline)
    }

    /// As code, since escaped text holds invisible characters that would be copied with it.
    pub(super) fn url_in_markdown(&self) -> String {
        code_span(&self.url)
    }

    /// Why comparing with this baseline may say less than it seems to.
    pub(crate) fn doubt(&self) -> Option<String> {
        let found = &self.measurement;
        let outcome = found.outcome();
        if found.failure.is_some() {
            Some(format!(
                "The baseline is itself failing ({outcome}), so only whether the page loads is judged. Capture another when the site is up."
            ))
        } else if found.is_failing(None) {
            Some(format!(
                "The baseline is itself failing ({outcome}), so the same answer will score as HEALTHY. Unless that answer is intended, capture another when the site is up."
            ))
        } else if sampler::is_flaky(found) {
            Some(format!(
                "The baseline is itself failing at times ({} of {} samples), so a cycle fails only when most of its samples do.",
                found.failed_samples, found.samples
            ))
        } else {
            None
        }
    }

    /// Such as "HTTP 200 in 0.231s, captured 2h 5m ago".
    pub(crate) fn describe(&self) -> String {
        let time = self
            .measurement
            .response_ms()
            .map(|time| format!(" in {}", seconds(Some(time))));
        format!(
            "{}{}, captured {} ago",
            self.measurement.outcome(),
            time.unwrap_or_default(),
            self.age(record::now())
        )
    }

    /// In its two largest units.
    pub(super) fn age(&self, now: DateTime<Utc>) -> String {
        let seconds = (now - self.timestamp).num_seconds().max(0).unsigned_abs();
        let exact = humantime::format_duration(Duration::from_secs(seconds)).to_string();
        exact.split(' ').take(2).collect::<Vec<_>>().join(" ")
    }
}
