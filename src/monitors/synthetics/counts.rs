//! Count files and their digest: all that leaves an arm. Nothing here can hold a name or a URL.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use chrono::{DateTime, TimeDelta, Utc};
use serde::{Deserialize, Serialize};

use super::config::Config;
use super::run::RunSummary;
use super::{opaque_name, repository};
use crate::base::{files, versioned};
use crate::monitors::listing::files_ending;
use crate::monitors::probe::record;

const SCHEMA_VERSION: u32 = 1;

/// Two machines' clocks differ a little. A count from further ahead would never go stale.
const CLOCK_SKEW: TimeDelta = TimeDelta::hours(1);

#[derive(Serialize, Deserialize)]
struct Counts {
    schema_version: u32,
    timestamp: DateTime<Utc>,
    probes: u32,
    failing: u32,
}

/// Replaces the arm's count file.
pub fn save(state: &Path, config: &Config, summary: &RunSummary) -> Result<()> {
    let counts = Counts {
        schema_version: SCHEMA_VERSION,
        timestamp: record::now(),
        probes: summary.total.try_into()?,
        failing: summary.failed.len().try_into()?,
    };
    let path = state.join(file_name(config)?);
    files::write(&path, serde_json::to_string(&counts)? + "\n")
}

/// The same from every clone of a repository, so that an arm run both here and in CI counts once.
fn file_name(config: &Config) -> Result<String> {
    let place = match repository::origin(&config.folder).zip(repository::prefix(&config.folder)) {
        Some((remote, prefix)) => {
            let name = config.path.file_name().unwrap_or_default().display();
            format!("{}/{prefix}{name}", remote.path.to_lowercase())
        }
        None => config.path.canonicalize()?.to_string_lossy().into_owned(),
    };
    Ok(opaque_name(&["counts", &place, config.slug.as_deref().unwrap_or_default()]) + ".json")
}

#[derive(Default, Serialize)]
pub struct Digest {
    schema_version: u32,
    /// These three leave stale arms out.
    failing: u64,
    probes: u64,
    arms: u64,
    stale_arms: u64,
    unreadable_files: u64,
    stale_after_seconds: f64,
    #[serde(skip)]
    pub warnings: Vec<String>,
}

impl Digest {
    pub fn of(state: &Path, stale_after: Duration, now: DateTime<Utc>) -> Result<Self> {
        let mut digest = Self {
            schema_version: SCHEMA_VERSION,
            stale_after_seconds: stale_after.as_secs_f64(),
            ..Self::default()
        };
        let fresh = -CLOCK_SKEW..=TimeDelta::from_std(stale_after)?;
        for path in files_ending(state, ".json")? {
            match read(&path) {
                Ok(counts) if fresh.contains(&(now - counts.timestamp)) => {
                    digest.arms += 1;
                    digest.probes += u64::from(counts.probes);
                    digest.failing += u64::from(counts.failing);
                }
                Ok(_) => digest.stale_arms += 1,
                Err(error) => {
                    digest.unreadable_files += 1;
                    digest.warnings.push(format!("{error:#}"));
                }
            }
        }
        Ok(digest)
    }
}

fn read(path: &Path) -> Result<Counts> {
    // Someone else's file, or a copy of ours, may be named after its arm.
    let stem = path.file_stem().unwrap_or_default().as_encoded_bytes();
    ensure!(
        stem.len() == opaque_name(&[]).len() && stem.iter().all(u8::is_ascii_hexdigit),
        "a file in the state folder does not have a count file's name (32 hex digits); remove it"
    );
    let counts: Counts = versioned::read(path, SCHEMA_VERSION)?;
    ensure!(
        counts.failing <= counts.probes,
        "{} has more failures than probes; delete it",
        path.display()
    );
    Ok(counts)
}
