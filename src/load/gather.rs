//! Collects rows from logs and archives, parsing only what no archive has yet.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};

use super::{Intake, Observer, Origin};
use crate::jsonl::Skipped;
use crate::jsonl::discover::{self, Found, Unread};
use crate::logs::{self, Source, rows};
use crate::tables::archive::{self, Archive};
use crate::tables::logged::Logged;
use crate::text::phrases::Phrases;

/// Warnings past this many are summed up, so that a damaged disk does not fill the screen.
const NAMED: usize = 5;

pub(crate) struct Gathered {
    pub logged: Logged,
    pub intake: Intake,
    pub files: Vec<Found>,
    /// How many of them were new or had changed.
    pub parsed_files: usize,
    /// Why the archive could not be updated. The rows are complete all the same.
    pub failure: Option<Error>,
}

pub(crate) fn gather(
    origin: &Origin,
    phrases: &Phrases,
    observer: &dyn Observer,
) -> Result<Gathered> {
    let mut all = Logged::empty()?;
    let mut warnings = Vec::new();
    // Before the lock below is taken, so that two runs that read each other's archive cannot deadlock.
    for folder in &origin.other_archives {
        let other = Archive::open_to_read(
            folder,
            &default_member(origin, std::slice::from_ref(folder)),
        )?;
        let mut logged = other.contents()?;
        logged.attribute_to(&other.member)?;
        all.append(logged)?;
        warnings.extend(other.warnings);
    }

    let mut found = discover::find(&origin.roots);
    // A first run that finds nothing should leave nothing behind.
    let folder = origin
        .archive
        .as_deref()
        .filter(|at| !found.files.is_empty() || archive::exists_at(at));
    let mut failure = None;
    let mut archive = None;
    if let Some(folder) = folder {
        let member = default_member(origin, &[folder.to_owned()]);
        match Archive::open_to_update(folder, origin.member.as_deref(), &member) {
            Ok(opened) => archive = Some(opened),
            // A read-only or full disk: what is there can still be read.
            Err(error) if error.root_cause().is::<std::io::Error>() => {
                if archive::exists_at(folder) {
                    archive = Some(Archive::open_to_read(folder, &member)?);
                }
                failure = Some(error);
            }
            Err(error) => return Err(error),
        }
    }

    let pending = not_yet_read(&found.files, archive.as_ref(), &logs::counted_by(phrases));
    observer.scan_started(pending.iter().map(|file| file.bytes).sum());
    let scan = logs::scan(&pending, phrases, &|bytes| observer.scanned(bytes));
    observer.scan_ended();
    found.unread.extend(scan.unread);
    let mut own = Logged::new(scan.rows, scan.sources)?;

    let mut member = origin
        .member
        .clone()
        .unwrap_or_else(|| default_member(origin, &origin.roots));
    match archive {
        Some(mut archive) if failure.is_none() => {
            if !own.sources.is_empty() {
                failure = archive.add(own).err();
            }
            if let Some(folder) = folder.filter(|_| archive.is_new && failure.is_none()) {
                observer.note(&first_run_note(folder));
            }
            own = archive.contents()?;
            member = archive.member;
            warnings.extend(archive.warnings);
        }
        Some(archive) => {
            let fresh = std::mem::replace(&mut own, archive.contents()?);
            own.append(fresh)?;
            own.keep_fullest()?;
            member = archive.member;
            warnings.extend(archive.warnings);
        }
        None => own.keep_fullest()?,
    }
    own.attribute_to(&member)?;
    all.append(own)?;

    let intake = Intake {
        archive_trouble: failure.is_some() || !warnings.is_empty(),
        ..intake(&all.sources, &found.unread)
    };
    let paths: HashMap<_, _> = found
        .files
        .iter()
        .map(|file| (logs::source_key(file), &*file.path))
        .collect();
    let on_disk = || {
        all.sources
            .iter()
            .filter_map(|source| Some((*paths.get(&source.key)?, source)))
    };
    warnings.extend(skipped_warnings(
        on_disk().map(|(path, source)| (path, &source.skipped)),
        &found.unread,
    ));
    warnings.iter().for_each(|warning| observer.warn(warning));
    if all.frames[0].height() == 0 && !origin.may_be_empty {
        let ignored: Vec<_> = on_disk().map(|(path, _)| path).collect();
        return Err(failure.unwrap_or_else(|| nothing_found(origin, ignored)));
    }
    Ok(Gathered {
        logged: all,
        intake,
        files: found.files,
        parsed_files: pending.len(),
        failure,
    })
}

