//! Collects rows from logs and archives, parsing only what no archive has yet.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};

use super::damage::{NAMED, skipped_warnings};
use super::intake::{self, Intake};
use super::own_archive::{OwnArchive, default_member};
use super::request::{Observer, Origin};
use super::scan::{scan, source_key};
use super::{selection, team};
use crate::base::escape;
use crate::logs::agents::{self, Agent};
use crate::logs::jsonl::discover::Found;
use crate::logs::records::rules::Rules;
use crate::signals::counts;
use crate::store::archive::Archive;
use crate::store::rows::stored::{self, History};

pub struct Gathered {
    pub histories: Vec<History>,
    /// Those that the rows are of, and never none.
    pub agents: Vec<&'static dyn Agent>,
    /// What was read for each of those.
    pub intakes: Vec<Intake>,
    /// The same for all of them together.
    pub intake: Intake,
    pub files: Vec<Found>,
    /// How many of them were new or had changed.
    pub parsed_files: usize,
    /// Why the archive could not be updated. The rows are complete all the same.
    pub failure: Option<Error>,
}

pub fn gather(origin: &Origin, rules: &Rules, observer: &dyn Observer) -> Result<Gathered> {
    let mut histories = Vec::new();
    let mut warnings = Vec::new();
    // Before the lock below is taken, so that two runs that read each other's archive cannot deadlock.
    for folder in &origin.other_archives {
        let member = default_member(origin, std::slice::from_ref(folder));
        let mut other = Archive::open_to_read(folder, &member, &rules.phrases)
            .map_err(|error| anyhow!(origin.about_archive(folder, &format!("{error:#}"))))?;
        if let Some(name) = origin.member.as_ref().filter(|_| origin.has_lone_archive()) {
            other.history.member.clone_from(name);
        }
        warnings.extend(
            other
                .warnings
                .iter()
                .map(|text| origin.about_archive(folder, text)),
        );
        if origin.archive.is_some() {
            other.history.detach()?;
        }
        histories.push(other.history);
    }

    let mut found = agents::find(&origin.roots);
    let mut own = OwnArchive::open(origin, !found.files.is_empty(), rules)?;
    let pending = own.not_yet_read(&found.files, &counts::counted_by(rules));
    let parsed_files = pending.len();
    observer.scan_started(pending.iter().map(|file| file.bytes).sum());
    let vacated = own.vacated(&found.files);
    let progress = |bytes| observer.scanned(bytes);
    let unread = scan(&pending, rules, &progress, |part| own.add(part, &vacated));
    observer.scan_ended();
    found.unread.extend(unread?);
    histories.push(own.finish(origin, observer)?);
    let members = team::settle_names(&mut histories);
    let is_alone = origin.has_lone_archive() && origin.archive.is_none();
    if !origin.other_archives.is_empty() && !is_alone {
        observer.note(&team::who_was_read(&members, origin.is_anonymous));
    }
    let (mut chosen, note) = origin.agents.among(&selection::agents_in(&histories)?);
    note.inspect(|note| observer.note(note));
    let is_empty = chosen.is_empty();
    if is_empty {
        chosen.push(origin.agents.meant());
    }
    let latest = histories
        .iter()
        .flat_map(|of| stored::latest_sources(&of.parts));
    let sources = Vec::from_iter(latest);
    let read_for = |agents: &[&dyn Agent]| {
        let ids = Vec::from_iter(agents.iter().map(|agent| agent.id()));
        let own = sources.iter().copied().filter(move |source| {
            ids.contains(&source.agent.as_deref().unwrap_or(agents::DEFAULT.id()))
        });
        Vec::from_iter(own)
    };
    let about_own =
        |text: &str| origin.about_archive(origin.archive.as_deref().unwrap_or(Path::new("")), text);
    warnings.extend(own.warnings.iter().map(|text| about_own(text)));
    let failure = own
        .failure
        .map(|failure| anyhow!(about_own(&format!("{failure:#}"))));

    let intake = |agents: &[&dyn Agent]| Intake {
        archive_trouble: failure.is_some() || !warnings.is_empty(),
        ..intake::of_sources(&read_for(agents), &found.unread)
    };
    let (intakes, intake) = (chosen.chunks(1).map(intake).collect(), intake(&chosen));
    let paths: HashMap<_, _> = found
        .files
        .iter()
        .map(|file| (source_key(file), &*file.path))
        .collect();
    let on_disk = || {
        read_for(&chosen)
            .into_iter()
            .filter_map(|source| Some((*paths.get(&source.key)?, source)))
    };
    warnings.extend(skipped_warnings(
        on_disk().map(|(path, source)| (path, &source.skipped)),
        &found.unread,
        &|path| origin.shown(path, "a log"),
        observer,
    ));
    warnings.iter().for_each(|warning| observer.warn(warning));
    if is_empty && !origin.may_be_empty {
        let ignored: Vec<_> = on_disk().map(|(path, _)| path).collect();
        return Err(failure.unwrap_or_else(|| nothing_found(origin, ignored)));
    }
    Ok(Gathered {
        histories,
        agents: chosen,
        intakes,
        intake,
        files: found.files,
        parsed_files,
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
