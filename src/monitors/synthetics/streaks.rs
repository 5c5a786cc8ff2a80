//! How many runs in a row each probe has ended the same way. The cycle records say, and the workflow
//! carries them from run to run, so there is no other state to keep.

use std::collections::HashMap;
use std::fs;
use std::io::ErrorKind;
use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::config::Config;
use super::run::{ProbeResult, RECORDS_ENDING, RECORDS_FOLDER};

#[derive(Clone, Copy)]
pub(super) struct Streak {
    /// With the latest, and counted no further than is `needed`.
    pub runs: u32,
    pub needed: u32,
}

#[derive(Deserialize)]
struct Line {
    arm: Option<String>,
    probe: String,
    ok: bool,
}

/// For each of `results`, which have been recorded already.
pub(super) fn read(config: &Config, results: &[ProbeResult]) -> Result<Vec<Streak>> {
    let (mut streaks, mut unfinished) = (Vec::new(), HashMap::new());
    for (index, (probe, result)) in config.probes.iter().zip(results).enumerate() {
        let needed = if result.record.ok {
            probe.close_after
        } else {
            probe.open_after
        };
        streaks.push(Streak {
            runs: u32::from(needed == 1),
            needed,
        });
        if needed > 1 {
            unfinished.insert(probe.name.as_str(), index);
        }
    }
    let (arm, mut files) = (Some(config.arm()), monthly_files(config)?);
    while let Some(path) = files.pop().filter(|_| !unfinished.is_empty()) {
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let lines = bytes
            .rsplit(|&byte| byte == b'\n')
            .flat_map(serde_json::from_slice::<Line>);
        for line in lines.filter(|line| line.arm == arm) {
            let Some(&index) = unfinished.get(line.probe.as_str()) else {
                continue;
            };
            let (streak, is_same) = (&mut streaks[index], line.ok == results[index].record.ok);
            streak.runs += u32::from(is_same);
            if !is_same || streak.runs == streak.needed {
                unfinished.remove(line.probe.as_str());
            }
        }
    }
    Ok(streaks)
}

/// Oldest first.
fn monthly_files(config: &Config) -> Result<Vec<PathBuf>> {
    let folder = config.folder.join(RECORDS_FOLDER);
    let mut paths: Vec<PathBuf> = match fs::read_dir(&folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        entries => entries
            .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect())
            .with_context(|| format!("cannot read {}", folder.display()))?,
    };
    paths.retain(|path| path.to_string_lossy().ends_with(RECORDS_ENDING));
    paths.sort();
    Ok(paths)
}
