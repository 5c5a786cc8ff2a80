//! Reads cycle records, ours or another tool's, into the tables `logged_cycles` and `cycle_labels`.

use std::collections::BTreeSet;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, bail};
use chrono::NaiveDate;
use polars::prelude::DataFrame;
use rayon::prelude::*;

use super::damage::skipped_warnings;
use super::intake::Intake;
use super::request::Observer;
use crate::base::columns::{Name, Timestamp, ToFrame, column, input_row, values};
use crate::base::keys::{KeyMap, combine, key};
use crate::logs::jsonl::discover::{self, Found, Unread};
use crate::logs::jsonl::{self, Damage, Dialect, Extract, Json, Tally};
use crate::logs::text::redact::redact;
use crate::store::tables::engine::Input;
use crate::store::tables::queries::with_row_ids;
use crate::store::window::{self, Window};

/// Records become frames so many at a time, so that they are never all held in both forms.
const BATCH_RECORDS: usize = 8192;
const NEWEST_SCHEMA: f64 = 1.0;
/// A cycle record names its probe early in its first line, or failing that, in one soon after.
const SNIFFED_BYTES: u64 = 64 << 10;

input_row! {
    pub struct Cycle {
        timestamp: Timestamp,
        day: NaiveDate,
        label_key: i64,
        ok: bool,
        http_status: Option<i32>,
        response_ms: Option<f64>,
        score: Option<i32>,
        /// Of two copies of a record, the one that has a response time is kept.
        is_bare: bool,
        /// Of its arm, probe and time, which its copies share.
        record_key: i64,
    }
}

input_row! {
    /// The names that many records share. Beside each record they would be two thirds of its size.
    #[derive(Clone)]
    pub struct Labels {
        labelled_key: i64,
        arm: Option<Name>,
        probe: Name,
        source: Option<Name>,
        release: Option<Name>,
        status: Option<Name>,
    }
}

struct Reader<'a> {
    window: &'a Window,
    names: KeyMap<Name>,
    labels: KeyMap<Arc<Labels>>,
}

/// A record, or the schema version of one that this coalmine is too old to read.
type Reading = Result<(Cycle, Arc<Labels>), f64>;

impl Extract for Reader<'_> {
    type Item = Reading;

    fn dialect(&self) -> Dialect {
        Dialect {
            abridge: None,
            stands_alone: |object| object.get("probe").str().is_some(),
        }
    }

    fn extract(&mut self, record: Json, cycles: &mut Vec<Reading>) -> Result<(), Damage> {
        let mut name = |field: &str| {
            let value = record.get(field);
            let text = value
                .name()
                .map(str::to_owned)
                .or_else(|| value.number().map(|number| number.to_string()))?;
            Some(
                self.names
                    .entry(key(&text))
                    .or_insert_with(|| redact_name(field, &text).into())
                    .clone(),
            )
        };
        let number = |field| match record.get(field) {
            value if value.is_null() || value.str() == Some("") => Ok(None),
            value => value
                .number()
                .filter(|number| (0.0..1e12).contains(number))
                .map(Some)
                .ok_or(Damage::BadField),
        };
        let probe = name("probe").ok_or(Damage::BadField)?;
        let source = name("source");
        let version = record
            .get("schema_version")
            .number()
            .filter(|&version| version > NEWEST_SCHEMA);
        if let Some(version) =
            version.filter(|_| matches!(source.as_deref(), Some("canary" | "synthetics")))
        {
            cycles.push(Err(version));
            return Ok(());
        }
        let timestamp = Timestamp(
            record
                .get("timestamp")
                .timestamp_ms()
                .ok_or(Damage::NoTimestamp)?,
        );
        let as_digit = || {
            record
                .get("ok")
                .number()
                .filter(|digit| [0.0, 1.0].contains(digit))
                .map(|digit| digit == 1.0)
        };
        let ok = record
            .get("ok")
            .bool()
            .or_else(as_digit)
            .ok_or(Damage::BadField)?;
        // A check that failed often has a word, such as "timeout", where its numbers would be.
        let number =
            |field| number(field).or_else(|damage| if ok { Err(damage) } else { Ok(None) });
        let response_ms = number("response_ms")?;
        let [arm, release, status] = ["arm", "release", "status"].map(name);
        let [of_arm, of_source, of_release, of_status] =
            [&arm, &source, &release, &status].map(|of| of.as_deref().map_or(0, key));
        let label_key = combine(&[of_arm, key(&probe), of_source, of_release, of_status]);
        let cycle = Cycle {
            record_key: combine(&[of_arm, key(&probe), timestamp.0]),
            timestamp,
            day: window::local(timestamp, self.window.zone).date(),
            label_key,
            ok,
            http_status: number("http_status")?.map(|status| status as i32),
            response_ms,
            score: record.get("score").number().map(|score| score as i32),
            is_bare: response_ms.is_none(),
        };
        let labels = || {
            Arc::new(Labels {
                labelled_key: label_key,
                arm,
                probe,
                source,
                release,
                status,
            })
        };
        cycles.push(Ok((
            cycle,
            self.labels.entry(label_key).or_insert_with(labels).clone(),
        )));
        Ok(())
    }
}

