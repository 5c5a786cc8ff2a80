//! The cycle record: one JSON line for each canary cycle or synthetic probe.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use chrono::{DateTime, SubsecRound, Utc};
use serde::Serialize;

use super::failure::Failure;

const SCHEMA_VERSION: u32 = 1;

/// Every field is always written. What was not measured is null.
#[derive(Default, Serialize)]
pub struct CycleRecord {
    pub timestamp: DateTime<Utc>,
    pub probe: String,
    pub ok: bool,
    pub http_status: Option<u16>,
    pub response_ms: Option<f64>,
    pub schema_version: u32,
    pub source: &'static str,
    pub arm: Option<String>,
    pub release: Option<String>,
    pub score: Option<u32>,
    pub status: Option<String>,
    pub anomalies: Vec<&'static str>,
    pub failure: Option<Failure>,
    pub body_bytes: Option<u64>,
    pub certificate_expires: Option<DateTime<Utc>>,
    /// Requests or page loads made, retries included.
    pub samples: usize,
    pub failed_samples: usize,
}

impl CycleRecord {
    /// A record with nothing measured yet.
    pub fn new(source: &'static str, probe: String, timestamp: DateTime<Utc>) -> Self {
        Self {
            timestamp,
            probe,
            schema_version: SCHEMA_VERSION,
            source,
            ..Self::default()
        }
    }
}

/// The time, to the millisecond that records keep.
pub fn now() -> DateTime<Utc> {
    Utc::now().trunc_subsecs(3)
}

/// A file of records, open for appending.
pub struct RecordFile {
    path: PathBuf,
    file: File,
}

impl RecordFile {
    pub fn open(path: &Path) -> Result<Self> {
        let file = open_at_line_start(path).with_context(|| cannot_write(path))?;
        let path = path.to_owned();
        Ok(Self { path, file })
    }

    /// One unbuffered write, so that a killed run keeps the line and two runs do not interleave.
    pub fn append(&mut self, record: &CycleRecord) -> Result<()> {
        let line = serde_json::to_string(record)? + "\n";
        self.file
            .write_all(line.as_bytes())
            .with_context(|| cannot_write(&self.path))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}

fn open_at_line_start(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(path)?;
    // A full disk can leave half a line, which must not swallow the next record.
    if file.metadata()?.len() > 0 {
        let mut last = [0];
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
        if last != *b"\n" {
            file.write_all(b"\n")?;
        }
    }
    Ok(file)
}
