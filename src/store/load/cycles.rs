//! Reads cycle records, ours or another tool's, into the tables `logged_cycles` and `cycle_labels`.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use chrono::NaiveDate;
use polars::prelude::DataFrame;
use rayon::prelude::*;

use super::cycle_record::{CycleLabels, CycleReader, CycleRow};
use super::damage::skipped_warnings;
use super::intake::Intake;
use super::request::Observer;
use crate::base::columns::{ToFrame, set_column, values};
use crate::base::keys::{KeyMap, KeySet};
use crate::logs::jsonl::discover::{self, Found, Unread};
use crate::logs::jsonl::{self, Damage, Tally};
use crate::store::tables::engine::Input;
use crate::store::tables::queries::with_row_ids;
use crate::store::window::Window;

/// Records become frames so many at a time, so that they are never all held in both forms.
const BATCH_RECORDS: usize = 8192;
/// A cycle record names its probe early in its first line, or failing that, in one soon after.
const SNIFFED_BYTES: u64 = 64 << 10;

/// The files under `roots` that look like cycle records, told without parsing them.
pub fn among(roots: &[PathBuf]) -> Vec<PathBuf> {
    let names_a_probe = |file: &Found| {
        let mut start = Vec::new();
        let read = std::fs::File::open(&file.path)
            .and_then(|file| file.take(SNIFFED_BYTES).read_to_end(&mut start));
        let has = |word: &str| memchr::memmem::find(&start, word.as_bytes()).is_some();
        read.is_ok() && has("\"probe\"") && has("\"ok\"") && !has("\"sessionId\"")
    };
    let files = crate::logs::agents::find(roots).files.into_iter();
    files
        .filter(|file| file.bytes > 0 && names_a_probe(file))
        .map(|file| file.path)
        .collect()
}

#[derive(Default)]
pub struct Records {
    /// Those of other arms included.
    pub count: usize,
    frames: Vec<Result<DataFrame>>,
    rest: Vec<CycleRow>,
    labels: KeyMap<CycleLabels>,
    too_new: Option<f64>,
}

impl Records {
    fn push(&mut self, cycle: CycleRow) {
        self.rest.push(cycle);
        if self.rest.len() == BATCH_RECORDS {
            self.frames
                .push(CycleRow::frame(&std::mem::take(&mut self.rest)));
        }
    }

    fn append(&mut self, other: Self) {
        self.frames.extend(other.frames);
        self.labels.extend(other.labels);
        other.rest.into_iter().for_each(|cycle| self.push(cycle));
    }

    fn into_tables(self) -> Result<[Input; 2]> {
        let mut all = CycleRow::frame(&self.rest)?;
        for frame in self.frames {
            all.vstack_mut_owned(frame?)?;
        }
        let is_repeated = repeats(&all)?;
        set_column(&mut all, "is_repeated", is_repeated.iter())?;
        let labels = CycleLabels::frame(&Vec::from_iter(self.labels.into_values()))?;
        Ok([
            ("logged_cycles", with_row_ids(all)?),
            ("cycle_labels", labels),
        ])
    }
}

/// Whether each record has a copy. Grouping by so many keys would take more memory than the records.
fn repeats(records: &DataFrame) -> Result<Vec<bool>> {
    let keys: Vec<i64> = values(records, "record_key")?;
    let mut sorted = keys.clone();
    sorted.par_sort_unstable();
    let twice = sorted.windows(2).filter(|pair| pair[0] == pair[1]);
    let twice = KeySet::from_iter(twice.map(|pair| pair[0]));
    Ok(keys.iter().map(|key| twice.contains(key)).collect())
}

pub fn read_file(
    file: &Found,
    window: &Window,
    arm: Option<&str>,
) -> std::io::Result<(Records, Tally)> {
    let mut records = Records::default();
    let reader = || CycleReader::new(window.zone);
    let tally = jsonl::read(file, reader, &|_| {}, |reading, _| {
        records.count += 1;
        match reading {
            Ok((cycle, labels)) if arm.is_none() || labels.arm.as_deref() == arm => {
                let known = records.labels.entry(cycle.label_key);
                known.or_insert_with(|| (*labels).clone());
                records.push(cycle);
            }
            Ok(_) => {}
            Err(version) => records.too_new = records.too_new.or(Some(version)),
        }
    })?;
    Ok((records, tally))
}

/// The records under `roots`, of one `arm` if given, and the days that they cover.
pub fn load(
    roots: &[PathBuf],
    window: &Window,
    arm: Option<&str>,
    observer: &dyn Observer,
) -> Result<([Input; 2], Intake, BTreeSet<NaiveDate>)> {
    let mut found = discover::find(roots);
    let read = |file| read_file(file, window, arm);
    let outcomes: Vec<_> = found.files.par_iter().map(read).collect();

    let (mut cycles, mut skipped, mut intake) = (Records::default(), Vec::new(), Intake::default());
    for (file, outcome) in found.files.iter().zip(outcomes) {
        let (records, tally) = match outcome {
            Ok(read) => read,
            Err(error) => {
                found.unread.push(Unread::new(&file.path, error));
                continue;
            }
        };
        if let Some(version) = records.too_new {
            bail!(
                "{} has records of schema version {version}, which is newer than this coalmine reads. Upgrade coalmine",
                file.path.display()
            );
        }
        // Valid JSON with no cycle in it is a file of another kind, unless it is all there is.
        let is_foreign = records.count == 0 && tally.records > 0 && found.files.len() > 1;
        if is_foreign && !tally.skipped.0.contains_key(&Damage::NoTimestamp) {
            intake.ignored_files += 1;
            continue;
        }
        cycles.append(records);
        intake.files += 1;
        intake.skipped_lines += tally.skipped.lines();
        skipped.push((file.path.as_path(), tally.skipped));
    }
    intake.skipped_files = found.unread.len();
    let skipped = Vec::from_iter(skipped.iter().map(|(path, skipped)| (*path, skipped)));
    let name = |path: &Path| path.display().to_string();
    for warning in skipped_warnings(&skipped, &found.unread, &name, observer) {
        observer.warn(&warning);
    }
    let tables = cycles.into_tables()?;
    let mut days: Vec<NaiveDate> = values(&tables[0].1, "day")?;
    days.dedup();
    Ok((tables, intake, days.into_iter().collect()))
}
