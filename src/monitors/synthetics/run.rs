//! Running an arm's probes, several at a time, and recording each as it ends.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use futures_util::{StreamExt, stream};
use serde::Serialize;

use super::config::{Config, Probe};
use crate::base::text::one_line;
use crate::monitors::probe::http::Prober;
use crate::monitors::probe::record::{self, Record, RecordFile};
use crate::monitors::probe::secrets::Secrets;

pub(super) const RECORDS_FOLDER: &str = ".dev/synthetics";
pub(super) const RECORDS_ENDING: &str = "-cycles.jsonl";

/// Long enough for a dropped connection or a restarting worker to pass.
const RETRY_PAUSE: Duration = Duration::from_secs(1);
const RESPONSE_CHARS: usize = 500;

pub struct ProbeResult {
    pub record: Record,
    /// Such as "GET https://host/path".
    pub(super) request: String,
    /// The start of a failing response.
    pub(super) response: Option<String>,
}

impl ProbeResult {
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
pub struct Summary {
    pub total: usize,
    pub passed: Vec<String>,
    pub failed: Vec<String>,
    pub exit_code: u8,
}

impl Summary {
    pub fn of(results: &[ProbeResult]) -> Self {
        let lines = |ok| -> Vec<_> {
            results
                .iter()
                .filter(|result| result.record.ok == ok)
                .map(ProbeResult::line)
                .collect()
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

/// What `--json` prints.
#[derive(Serialize)]
pub struct Document<'a> {
    schema_version: u32,
    #[serde(flatten)]
    summary: &'a Summary,
    probes: Vec<&'a Record>,
}

impl<'a> Document<'a> {
    pub fn of(summary: &'a Summary, results: &'a [ProbeResult]) -> Self {
        Self {
            schema_version: 1,
            summary,
            probes: results.iter().map(|result| &result.record).collect(),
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
    let mut records = RecordFile::open(
        &config
            .folder
            .join(RECORDS_FOLDER)
            .join(format!("{month}{RECORDS_ENDING}")),
    )?;
    let (arm, secrets) = (config.arm(), Arc::new(config.secrets.clone()));

    let mut finished = stream::iter(config.probes.iter().cloned().enumerate())
        .map(|(index, probe)| {
            let (prober, secrets) = (prober.clone(), secrets.clone());
            // A task of its own keeps its clock honest while this one waits on a file or a pipe.
            tokio::spawn(async move { (index, run_probe(&prober, &probe, &secrets).await) })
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

async fn run_probe(prober: &Prober, probe: &Probe, secrets: &Secrets) -> ProbeResult {
    let mut attempts = 1;
    loop {
        let mut result = attempt(prober, probe, secrets).await;
        if result.record.ok || attempts > probe.retries as usize {
            result.record.samples = attempts;
            result.record.failed_samples = attempts - usize::from(result.record.ok);
            return result;
        }
        attempts += 1;
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}

async fn attempt(prober: &Prober, probe: &Probe, secrets: &Secrets) -> ProbeResult {
    let timestamp = record::now();
    let exchange = prober.send(&probe.request).await;
    // Searching a large body must not add to the times of the probes in flight.
    tokio::task::block_in_place(|| {
        let failure = probe.checks.verify(&exchange, secrets, timestamp).err();
        let response = exchange.response.as_ref().ok();
        ProbeResult {
            request: format!("{} {}", probe.request.method, probe.shown_url),
            response: response
                .filter(|_| failure.is_some())
                .map(|response| one_line(&secrets.scrub(&response.body.text), RESPONSE_CHARS)),
            record: Record {
                ok: failure.is_none(),
                http_status: exchange.status,
                response_ms: response.map(|response| response.milliseconds),
                body_bytes: response.map(|response| response.body.bytes),
                certificate_expires: exchange.certificate_expires,
                failure,
                ..Record::new("synthetics", probe.name.clone(), timestamp)
            },
        }
    })
}
