//! How many runs in a row each probe has ended the same way. The cycle records say, and the workflow
//! carries them from run to run, so there is no other state to keep.

use std::collections::HashMap;
use std::fs;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::config::Config;
use super::run::{ProbeResult, RECORDS_ENDING, RECORDS_FOLDER};
use crate::monitors::listing::files_ending;

#[derive(Deserialize)]
struct PastRun {
    arm: Option<String>,
    probe: String,
    ok: bool,
}

/// For each of `results`, which have been recorded already. None is counted past its threshold.
pub fn read(config: &Config, results: &[ProbeResult]) -> Result<Vec<u32>> {
    let (mut streaks, mut unfinished) = (Vec::new(), HashMap::new());
    for (index, result) in results.iter().enumerate() {
        streaks.push(u32::from(result.threshold() == 1));
        if result.threshold() > 1 {
            unfinished.insert(&result.record.probe, index);
        }
    }
    let arm = Some(config.arm());
    let mut months = files_ending(&config.folder.join(RECORDS_FOLDER), RECORDS_ENDING)?;
    while let Some(path) = months.pop().filter(|_| !unfinished.is_empty()) {
        let bytes = fs::read(&path).with_context(|| format!("cannot read {}", path.display()))?;
        let runs = bytes
            .rsplit(|&byte| byte == b'\n')
            .flat_map(serde_json::from_slice::<PastRun>);
        for run in runs.filter(|run| run.arm == arm) {
            let Some(&index) = unfinished.get(&run.probe) else {
                continue;
            };
            let is_same = run.ok == results[index].record.ok;
            streaks[index] += u32::from(is_same);
            if !is_same || streaks[index] == results[index].threshold() {
                unfinished.remove(&run.probe);
            }
        }
    }
    Ok(streaks)
}
