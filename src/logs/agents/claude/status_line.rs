//! The readings of usage limits that Claude Code gives only to its status line. They are kept in
//! a log of our own for each session, which is then read like any other.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use chrono::{DateTime, SecondsFormat, Utc};
use serde::Serialize;
use serde_json::{Value, json};

use crate::base::keys::key;
use crate::base::private;
use crate::logs::jsonl::{Damage, Json};
use crate::logs::records::notes::{LIMITS, LogNote};

pub const LINE_TYPE: &str = "limit_readings";
const FORMAT_VERSION: u32 = 1;
/// In the order of [`LIMITS`].
const WINDOWS: [&str; 2] = ["five_hour", "seven_day"];
/// More than any line.
const TAIL_BYTES: u64 = 1024;

#[derive(Serialize)]
pub struct Reading {
    pub limit: &'static str,
    pub used_percent: f64,
    /// In Unix seconds.
    pub resets_at: i64,
    #[serde(skip)]
    pub length_ms: i64,
}

/// Those of the status line's `input` whose window is open `now`.
pub fn readings(input: &Value, now: DateTime<Utc>) -> Vec<Reading> {
    let reading = |(window, (limit, length_ms)): (&str, (&'static str, i64))| {
        let own = &input["rate_limits"][window];
        let resets_at = own["resets_at"].as_f64()? as i64;
        let open = now.timestamp() + 1..now.timestamp() + 2 * length_ms / 1000;
        open.contains(&resets_at).then_some(Reading {
            limit,
            used_percent: own["used_percentage"].as_f64().filter(|own| *own >= 0.0)?,
            resets_at,
            length_ms,
        })
    };
    let all = WINDOWS.into_iter().zip(LIMITS);
    all.filter_map(reading).collect()
}

/// Adds them to the session's log in `folder`, unless they are on its last line. One write appends a whole
/// line, so there is no lock to wait for and a kill loses nothing that was there.
pub fn keep(
    input: &Value,
    readings: &[Reading],
    now: DateTime<Utc>,
    folder: &Path,
) -> io::Result<()> {
    let session = input["session_id"].as_str().unwrap_or("unknown");
    private::create_folder(folder)?;
    let mut file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(folder.join(format!("{:016x}.jsonl", key(session))))?;
    let mut tail = Vec::new();
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(TAIL_BYTES),
    ))?;
    file.read_to_end(&mut tail)?;
    // An idle session repeats its readings, less those that have expired.
    let last = String::from_utf8_lossy(&tail);
    let last = last.lines().last().unwrap_or_default();
    if readings
        .iter()
        .all(|own| last.contains(&json!(own).to_string()))
    {
        return Ok(());
    }
    let line = json!({
        "type": LINE_TYPE,
        "format_version": FORMAT_VERSION,
        "sessionId": session,
        "timestamp": now.to_rfc3339_opts(SecondsFormat::Millis, true),
        "readings": readings,
    });
    // A full disk may have cut the last line off.
    let start = tail
        .last()
        .filter(|last| **last != b'\n')
        .map_or("", |_| "\n");
    file.write_all(format!("{start}{line}\n").as_bytes())
}

/// What a kept line holds. The status line is not told the plan.
pub fn notes(line: Json, now_ms: i64) -> Result<Vec<LogNote>, Damage> {
    let is_known = line.get("format_version").number() == Some(FORMAT_VERSION.into());
    let note = |own: Json| {
        let (limit, _) = LIMITS.iter().find(|(name, _)| own.get("limit").is(name))?;
        let wait = own.get("resets_at").number()? - now_ms as f64 / 1e3;
        let note = LogNote::reading(limit, own.get("used_percent").number()?, "unknown".into());
        Some(note.resetting_in(Some(wait)))
    };
    let all: Option<_> = line.get("readings").items().map(note).collect();
    all.filter(|_| is_known).ok_or(Damage::BadField)
}