/// A release is often a commit hash, which is no secret. A probe may be named by its URL.
fn redact_name(field: &str, text: &str) -> String {
    let safe = if field == "probe" {
        redact(text)
    } else {
        text.to_owned()
    };
    if safe == text {
        safe
    } else {
        format!("{safe} ({:04x})", key(text) as u16)
    }
}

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
    rest: Vec<Cycle>,
    labels: KeyMap<Labels>,
    too_new: Option<f64>,
}

impl Records {
    fn push(&mut self, cycle: Cycle) {
        self.rest.push(cycle);
        if self.rest.len() == BATCH_RECORDS {
            self.frames
                .push(Cycle::frame(&std::mem::take(&mut self.rest)));
        }
    }

    fn append(&mut self, other: Self) {
        self.frames.extend(other.frames);
        self.labels.extend(other.labels);
        other.rest.into_iter().for_each(|cycle| self.push(cycle));
    }

    fn into_tables(self) -> Result<[Input; 2]> {
        let mut all = Cycle::frame(&self.rest)?;
        for frame in self.frames {
            all.vstack_mut_owned(frame?)?;
        }
        all.with_column(column("is_repeated", repeats(&all)?.iter())?)?;
        let labels = Labels::frame(&Vec::from_iter(self.labels.into_values()))?;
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
    let twice: KeyMap<()> = twice.map(|pair| (pair[0], ())).collect();
    Ok(keys.iter().map(|key| twice.contains_key(key)).collect())
}

pub fn read_file(
    file: &Found,
    window: &Window,
    arm: Option<&str>,
) -> std::io::Result<(Records, Tally)> {
    let mut records = Records::default();
    let reader = || Reader {
        window,
        names: KeyMap::default(),
        labels: KeyMap::default(),
    };
    let tally = jsonl::read(file, reader, &|_| {}, |reading, _| {
        records.count += 1;
        match reading {
            Ok((cycle, labels)) if arm.is_none() || labels.arm.as_deref() == arm => {
                records
                    .labels
                    .entry(cycle.label_key)
                    .or_insert_with(|| (*labels).clone());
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
    let outcomes: Vec<_> = found
        .files
        .par_iter()
        .map(|file| read_file(file, window, arm))
        .collect();

    let (mut cycles, mut skipped, mut intake) = (Records::default(), Vec::new(), Intake::default());
    for (file, outcome) in found.files.iter().zip(outcomes) {
        match outcome {
            Err(error) => found.unread.push(Unread::new(&file.path, error)),
            // Valid JSON with no cycle in it is a file of another kind, unless it is all there is.
            Ok((readings, tally))
                if readings.count == 0
                    && tally.records > 0
                    && found.files.len() > 1
                    && !tally.skipped.0.contains_key(&Damage::NoTimestamp) =>
            {
                intake.ignored_files += 1;
            }
            Ok((readings, tally)) => {
                match readings.too_new {
                    None => cycles.append(readings),
                    Some(version) => bail!(
                        "{} has records of schema version {version}, which is newer than this coalmine reads. Upgrade coalmine",
                        file.path.display()
                    ),
                }
                intake.files += 1;
                intake.skipped_lines += tally.skipped.lines();
                skipped.push((file.path.as_path(), tally.skipped));
            }
        }
    }
    intake.skipped_files = found.unread.len();
    for warning in skipped_warnings(
        skipped.iter().map(|(path, skipped)| (*path, skipped)),
        &found.unread,
        &|path| path.display().to_string(),
        observer,
    ) {
        observer.warn(&warning);
    }
    let tables = cycles.into_tables()?;
    let mut days: Vec<NaiveDate> = values(&tables[0].1, "day")?;
    days.dedup();
    Ok((tables, intake, days.into_iter().collect()))
}
