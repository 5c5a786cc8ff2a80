//! Collects rows from logs and archives, parsing only what no archive has yet.

use std::path::{Path, PathBuf};

use anyhow::{Error, Result, anyhow};

use super::damage::{NAMED, skipped_warnings, unknown_logs};
use super::intake::{self, Intake};
use super::own_archive::{OwnArchive, default_member};
use super::request::{Observer, Origin};
use super::scan::scan;
use super::{selection, team};
use crate::base::escape;
use crate::base::keys::{KeyMap, combine, key};
use crate::logs::agents::{self, Agent};
use crate::logs::jsonl::discover::{Discovery, Found};
use crate::logs::records::rules::Rules;
use crate::signals::counts;
use crate::store::archive::Archive;
use crate::store::rows::member::MemberRows;
use crate::store::rows::source::{self, source_key};

pub struct Gathered {
    pub histories: Vec<MemberRows>,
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
    pub rules: Rules,
}

impl Gathered {
    /// Stands for all the rows, and whose they are. `None` unless every one is in an archive.
    pub fn key(&self) -> Option<i64> {
        let of_one = |history: &MemberRows| {
            let about = serde_json::to_string(&(&history.member, &history.bridges)).ok()?;
            Some(combine(&[history.parts_key()?, key(&about)]))
        };
        let keys: Option<Vec<_>> = self.histories.iter().map(of_one).collect();
        Some(combine(&keys?))
    }
}

pub fn gather(origin: &Origin, rules: Rules, observer: &dyn Observer) -> Result<Gathered> {
    // Before our own archive is locked, so that two runs that read each other's cannot deadlock.
    let (mut histories, mut warnings) = other_archives(origin, &rules)?;
    let mut found = agents::find(&origin.roots);
    let mut own = OwnArchive::open(origin, !found.files.is_empty(), &rules)?;
    let (parsed_files, strangers) = update(&mut own, &mut found, &rules, observer)?;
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
    let own_folder = origin.archive.as_deref().unwrap_or(Path::new(""));
    let about_own = |text: &str| origin.about_archive(own_folder, text);
    warnings.extend(own.warnings.iter().map(|text| about_own(text)));
    let failure = own
        .failure
        .map(|error| anyhow!(about_own(&format!("{error:#}"))));

    let sources =
        Vec::from_iter(histories.iter().flat_map(|history| {
            source::latest(history.parts.iter().flat_map(|part| &part.sources))
        }));
    let read_for = |agents: &[&dyn Agent]| {
        let mut own = sources.clone();
        own.retain(|source| {
            let id = source.agent.as_deref().unwrap_or(agents::DEFAULT.id());
            agents.iter().any(|agent| agent.id() == id)
        });
        own
    };
    let intake = |agents: &[&dyn Agent]| Intake {
        archive_trouble: failure.is_some() || !warnings.is_empty(),
        ..intake::of_sources(&read_for(agents), &found.unread)
    };
    let (intakes, intake) = (chosen.chunks(1).map(intake).collect(), intake(&chosen));
    let paths = KeyMap::from_iter(found.files.iter().map(|file| (source_key(file), file)));
    let on_disk = Vec::from_iter(
        read_for(&chosen)
            .into_iter()
            .filter_map(|source| Some((&*paths.get(&source.key)?.path, &source.skipped))),
    );
    let name = |path: &Path| origin.shown(path, "a log");
    warnings.extend(skipped_warnings(&on_disk, &found.unread, &name, observer));
    warnings.iter().for_each(|warning| observer.warn(warning));
    if is_empty && !origin.may_be_empty {
        let ignored: Vec<_> = on_disk.iter().map(|(path, _)| *path).collect();
        return Err(failure.unwrap_or_else(|| nothing_found(origin, ignored)));
    }
    // Other commands than those on sessions may have a use for them.
    if !origin.may_be_empty {
        let paths = strangers
            .iter()
            .filter_map(|key| Some(&*paths.get(key)?.path));
        unknown_logs(paths.collect(), &name).inspect(|note| observer.note(note));
    }
    Ok(Gathered {
        histories,
        agents: chosen,
        intakes,
        intake,
        files: found.files,
        parsed_files,
        failure,
        rules,
    })
}

/// The archives that are only read, and their warnings.
fn other_archives(origin: &Origin, rules: &Rules) -> Result<(Vec<MemberRows>, Vec<String>)> {
    let (mut histories, mut warnings) = (Vec::new(), Vec::new());
    for folder in &origin.other_archives {
        let about = |text: &String| origin.about_archive(folder, text);
        let member = default_member(origin, std::slice::from_ref(folder));
        let mut other = Archive::open_to_read(folder, &member, &rules.phrases)
            .map_err(|error| anyhow!(about(&format!("{error:#}"))))?;
        if let Some(name) = origin.member.as_ref().filter(|_| origin.has_lone_archive()) {
            other.history.member.clone_from(name);
        }
        warnings.extend(other.warnings.iter().map(about));
        if origin.archive.is_some() {
            other.history.detach()?;
        }
        histories.push(other.history);
    }
    Ok((histories, warnings))
}

/// Parses the logs that `own` lacks, and returns how many those were, with the keys of those that no
/// agent knows.
fn update(
    own: &mut OwnArchive,
    found: &mut Discovery,
    rules: &Rules,
    observer: &dyn Observer,
) -> Result<(usize, Vec<i64>)> {
    let pending = source::to_read(&own.sources(), &found.files, &counts::counted_by(rules));
    let vacated = source::vacated(&own.sources(), &found.files);
    observer.scan_started(pending.iter().map(|file| file.bytes).sum());
    let progress = |bytes| observer.scanned(bytes);
    let mut strangers = Vec::new();
    let unread = scan(&pending, rules, &progress, |mut part| {
        for source in &mut part.sources {
            strangers.extend(source.agent.is_none().then_some(source.key));
            let former = source.opening_key.and_then(|opening| vacated.get(&opening));
            source.former_keys = former.into_iter().flatten().copied().collect();
        }
        own.add(part)
    });
    observer.scan_ended();
    found.unread.extend(unread?);
    Ok((pending.len(), strangers))
}

fn nothing_found(origin: &Origin, mut ignored: Vec<&Path>) -> Error {
    let show = |paths: &[&Path]| {
        let shown = |path: &&Path| escape::terminal(&origin.shown(path, "(not shown)"));
        Vec::from_iter(paths.iter().take(NAMED).map(shown)).join(", ")
    };
    let archives = origin.other_archives.iter().chain(&origin.archive);
    let searched = origin.roots.iter().chain(archives).map(PathBuf::as_path);
    let searched = show(&Vec::from_iter(searched));
    ignored.sort();
    let passed_over = match ignored.as_slice() {
        [] => String::new(),
        files => format!(" These hold no prompt or response: {}.", show(files)),
    };
    let wording = origin.agents.meant().wording();
    let others = if matches!(origin.agents, selection::Selection::One(_)) {
        ""
    } else {
        " There are none of another agent either."
    };
    anyhow!(
        "no {} session logs in {searched}.{others}{passed_over}\n\
         Pass the folder that holds them, or set {}. To see a report without logs, run: coalmine demo",
        wording.name,
        wording.folder_variable
    )
}
