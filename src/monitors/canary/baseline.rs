//! Capturing, storing and finding what a site was like before.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::content::wall::Wall;
use super::content::{Fault, Usual};
use super::folder::FileSet;
use super::measurement::{Measurement, Sample};
use super::pace::Pace;
use super::sampler::{Before, Mode, Sampler};
use super::side_by_side;
use super::target::Target;
use super::units::seconds;
use crate::base::escape::code_span;
use crate::base::files;
use crate::base::versioned;
use crate::monitors::probe::record;
use crate::render;

const SCHEMA_VERSION: u32 = 1;
const DATA: &str = "baseline.json";
const PAGE: &str = "baseline.md";

#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    schema_version: u32,
    pub url: String,
    pub mode: Mode,
    pub timestamp: DateTime<Utc>,
    pub release: Option<String>,
    pub screenshot: Option<String>,
    /// Older files lack it, and so does a file that is no page.
    #[serde(default)]
    pub shown: Option<Usual>,
    #[serde(flatten)]
    pub measurement: Measurement,
}

impl Baseline {
    /// Measures the site and saves the result. Returns it with the path of its Markdown page.
    pub async fn capture(
        sampler: &Sampler,
        target: &Target,
        folder: &Path,
        release: Option<String>,
        warnings: &mut Vec<String>,
    ) -> Result<(Self, PathBuf)> {
        let pace = Pace {
            sampler,
            target,
            before: None,
        };
        let mut batch = pace.baseline().await?;
        if !batch.throttled.is_empty() {
            warnings.push(format!(
                "The site answered 429 (too many requests), so the baseline waited, and has {} samples.",
                batch.samples.len()
            ));
        }
        warnings.extend(batch.doubt(sampler));
        let mut samples = if batch.samples.is_empty() {
            batch.throttled
        } else {
            batch.samples
        };
        // Kept, a wall would make the real page look like a change.
        let walled = Vec::from_iter(samples.iter().filter(|sample| sample.is_unseen()));
        if let Some(wall) = walled.last().and_then(|sample| sample.fault.as_ref())
            && walled.len() * 2 >= samples.len()
        {
            bail!(
                "there is no baseline of {}: {}",
                target.url(),
                wall.describe()
            );
        }
        // What is expected may be what the deploy is about to add.
        let seen = samples.iter_mut().filter(|sample| !sample.is_unseen());
        let faults = Vec::from_iter(
            seen.filter_map(|sample| sample.fault.take().or(sample.plain_fault.clone())),
        );
        if let Some(fault) = faults.last().filter(|_| faults.len() * 2 > samples.len()) {
            warnings.push(format!("At the baseline {}.", fault.describe()));
        }
        let mut measurement = Measurement::of_baseline(&samples);
        let is_usual = |sample: &&Sample| {
            !measurement.is_down()
                && !sample.is_unseen()
                && sample.http_status == measurement.http_status
        };
        let pages = Vec::from_iter(
            samples
                .iter()
                .filter(is_usual)
                .flat_map(|sample| &sample.shown),
        );
        let shown = Usual::of(&pages);
        // A page that is blank at times already must not fail for that later.
        let faults = pages.iter().filter_map(|page| shown.as_ref()?.fault(page));
        measurement.failed_samples += faults.filter(Fault::is_failure).count();
        for asset in measurement.failed_requests.iter().filter(|of| of.is_asset) {
            warnings.push(format!(
                "At the baseline {} already fails ({}), so that will not count against the deploy.",
                asset.url, asset.reason
            ));
        }
        let set = FileSet::claim(folder, PAGE)?;
        let baseline = Self {
            schema_version: SCHEMA_VERSION,
            url: target.url(),
            mode: sampler.mode(),
            timestamp: record::now(),
            release,
            screenshot: set.save_screenshot(batch.picture.take(), "baseline.png", warnings),
            shown,
            measurement,
        };
        let context = json!({
            "baseline": baseline,
            "url": baseline.url_in_markdown(),
            "mode": baseline.mode.name(),
            "metrics": side_by_side::metrics(baseline.mode, &baseline.measurement, &baseline.measurement),
            "doubt": baseline.doubt(),
        });
        let template = include_str!("../../../templates/canary/baseline.md");
        files::write(&set.path(PAGE), render::template(PAGE, template, &context)?)?;
        files::write(
            &set.path(DATA),
            serde_json::to_string_pretty(&baseline)? + "\n",
        )?;

        Ok((baseline, set.path(PAGE)))
    }

    /// The newest baseline of `url` in the sampler's mode, or failing that in the other mode.
    ///
    /// A damaged file might have been the one, so it is an error rather than passed over.
    pub fn newest(folder: &Path, url: &str, sampler: &Sampler) -> Result<Option<Self>> {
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
                if baseline.mode == sampler.mode() {
                    return Ok(Some(baseline.with_its_wall(sampler)));
                }
                other_mode.get_or_insert(baseline);
            }
        }
        Ok(other_mode)
    }

    /// A baseline of a wall says nothing about the page, unless this run means to watch that wall.
    fn with_its_wall(mut self, sampler: &Sampler) -> Self {
        let status = self.measurement.usual_status();
        if let Some(wall) = Wall::of_status(status, self.measurement.body_bytes == Some(0))
            && !sampler.expected.names_status(status)
        {
            (self.measurement.fault, self.shown) = (Some(Fault::Unseen(wall)), None);
        }
        self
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

    pub fn before(&self) -> Before<'_> {
        Before {
            measurement: &self.measurement,
            shown: self.shown.as_ref(),
        }
    }

    /// As code, since escaped text holds invisible characters that would be copied with it.
    pub fn url_in_markdown(&self) -> String {
        code_span(&self.url)
    }

    /// Why comparing with this baseline may say less than it seems to.
    pub fn doubt(&self) -> Option<String> {
        let found = &self.measurement;
        let outcome = found.outcome();
        if found.is_down() {
            Some(format!(
                "The baseline is itself failing ({outcome}), so only whether the page loads is judged. Capture another when the site is up."
            ))
        } else if found.failed_samples > 1 {
            Some(format!(
                "The baseline is itself failing at times ({} of {} samples), so a cycle fails only when clearly more do.",
                found.failed_samples, found.samples
            ))
        } else if self.shown.is_none() {
            Some("The baseline does not say what the page showed, so its text is not compared. If it is from an older coalmine, capture another.".to_owned())
        } else if self.before().is_from_older_release() {
            Some("The baseline is from an older coalmine, so error text, the content type and, in HTTP mode, scripts and stylesheets are not checked. Capture another.".to_owned())
        } else if !self.shown.as_ref().is_some_and(Usual::knows_structure) {
            Some("The baseline is from an older coalmine, so a page that is cut off, and failing checks and nulls in JSON, can pass. Capture another.".to_owned())
        } else {
            None
        }
    }

    /// Such as "HTTP 200 in 0.231s, captured 2h 5m ago".
    pub fn describe(&self) -> String {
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
    pub fn age(&self, now: DateTime<Utc>) -> String {
        let seconds = (now - self.timestamp).num_seconds().max(0).unsigned_abs();
        let exact = humantime::format_duration(Duration::from_secs(seconds)).to_string();
        exact.split(' ').take(2).collect::<Vec<_>>().join(" ")
    }
}
