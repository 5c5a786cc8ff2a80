//! Where to look next for each change: sessions that show it, release notes that may bear on it,
//! and what is not its cause.

use std::path::PathBuf;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::by_session::BySession;
use crate::base::files;
use crate::base::text::one_line;
use crate::judge::cause::Causes;
use crate::judge::crowd::changes::Turnout;
use crate::judge::explain;
use crate::judge::explanation::RuledOut;
use crate::judge::noise_table::BUILT_IN;
use crate::judge::result::{Change, VersionChange, VersionKind};
use crate::judge::track::Track;
use crate::signals::{self, Definition};
use crate::store::load::Dataset;

const SESSIONS_SHOWN: usize = 3;
const NOTES_SHOWN: usize = 4;
const NOTE_CHARS: usize = 200;

#[derive(Debug, Serialize)]
pub struct WithLeads {
    #[serde(flatten)]
    pub change: Change,
    pub sessions: Vec<Example>,
    pub release_notes: Vec<Note>,
    /// Whether others moved likewise. `None` without a crowd, or for a signal that is not shared.
    pub crowd: Option<Turnout>,
    pub ruled_out: Vec<RuledOut>,
    /// Only on request, and for a change for the worse.
    pub request_ids: Option<RequestIds>,
}

#[derive(Debug, Default, Serialize)]
pub struct RequestIds {
    pub before: Vec<RequestId>,
    pub after: Vec<RequestId>,
}

#[derive(Debug, Serialize)]
pub struct RequestId {
    pub day: NaiveDate,
    pub id: String,
}

#[derive(Debug, Serialize)]
pub struct Example {
    /// `None` in an anonymous report.
    pub session_id: Option<String>,
    pub day: NaiveDate,
    pub value: f64,
}

#[derive(Debug, Serialize)]
pub struct Note {
    pub version: String,
    pub text: String,
}

/// The first of `changelogs` that can be read is quoted.
pub(super) fn add(
    changes: Vec<Change>,
    causes: &Causes,
    dataset: &Dataset,
    changelogs: &[PathBuf],
    is_anonymous: bool,
) -> Result<Vec<WithLeads>> {
    if changes.is_empty() {
        return Ok(Vec::new());
    }
    let mut by_session = dataset
        .logs
        .as_ref()
        .map(|_| {
            BySession::of_levels(&dataset.engine, |id| {
                changes.iter().any(|change| change.signal == id)
            })
        })
        .transpose()?;
    let changelog = changelogs
        .iter()
        .find_map(|path| files::read_text(path).ok())
        .unwrap_or_default();
    let mut told = Vec::new();
    for change in changes {
        let Some(signal) = signals::find(change.signal) else {
            continue;
        };
        let mut sessions = Vec::new();
        if let Some(all) = by_session.as_mut().filter(|_| !signal.fractions.is_empty()) {
            all.observe(|id| id == signal.id)?;
            let samples = all.observed.samples();
            sessions = examples_of(&change, all, &Track::whole(signal, &samples, &BUILT_IN));
        }
        sessions
            .iter_mut()
            .filter(|_| is_anonymous)
            .for_each(|example| example.session_id = None);
        told.push(WithLeads {
            release_notes: notes(&changelog, &change.coincides_with, signal),
            sessions,
            crowd: None,
            ruled_out: explain::ruled_out(&change, causes),
            request_ids: None,
            change,
        });
    }
    Ok(told)
}

fn examples_of(change: &Change, all: &BySession, track: &Track) -> Vec<Example> {
    let on = |is_after: bool| {
        track.keeping(|sample| {
            let (cell, fraction) = (sample.cell, sample.fraction);
            (change.compared[0]..=change.compared[1]).contains(&cell.day)
                && (cell.day >= change.since) == is_after
                && change
                    .model
                    .as_ref()
                    .is_none_or(|model| *model == cell.model)
                && change
                    .member
                    .as_ref()
                    .is_none_or(|member| *member == cell.member)
                && change
                    .part
                    .is_none_or(|part| part == fraction.part || part == fraction.unit)
        })
    };
    let (mut levels, has_risen) = (
        all.levels(&on(true), &on(false)),
        change.after > change.before,
    );
    levels.retain(|level| level.rank != 1.0 && (level.rank > 1.0) == has_risen);
    if !has_risen {
        levels.reverse();
    }
    let shown = levels.iter().take(SESSIONS_SHOWN);
    shown
        .map(|level| Example {
            session_id: Some(level.session_id.to_owned()),
            day: level.first_day,
            value: level.value,
        })
        .collect()
}

fn numbers(version: &str) -> Option<Vec<u32>> {
    version
        .trim_start_matches('v')
        .split('.')
        .map(|part| part.parse().ok())
        .collect()
}

/// The lines with one of the signal's words, in the releases that coincide or were skipped on the way.
fn notes(changelog: &str, coinciding: &[VersionChange], signal: &Definition) -> Vec<Note> {
    let updates = Vec::from_iter(
        coinciding
            .iter()
            .filter(|change| change.kind == VersionKind::CliVersion),
    );
    let nearness = |version: &str| {
        updates.iter().position(|update| {
            let [from, own, to] = [&update.from, version, &update.to].map(numbers);
            version == update.to || (from.is_some() && from < own && own < to)
        })
    };
    let (mut found, mut release) = (Vec::new(), None);
    for line in changelog.lines().map(str::trim) {
        if let Some(heading) = line.strip_prefix("## ") {
            let version = heading
                .split_whitespace()
                .next()
                .unwrap_or_default()
                .trim_matches(['[', ']'])
                .trim_start_matches('v');
            release = nearness(version).map(|nearness| (nearness, version));
        } else if let Some((nearness, version)) = release.filter(|_| !line.starts_with('#')) {
            let lower = line.to_lowercase();
            let words = signal
                .keywords
                .iter()
                .filter(|word| lower.contains(**word))
                .count();
            let text = one_line(line.trim_start_matches(['-', '*', ' ']), NOTE_CHARS);
            found.extend((words > 0).then(|| {
                (
                    (nearness, usize::MAX - words),
                    Note {
                        version: version.to_owned(),
                        text,
                    },
                )
            }));
        }
    }
    found.sort_by_key(|(order, _)| *order);
    found
        .into_iter()
        .take(NOTES_SHOWN)
        .map(|(_, note)| note)
        .collect()
}
