//! Where to look next for each change: sessions that show it, release notes that may bear on it,
//! and what is not its cause.

use std::path::PathBuf;

use anyhow::Result;
use chrono::NaiveDate;
use rayon::prelude::*;
use semver::Version;
use serde::Serialize;

use super::request_ids::{self, RequestIds};
use crate::answers::cost::month::Toll;
use crate::answers::sessions::levels::BySession;
use crate::answers::setup;
use crate::base::files;
use crate::base::text::one_line;
use crate::judge::change::{Change, VersionChange, VersionKind};
use crate::judge::compare::agents::{self, OtherAgent};
use crate::judge::crowd::changes;
use crate::judge::crowd::contribution::Contribution;
use crate::judge::crowd::shared::Turnout;
use crate::judge::explain;
use crate::judge::explanation::RuledOut;
use crate::judge::judgement::Judgement;
use crate::judge::series::noise_table::BUILT_IN;
use crate::judge::series::samples::Observed;
use crate::judge::series::track::Track;
use crate::signals::Definition;
use crate::store::load::Dataset;

const SESSIONS_SHOWN: usize = 3;
const NOTES_SHOWN: usize = 4;
const NOTE_CHARS: usize = 200;

/// What a report is asked for, beyond its logs.
#[derive(Clone, Default)]
pub struct Extras {
    /// A date to test in place of searching for one.
    pub split: Option<NaiveDate>,
    /// Where the release notes may be.
    pub changelogs: Vec<PathBuf>,
    /// Other people's counts of the same agent.
    pub crowd: Option<Vec<Contribution>>,
    /// The same person's work through other agents.
    pub other_agents: Vec<Dataset>,
    /// Read from the logs the ids of some requests around each change.
    pub has_request_ids: bool,
    pub is_for_dashboard: bool,
}

#[derive(Debug, Default, Serialize)]
pub struct WithLeads {
    #[serde(flatten)]
    pub change: Change,
    #[serde(flatten)]
    pub toll: Toll,
    pub sessions: Vec<Example>,
    pub release_notes: Vec<ReleaseNote>,
    /// Whether others moved likewise. `None` without a crowd, or for a signal that is not shared.
    pub crowd: Option<Turnout>,
    /// Those that ran the same model on both sides of its date.
    pub other_agents: Vec<OtherAgent>,
    pub ruled_out: Vec<RuledOut>,
    /// Only on request, and for a change for the worse or of manner.
    pub request_ids: Option<RequestIds>,
}

#[derive(Debug, Serialize)]
pub struct Example {
    pub session_id: String,
    pub day: NaiveDate,
    pub value: f64,
}

#[derive(Debug, Serialize)]
pub struct ReleaseNote {
    pub version: String,
    pub text: String,
}

pub fn add(judgement: &Judgement, dataset: &Dataset, extras: &Extras) -> Result<Vec<WithLeads>> {
    let mut changes = judgement.changes.clone();
    if dataset.logs.is_some() && setup::explains_any(&changes) {
        setup::name_items(&mut changes, &setup::alterations(dataset)?);
    }
    let has_changed = |id: &str| changes.iter().any(|change| change.signal == id);
    let by_session = dataset.logs.as_ref().filter(|_| !changes.is_empty());
    let by_session = by_session.map(|_| BySession::of_levels(&dataset.engine, has_changed));
    let mut by_session = by_session.transpose()?;
    let changelog = extras
        .changelogs
        .iter()
        .find_map(|path| files::read_text(path).ok());
    let others = extras.crowd.as_ref().map(Vec::from_iter);
    let requests = request_ids::Requests::read(dataset, extras.has_request_ids, &changes)?;
    let causes = &judgement.causes;
    let ruled_out = changes
        .par_iter()
        .map(|change| explain::ruled_out(change, causes));
    let ruled_out = Vec::from_par_iter(ruled_out);
    let elsewhere = extras.other_agents.iter().filter(|_| !changes.is_empty());
    let observed = elsewhere.map(|other| {
        Ok((
            other.agent.id(),
            Observed::read(&other.with_history()?.engine.apart())?,
        ))
    });
    let observed: Vec<_> = observed.collect::<Result<_>>()?;
    let elsewhere = Vec::from_iter(observed.iter().map(|(agent, own)| (*agent, own.samples())));
    let with_leads = |(change, ruled_out): (Change, _)| {
        let signal = change.definition();
        let by_session = by_session.as_mut().filter(|_| !signal.fractions.is_empty());
        let requests = requests.as_ref().filter(|_| change.is_of_concern());
        Ok(WithLeads {
            toll: Toll::default(),
            sessions: by_session.map_or(Ok(Vec::new()), |all| examples(&change, all))?,
            release_notes: notes(
                changelog.as_deref().unwrap_or(""),
                &change.coincides_with,
                signal,
            ),
            crowd: others
                .as_ref()
                .and_then(|others| changes::turnout(&change, others)),
            other_agents: elsewhere
                .iter()
                .filter_map(|(agent, samples)| {
                    agents::elsewhere(&change, (agent, samples), &BUILT_IN)
                })
                .collect(),
            ruled_out,
            request_ids: requests
                .map(|all| all.around(&change, dataset))
                .transpose()?,
            change,
        })
    };
    changes.into_iter().zip(ruled_out).map(with_leads).collect()
}

/// A change of an allowance is of no session or version.
pub fn of_account(change: Change, extras: &Extras) -> WithLeads {
    let others = extras.crowd.as_ref().map(Vec::from_iter);
    WithLeads {
        crowd: others.and_then(|others| changes::turnout(&change, &others)),
        change,
        ..WithLeads::default()
    }
}

fn examples(change: &Change, all: &mut BySession) -> Result<Vec<Example>> {
    all.observe(|id| id == change.signal)?;
    let track = Track::whole(change.definition(), &all.observed.samples(), &BUILT_IN);
    let on = |is_after: bool| {
        track.keeping(|sample| {
            let (cell, fraction) = (sample.cell, sample.fraction);
            change.side(cell) == Some(is_after)
                && change
                    .model
                    .as_ref()
                    .is_none_or(|model| *model == cell.model)
                && change.is_about(fraction)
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
    Ok(shown
        .map(|level| Example {
            session_id: level.session_id.to_owned(),
            day: level.first_day,
            value: level.value,
        })
        .collect())
}

/// The lines with one of the signal's words, in the releases that coincide or were skipped on the way.
fn notes(changelog: &str, coinciding: &[VersionChange], signal: &Definition) -> Vec<ReleaseNote> {
    let updates = Vec::from_iter(
        coinciding
            .iter()
            .filter(|change| change.kind == VersionKind::CliVersion),
    );
    let nearness = |version: &str| {
        updates.iter().position(|update| {
            let [from, own, to] =
                [&update.from, version, &update.to].map(|text| Version::parse(text).ok());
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
                    ReleaseNote {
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
