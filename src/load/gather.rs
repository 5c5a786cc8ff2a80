//! Collects rows from logs and archives, parsing only what no archive has yet.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};

use super::intake::{self, Intake, NAMED, skipped_warnings};
use super::own_archive::{OwnArchive, default_member};
use super::request::{Observer, Origin};
use super::scan::{scan, source_key};
use super::team::{self, History};
use crate::agents::{self, Agent};
use crate::counts;
use crate::jsonl::discover::Found;
use crate::records::rules::Rules;
use crate::tables::archive::Archive;
use crate::tables::logged::Logged;
use crate::text::escape;

pub(crate) struct Gathered {
    pub logged: Logged,
    /// Those that the rows are of, and never none.
    pub agents: Vec<&'static dyn Agent>,
    pub intake: Intake,
    pub files: Vec<Found>,
    /// How many of them were new or had changed.
    pub parsed_files: usize,
    /// Why the archive could not be updated. The rows are complete all the same.
    pub failure: Option<Error>,
}

pub(crate) fn gather(origin: &Origin, rules: &Rules, observer: &dyn Observer) -> Result<Gathered> {
    let mut histories = Vec::new();
    let mut warnings = Vec::new();
    // Anything else that is read may hold a copy of any row.
    let is_alone = origin.has_lone_archive() && origin.archive.is_none();
    let times = origin.times.as_ref().filter(|_| is_alone);
    // Before the lock below is taken, so that two runs that read each other's archive cannot deadlock.
    for folder in &origin.other_archives {
        let member = default_member(origin, std::slice::from_ref(folder));
        let mut other = Archive::open_to_read(folder, &member, &rules.phrases)
            .map_err(|error| anyhow!(origin.about_archive(folder, &format!("{error:#}"))))?;
        if let Some(name) = origin.member.as_ref().filter(|_| origin.has_lone_archive()) {
            other.member.clone_from(name);
        }
        warnings.extend(
            other
                .warnings
                .iter()
                .map(|text| origin.about_archive(folder, text)),
        );
        histories.push(History::of(other, times)?);
    }

    let mut found = agents::find(&origin.roots);
    let mut own = OwnArchive::open(origin, !found.files.is_empty(), rules)?;
    let pending = own.not_yet_read(&found.files, &counts::counted_by(rules));
    observer.scan_started(pending.iter().map(|file| file.bytes).sum());
    let mut scan = scan(&pending, rules, &|bytes| observer.scanned(bytes));
    observer.scan_ended();
    found.unread.append(&mut scan.unread);
    histories.push(own.update(scan.into_logged(rules)?, &found.files, origin, observer)?);
    let (mut all, members) = team::together(histories)?;
    if !origin.other_archives.is_empty() && !is_alone {
        observer.note(&team::who_was_read(&members, origin.is_anonymous));
    }
    let (mut chosen, note) = origin.agents.among(&all.frames[0])?;
    note.inspect(|note| observer.note(note));
    if chosen.is_empty() {
        chosen.push(origin.agents.meant());
    }
    if let [only] = chosen[..] {
        all.keep_agent(only.id(), agents::DEFAULT.id())?;
    }
    let about_own =
        |text: &str| origin.about_archive(origin.archive.as_deref().unwrap_or(Path::new("")), text);
    warnings.extend(own.warnings.iter().map(|text| about_own(text)));
    let failure = own
        .failure
        .map(|failure| anyhow!(about_own(&format!("{failure:#}"))));

    let intake = Intake {
        archive_trouble: failure.is_some() || !warnings.is_empty(),
        ..intake::of_sources(&all.sources, &found.unread)
    };
    let paths: HashMap<_, _> = found
        .files
        .iter()
        .map(|file| (source_key(file), &*file.path))
        .collect();
    let on_disk = || {
        all.sources
            .iter()
            .filter_map(|source| Some((*paths.get(&source.key)?, source)))
    };
    warnings.extend(skipped_warnings(
        on_disk().map(|(path, source)| (path, &source.skipped)),
        &found.unread,
        &|path| origin.shown(path, "a log"),
    ));
    warnings.iter().for_each(|warning| observer.warn(warning));
    if all.frames[0].height() == 0 && !origin.may_be_empty {
        let ignored: Vec<_> = on_disk().map(|(path, _)| path).collect();
        return Err(failure.unwrap_or_else(|| nothing_found(origin, ignored)));
    }
    Ok(Gathered {
        logged: all,
        agents: chosen,
        intake,
        files: found.files,
        parsed_files: pending.len(),
        failure,
    })
}

fn nothing_found(origin: &Origin, mut ignored: Vec<&Path>) -> Error {
    let show = |paths: &mut dyn Iterator<Item = &Path>| {
        paths
            .take(NAMED)
            .map(|path| escape::terminal(&origin.shown(path, "(not shown)")))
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
    let wording = origin.agents.meant().wording();
    anyhow!(
        "no {} session logs in {searched}.{passed_over}\n\
         Pass the folder that holds them, or set {}. To see a report without logs, run: coalmine demo",
        wording.name,
        wording.folder_variable
    )
}
