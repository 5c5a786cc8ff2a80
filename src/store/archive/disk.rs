//! One part on disk: a folder of Parquet tables that is written once and never changed.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::base::columns::{Name, set_column, values};
use crate::base::private;
use crate::logs::agents::claude::hooks;
use crate::logs::records::notes::NoteKind;
use crate::logs::text::phrases::Phrases;
use crate::signals::counts::Counting;
use crate::store::rows::format_1;
use crate::store::rows::logged::{EVENTS, Logged};
use crate::store::rows::part::{Part, StoredTable};
use crate::store::rows::source::SourceLog;
use crate::store::tables::parquet;

pub const FORMAT_VERSION: u64 = 2;
const MANIFEST: &str = "part.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format_version: u64,
    /// Parquet does not notice a flipped bit by itself.
    checksums: BTreeMap<String, String>,
    /// Kept with their rows, so that losing a part makes its logs count as unread.
    sources: Vec<SourceLog>,
    #[serde(default)]
    countings: Vec<Counting>,
    /// Earlier releases could take any word of a hook, even a password, for its program.
    #[serde(default)]
    has_safe_hook_names: bool,
}

pub enum OnDisk {
    Whole(Part),
    /// Whole, but stored in an earlier format, or with names that have been scrubbed on reading.
    Old(Part),
    /// What is wrong with it.
    Damaged(String),
}

fn file_name(table: &str) -> String {
    format!("{}.parquet", table.trim_start_matches("logged_"))
}

fn checksum(bytes: &[u8]) -> String {
    format!("{:016x}", xxh3_64(bytes))
}

/// Fills `folder`, which nothing reads until it is renamed, and returns the part's id.
pub fn write(folder: &Path, part: &Part) -> Result<i64> {
    private::create_folder(folder)?;
    let frames = part.decode(|_| None)?.frames;
    let tables = Vec::from_iter(Logged::names().map(file_name).zip(frames));
    let checksums = tables.into_par_iter().map(|(name, frame)| {
        let bytes = parquet::in_groups(&frame)?;
        private::write(&folder.join(&name), &bytes)?;
        Ok((name, checksum(&bytes)))
    });
    let manifest = serde_json::to_vec(&Manifest {
        format_version: FORMAT_VERSION,
        checksums: checksums.collect::<Result<_>>()?,
        sources: part.sources.clone(),
        countings: part.countings.clone(),
        has_safe_hook_names: true,
    })?;
    private::write(&folder.join(MANIFEST), &manifest)?;
    private::sync_folder(folder)?;
    Ok(xxh3_64(&manifest) as i64)
}

pub fn tables_in(folder: &Path) -> Vec<StoredTable> {
    let path = |table| StoredTable::File(folder.join(file_name(table)));
    Logged::names().map(path).collect()
}

/// An error is a fault of the moment, such as a missing permission. It says nothing about the part.
pub fn read(folder: &Path, phrases: &Phrases) -> Result<OnDisk> {
    let load = |name: &str| match fs::read(folder.join(name)) {
        Err(error) if error.kind() == ErrorKind::NotFound => io::Result::Ok(Vec::new()),
        outcome => outcome,
    };
    let cannot_read = || format!("cannot read archive part {}", folder.display());
    let manifest = load(MANIFEST).with_context(cannot_read)?;
    check_version(&manifest, folder)?;
    let id = xxh3_64(&manifest) as i64;
    let Ok(manifest) = serde_json::from_slice::<Manifest>(&manifest) else {
        let fault = format!("{MANIFEST} is missing or cut off");
        return Ok(OnDisk::Damaged(fault));
    };
    for name in Logged::names().map(file_name) {
        let bytes = load(&name).with_context(cannot_read)?;
        if manifest.checksums.get(&name) != Some(&checksum(&bytes)) {
            let fault = format!("{name} is missing or fails its checksum");
            return Ok(OnDisk::Damaged(fault));
        }
    }
    if manifest.format_version == FORMAT_VERSION {
        let mut part = Part {
            id: Some(id),
            tables: tables_in(folder),
            sources: manifest.sources,
            countings: manifest.countings,
        };
        if manifest.has_safe_hook_names {
            return Ok(OnDisk::Whole(part));
        }
        scrub_hook_names(&mut part).with_context(cannot_read)?;
        return Ok(OnDisk::Old(part));
    }
    let frames = Logged::names().map(|table| parquet::read(load(&file_name(table))?));
    let mut frames: Vec<_> = frames.collect::<Result<_>>().with_context(cannot_read)?;
    let countings = format_1::upgrade(&mut frames, phrases).with_context(cannot_read)?;
    let logged = Logged::conformed(frames)?;
    Ok(OnDisk::Old(Part::new(logged, manifest.sources, countings)))
}

fn scrub_hook_names(part: &mut Part) -> Result<()> {
    let mut events = part.tables[EVENTS].rows(None)?;
    if events.schema().contains("note_name") {
        let of_hooks = [NoteKind::HookRun, NoteKind::HookSummary].map(NoteKind::name);
        let mut names = values::<Option<Name>>(&events, "note_name")?;
        for (name, kind) in names.iter_mut().zip(values::<Name>(&events, "kind")?) {
            if let Some(name) = name.as_mut().filter(|_| of_hooks.contains(&&*kind)) {
                *name = hooks::scrubbed(name).into();
            }
        }
        set_column(&mut events, "note_name", names.iter())?;
        part.tables[EVENTS] = StoredTable::Frame(events);
    }
    Ok(())
}

pub fn check_version(json: &[u8], folder: &Path) -> Result<()> {
    #[derive(Deserialize)]
    struct AnyFormat {
        format_version: u64,
    }
    let found = serde_json::from_slice(json).map_or(0, |file: AnyFormat| file.format_version);
    ensure!(
        found <= FORMAT_VERSION,
        "{} has archive format {found}, which is newer than this coalmine's ({FORMAT_VERSION}). \
         Upgrade coalmine, or pass --no-archive. Nothing was changed",
        folder.display()
    );
    Ok(())
}
