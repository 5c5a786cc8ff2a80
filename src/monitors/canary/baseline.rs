//! What a site was like before the deploy, as it is stored and found again.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use chrono::{DateTime, Utc};
use serde::{Deserialize, Serialize};

use super::content::wall::Wall;
use super::content::{Fault, Usual};
use super::measurement::Measurement;
use super::sample::Mode;
use super::target::ProbeTarget;
use super::units::seconds;
use crate::base::versioned;
use crate::monitors::listing::files_ending;
use crate::monitors::probe::record;

pub const SCHEMA_VERSION: u32 = 1;
pub const FILE_ENDING: &str = "baseline.json";

#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    pub schema_version: u32,
    pub url: String,
    pub mode: Mode,
    pub timestamp: DateTime<Utc>,
    pub release: Option<String>,
    pub screenshot: Option<String>,
    /// Older files lack it, and so does a file that is no page.
    pub shown: Option<Usual>,
    #[serde(flatten)]
    pub measurement: Measurement,
}

impl Baseline {
    /// The newest baseline of the target in this mode, or failing that in the other mode.
    ///
    /// A damaged file might have been the one, so it is an error rather than passed over.
    pub fn newest(folder: &Path, target: &ProbeTarget, mode: Mode) -> Result<Option<Self>> {
        let mut other_mode = None;
        for path in files_ending(folder, FILE_ENDING)?.iter().rev() {
            let baseline = Self::read(path)
                .map_err(|error| anyhow!("{error:#}, or capture a new baseline with --baseline"))?;
            if baseline.url == target.url() {
                if baseline.mode == mode {
                    return Ok(Some(baseline.with_its_wall(target)));
                }
                other_mode.get_or_insert(baseline);
            }
        }
        Ok(other_mode)
    }

    /// A baseline of a wall says nothing about the page, unless this run means to watch that wall.
    fn with_its_wall(mut self, target: &ProbeTarget) -> Self {
        let status = self.measurement.usual_status();
        if let Some(wall) = Wall::of_status(status, self.measurement.body_bytes == Some(0))
            && !target.expected.names_status(status)
        {
            (self.measurement.fault, self.shown) = (Some(Fault::Unseen(wall)), None);
        }
        self
    }

    fn read(path: &Path) -> Result<Self> {
        let baseline: Self = versioned::read(path, SCHEMA_VERSION)?;
        let (found, times) = (&baseline.measurement, &baseline.measurement.samples_ms);
        let is_timed = !times.is_empty() && times.iter().all(|&time| time >= 0.0);
        ensure!(
            found.failure.is_some() || (found.http_status.is_some() && is_timed),
            "{} is damaged: it has no status or no usable times; delete it",
            path.display()
        );
        Ok(baseline)
    }

    /// An older file cannot say whether a script that fails now failed then too.
    pub fn knows_assets(&self) -> bool {
        self.shown
            .as_ref()
            .map_or(self.measurement.is_down(), Usual::knows_debris)
    }

    /// Why comparing with this baseline may say less than it seems to.
    pub fn doubt(&self) -> Option<String> {
        let found = &self.measurement;
        let (outcome, failed, total) = (found.outcome(), found.failed_samples, found.samples);
        let doubt = match &self.shown {
            _ if found.is_down() => &format!(
                "is itself failing ({outcome}), so only whether the page loads is judged. Capture another when the site is up"
            ),
            _ if failed > 1 => &format!(
                "is itself failing at times ({failed} of {total} samples), so a cycle fails only when clearly more do"
            ),
            None => {
                "does not say what the page showed, so its text is not compared. If it is from an older coalmine, capture another"
            }
            Some(usual) if !usual.knows_debris() => {
                "is from an older coalmine, so error text, the content type and, in HTTP mode, scripts and stylesheets are not checked. Capture another"
            }
            Some(usual) if !usual.knows_structure() => {
                "is from an older coalmine, so a page that is cut off, and failing checks and nulls in JSON, can pass. Capture another"
            }
            Some(_) => return None,
        };
        Some(format!("The baseline {doubt}."))
    }

    /// Such as "HTTP 200 in 0.231s, captured 2h 5m ago".
    pub fn describe(&self) -> String {
        let (outcome, age) = (self.measurement.outcome(), self.age(record::now()));
        match self.measurement.response_ms() {
            None => format!("{outcome}, captured {age} ago"),
            time => format!("{outcome} in {}, captured {age} ago", seconds(time)),
        }
    }

    /// In its two largest units.
    pub fn age(&self, now: DateTime<Utc>) -> String {
        let seconds = (now - self.timestamp).num_seconds().max(0).unsigned_abs();
        let exact = humantime::format_duration(Duration::from_secs(seconds)).to_string();
        exact.split(' ').take(2).collect::<Vec<_>>().join(" ")
    }
}
