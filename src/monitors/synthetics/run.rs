//! Running an arm's probes, several at a time, and recording each as it ends.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::{StreamExt, stream};
use serde::Serialize;
use tokio::task::block_in_place;

use super::config::{Config, Probe};
use crate::monitors::probe::http::Prober;
use crate::monitors::probe::record::{self, CycleRecord, RecordFile};
use crate::monitors::probe::secrets::Secrets;

pub const RECORDS_FOLDER: &str = ".dev/synthetics";
pub const RECORDS_ENDING: &str = "-cycles.jsonl";

/// Long enough for a dropped connection or a restarting worker to pass.
const RETRY_PAUSE: Duration = Duration::from_secs(1);
const RESPONSE_CHARS: usize = 500;

pub struct ProbeResult {
    pub record: CycleRecord,
    pub probe: Arc<Probe>,
    /// The start of a failing response.
    pub response: Option<String>,
}

impl ProbeResult {
    /// How many runs in a row that end like this one close or open its issue.
    pub fn threshold(&self) -> u32 {
        match self.record.ok {
            true => self.probe.close_after,
            false => self.probe.open_after,
        }
    }

    /// "name: what happened".
    pub fn line(&self) -> String {
        let record = &self.record;
        let outcome = match (&record.failure, record.http_status, record.response_ms) {
            (Some(failure), ..) => failure.to_string(),
            (None, Some(status), Some(time)) => format!("HTTP {status} in {time:.0} ms"),
            (None, ..) => "passed".to_owned(),
        };
        match record.samples {
            1 => format!("{}: {outcome}", record.probe),
            attempts => format!("{}: {outcome} ({attempts} attempts)", record.probe),
        }
    }
}

/// The document that `--out` gets.
#[derive(Serialize)]
pub struct RunSummary {
    pub total: usize,
    pub passed: Vec<String>,
    pub failed: Vec<String>,
    pub exit_code: u8,
}

impl RunSummary {
    pub fn of(results: &[ProbeResult]) -> Self {
        let lines = |ok| -> Vec<_> {
            let chosen = results.iter().filter(|result| result.record.ok == ok);
            chosen.map(ProbeResult::line).collect()
        };
        let failed = lines(false);
        Self {
            total: results.len(),
            passed: lines(true),
            exit_code: u8::from(!failed.is_empty()),
            failed,
        }
    }
}

/// Results, and the calls to `say`, are in the order of the file.
pub async fn run(
    config: &Config,
    concurrency: usize,
    release: Option<&str>,
    say: impl Fn(&ProbeResult) -> Result<()>,
) -> Result<Vec<ProbeResult>> {
    let urls = config.probes.iter().map(|probe| &probe.request.url);
    let prober = Prober::new(config.ca_file.as_deref(), urls)?;
    let month = record::now().format("%Y-%m");
    let folder = config.folder.join(RECORDS_FOLDER);
    let mut records = RecordFile::open(&folder.join(format!("{month}{RECORDS_ENDING}")))?;
    let (arm, secrets) = (config.arm(), Arc::new(config.secrets.clone()));

    let mut finished = stream::iter(config.probes.iter().cloned().enumerate())
        .map(|(index, probe)| {
            let (prober, secrets) = (prober.clone(), secrets.clone());
            // In a task of its own, its time does not grow while this one waits on a file or a pipe.
            tokio::spawn(async move { (index, run_probe(&prober, probe, &secrets).await) })
        })
        .buffer_unordered(concurrency);
    let (mut results, mut early) = (Vec::new(), BTreeMap::new());
    while let Some(joined) = finished.next().await {
        let (index, mut result) = joined?;
        result.record.arm = Some(arm.clone());
        result.record.release = release.map(str::to_owned);
        records.append(&result.record)?;
        early.insert(index, result);
        while let Some(next) = early.remove(&results.len()) {
            say(&next)?;
            results.push(next);
        }
    }
    Ok(results)
}

async fn run_probe(prober: &Prober, probe: Arc<Probe>, secrets: &Secrets) -> ProbeResult {
    let mut attempts = 0;
    let (timestamp, exchange, failure) = loop {
        attempts += 1;
        let timestamp = record::now();
        let exchange = prober.send(&probe.request).await;
        // Searching a large body must not add to the times of the probes in flight.
        let failure = block_in_place(|| probe.assertions.failure(&exchange, secrets, timestamp));
        if failure.is_none() || attempts > probe.retries as usize {
            break (timestamp, exchange, failure);
        }
        tokio::time::sleep(RETRY_PAUSE).await;
    };
    let excerpt = || block_in_place(|| secrets.excerpt(&exchange.body, RESPONSE_CHARS));
    ProbeResult {
        response: failure.is_some().then(excerpt),
        record: CycleRecord {
            ok: failure.is_none(),
            http_status: exchange.status,
            response_ms: exchange.milliseconds,
            body_bytes: exchange.body_bytes,
            certificate_expires: exchange.certificate_expires,
            samples: attempts,
            failed_samples: attempts - usize::from(failure.is_none()),
            failure,
            ..CycleRecord::new("synthetics", probe.name.clone(), timestamp)
        },
        probe,
    }
}
