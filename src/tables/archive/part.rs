//! One part of the archive: a folder of Parquet tables that is written once and never changed.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use polars::prelude::SortMultipleOptions;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::private;
use super::stored::{Stored, Table};
use crate::counts::Counting;
use crate::tables::logged::{Logged, Source};
use crate::tables::{format_1, parquet};
use crate::text::phrases::Phrases;

pub(crate) const FORMAT_VERSION: u64 = 2;
const MANIFEST: &str = "part.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u64,
    /// Parquet does not notice a flipped bit by itself.
    checksums: BTreeMap<String, String>,
    /// Kept with their rows, so that losing a part makes its logs count as unread.
    sources: Vec<Source>,
    #[serde(default)]
    countings: Vec<Counting>,
}

pub(super) enum Reading {
    Whole(Stored),
    /// Whole, but stored in an earlier format.
    Old(Logged),
    /// What is wrong with it.
    Damaged(String),
}

fn file_name(table: &str) -> String {
    format!("{}.parquet", table.trim_start_matches("logged_"))
}

fn checksum(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

/// Fills `folder`, which nothing reads until it is renamed.
pub(super) fn write(folder: &Path, logged: &Logged) -> Result<()> {
    private::create_folder(folder)?;
    let mut checksums = BTreeMap::new();
    for (table, frame) in Logged::names().zip(&logged.frames) {
        let mut bytes = Vec::new();
        // In order of time, the rows of a window lie together.
        let mut frame = frame.clone();
        if frame.schema().contains("timestamp") {
            frame = frame.sort(
                ["timestamp"],
                SortMultipleOptions::default().with_maintain_order(true),
            )?;
        }
        parquet::write_in_groups(&mut bytes, &mut frame)?;
        checksums.insert(file_name(table), checksum(&bytes));
        private::write(&folder.join(file_name(table)), &bytes)?;
    }
    let manifest = Manifest {
        format_version: FORMAT_VERSION,
        checksums,
        sources: logged.sources.clone(),
        countings: logged.countings.clone(),
    };
    private::write(&folder.join(MANIFEST), &serde_json::to_vec(&manifest)?)?;
    Ok(private::sync_folder(folder)?)
}

/// An error is a fault of the moment, such as a missing permission. It says nothing about the part.
pub(super) fn read(folder: &Path, phrases: &Phrases) -> Result<Reading> {
    let load = |name: &str| match fs::read(folder.join(name)) {
        Err(error) if error.kind() == ErrorKind::NotFound => io::Result::Ok(Vec::new()),
        outcome => outcome,
    };
    let cannot_read = || format!("cannot read archive part {}", folder.display());
    let manifest = load(MANIFEST).with_context(cannot_read)?;
    check_version(&manifest, folder)?;
    let Ok(manifest) = serde_json::from_slice::<Manifest>(&manifest) else {
        return Ok(Reading::Damaged(format!(
            "{MANIFEST} is missing or cut off"
        )));
    };
    let mut files = Vec::new();
    for name in Logged::names().map(file_name) {
        let bytes = load(&name).with_context(cannot_read)?;
        if manifest.checksums.get(&name) != Some(&checksum(&bytes)) {
            return Ok(Reading::Damaged(format!(
                "{name} is missing or fails its checksum"
            )));
        }
        files.push(bytes);
    }
    if manifest.format_version == FORMAT_VERSION {
        return Ok(Reading::Whole(Stored {
            tables: files.into_iter().map(Table::Parquet).collect(),
            sources: manifest.sources,
            countings: manifest.countings,
        }));
    }
    let frames = files
        .into_par_iter()
        .map(parquet::read)
        .collect::<Result<_>>();
    let mut frames: Vec<_> = frames.with_context(cannot_read)?;
    let countings = format_1::upgrade(&mut frames, phrases).with_context(cannot_read)?;
    Ok(Reading::Old(Logged {
        frames: Logged::conform(frames)?,
        sources: manifest.sources,
        countings,
    }))
}

pub(super) fn check_version(json: &[u8], folder: &Path) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        format_version: u64,
    }
    let found = serde_json::from_slice(json).map_or(0, |file: Versioned| file.format_version);
    ensure!(
        found <= FORMAT_VERSION,
        "{} has archive format {found}, which is newer than this coalmine's ({FORMAT_VERSION}). \
         Upgrade coalmine, or pass --no-archive. Nothing was changed",
        folder.display()
    );
    Ok(())
}