/// Opaque, so that sharing an archive or an export shares no user or host name.
fn default_member(origin: &Origin, places: &[PathBuf]) -> String {
    let places: Vec<_> = places
        .iter()
        .map(|place| std::path::absolute(place).unwrap_or_default())
        .collect();
    format!(
        "member-{:06x}",
        rows::key(&format!("{}{places:?}", origin.machine)) & 0xff_ffff
    )
}

fn not_yet_read(files: &[Found], archive: Option<&Archive>, counted_by: &str) -> Vec<Found> {
    let known: HashMap<_, _> = archive
        .into_iter()
        .flat_map(Archive::sources)
        .map(|source| (source.key, source))
        .collect();
    let is_current = |file: &Found| {
        known.get(&logs::source_key(file)).is_some_and(|source| {
            (source.bytes, source.modified_ns, &*source.counted_by)
                == (file.bytes, file.modified_ns, counted_by)
        })
    };
    files
        .iter()
        .filter(|file| !is_current(file))
        .cloned()
        .collect()
}

fn intake(sources: &[Source], unread: &[Unread]) -> Intake {
    // A log that was moved is in the archive under both its paths.
    let mut seen = HashSet::new();
    let (logs, others): (Vec<_>, Vec<_>) = sources
        .iter()
        .filter(|source| {
            seen.insert((
                source.name_key,
                source.bytes,
                source.modified_ns,
                source.skipped.lines(),
            ))
        })
        .partition(|source| source.is_session_log);
    Intake {
        files: logs.len(),
        skipped_lines: logs.iter().map(|source| source.skipped.lines()).sum(),
        skipped_files: unread.len(),
        ignored_files: others.len(),
        archive_trouble: false,
    }
}

pub(crate) fn skipped_warnings<'a>(
    files: impl Iterator<Item = (&'a Path, &'a Skipped)>,
    unread: &[Unread],
) -> Vec<String> {
    let lines = files.flat_map(|(path, skipped)| {
        skipped.0.iter().map(move |(damage, found)| {
            let (count, why) = (found.lines, damage.describe());
            format!(
                "{}: skipped {count} line(s) {why}, first at line {}",
                path.display(),
                found.first_line
            )
        })
    });
    let mut lines: Vec<_> = lines.collect();
    lines.sort();
    let files = unread
        .iter()
        .map(|file| format!("{}: not read: {}", file.path.display(), file.reason));
    let mut warnings: Vec<_> = files.chain(lines).collect();
    if warnings.len() > NAMED {
        let more = warnings.split_off(NAMED).len();
        warnings.push(format!("and {more} more like these"));
    }
    warnings
}

fn first_run_note(folder: &Path) -> String {
    format!(
        "Started an archive in {}, since Claude Code deletes logs after 30 days.\n\
         It holds counts and ids, no text. Use --no-archive to go without, or delete the folder.",
        folder.display()
    )
}

fn nothing_found(origin: &Origin, mut ignored: Vec<&Path>) -> Error {
    let show = |paths: &mut dyn Iterator<Item = &Path>| {
        paths
            .take(NAMED)
            .map(|path| path.display().to_string())
            .collect::<Vec<_>>()
            .join(", ")
    };
    let searched = origin
        .roots
        .iter()
        .chain(&origin.other_archives)
        .chain(&origin.archive);
    let searched = show(&mut searched.map(PathBuf::as_path));
    ignored.sort();
    let passed_over = match ignored.as_slice() {
        [] => String::new(),
        files => format!(
            " These hold no prompt or response: {}.",
            show(&mut files.iter().copied())
        ),
    };
    anyhow!(
        "no Claude Code session logs in {searched}.{passed_over}\n\
         Pass the folder that holds them, or set CLAUDE_CONFIG_DIR. To see a report without logs, run: coalmine demo"
    )
}
