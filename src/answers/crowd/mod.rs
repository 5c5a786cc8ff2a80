//! The page of a crowd or a team, and what a crowd adds to one person's report.

pub mod file;
pub mod folder;
pub mod identity;

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use chrono::{Days, NaiveDate};
use serde::Serialize;

use super::SCHEMA_VERSION;
use super::check::alert::Gist;
use crate::base::ranking::heaviest;
use crate::judge::change::State;
use crate::judge::crowd::changes;
use crate::judge::crowd::contribution::{self, Contribution};
use crate::judge::crowd::panel::{Calendar, Panel};
use crate::judge::crowd::shared::SharedChange;
use crate::judge::crowd::team;
use crate::judge::explain::incidents;
use crate::judge::explanation::ConfirmedIncident;
use crate::judge::judgement::{Asked, Judgement};
use crate::judge::series::cells::Cell;
use crate::judge::series::noise_table::BUILT_IN;
use crate::judge::series::samples::{Observed, Samples};
use crate::judge::stats::people::FEWEST_PEOPLE;
use crate::judge::subject::Subject;
use crate::judge::verdict::Conclusion;
use crate::logs::agents::Agent;
use crate::signals::READ_EDIT_RATIO;
use crate::store::tables::engine::Engine;
use crate::store::window::Window;
use folder::{BadFile, Folder};

/// A window under four weeks is set against the eight weeks before it.
const SHORT_WINDOW_DAYS: i64 = 28;
const BASELINE: Days = Days::new(56);

#[derive(Debug, Serialize)]
pub struct CrowdReport {
    pub schema_version: u32,
    pub agent: &'static str,
    #[serde(flatten)]
    pub conclusion: Conclusion,
    /// Those with any work in the window.
    pub people: usize,
    /// Those with enough days on both sides of its middle, or of its start where it is short.
    pub people_compared: usize,
    /// How many of those a shared change takes.
    pub people_needed: usize,
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    /// For a short window, the first of the days that it is set against.
    pub baseline_from: Option<NaiveDate>,
    pub changes: Vec<SharedChange>,
    /// For a short window, each signal in it and before it.
    pub against_baseline: Vec<Figure>,
    /// For a team, what each one's own history shows.
    pub members: Vec<Member>,
    /// Those that fit one of `changes`.
    pub incidents: Vec<&'static ConfirmedIncident>,
    pub bad_files: Vec<BadFile>,
    pub replaced_files: usize,
    pub unknown_agent_rows: usize,
}

#[derive(Debug, Serialize)]
pub struct Figure {
    pub signal: &'static str,
    pub part: Option<&'static str>,
    pub before: f64,
    pub after: f64,
    pub people: usize,
}

#[derive(Debug, Serialize)]
pub struct Member {
    pub member: String,
    #[serde(flatten)]
    pub conclusion: Conclusion,
    pub is_standing: bool,
    pub active_days: usize,
    /// Those for the worse, or of manner.
    pub changes: Vec<Gist>,
}

/// The window with the days that it is set against.
pub fn with_baseline(window: Window, today: NaiveDate) -> Window {
    let is_short = |first: &NaiveDate| {
        (window.last.unwrap_or(today) - *first).num_days() < SHORT_WINDOW_DAYS - 1
    };
    let earlier = window
        .first
        .filter(is_short)
        .and_then(|first| first.checked_sub_days(BASELINE));
    Window {
        first: earlier.or(window.first),
        ..window
    }
}

/// Agents are never pooled.
pub fn keep_agent(people: &mut Vec<Contribution>, agent: &dyn Agent) {
    people
        .iter_mut()
        .for_each(|person| person.rows.retain(|row| *row.labels.agent == *agent.id()));
    people.retain(|person| !person.rows.is_empty());
}

/// `judged` is `window` with its baseline. `members` are given for a team.
pub fn analyse(
    folder: Folder,
    members: Vec<Member>,
    agent: &dyn Agent,
    [window, judged]: [Window; 2],
) -> Result<CrowdReport> {
    let people = Vec::from_iter(&folder.people);
    let rows = || people.iter().flat_map(|person| &person.rows);
    let days = BTreeSet::from_iter(rows().map(|row| row.day));
    window.require_any(&days, "shared counts")?;
    let ends = |window: Window| {
        let mut own = days.range(window.bounds().0..=window.bounds().1).copied();
        own.clone().next().zip(own.next_back()).context("no days")
    };
    let ((first_day, last_day), (start, _)) = (ends(window)?, ends(judged)?);
    let (calendar, is_short) = (Calendar::new(start, last_day), start < first_day);
    let mut changes = changes::find(&people, calendar);
    changes.retain(|shared| shared.change.lasted_until(first_day));
    // Strangers' own levels are not shown.
    for shared in changes.iter_mut().filter(|_| members.is_empty()) {
        shared.members.clear();
    }

    let (mut against_baseline, mut people_compared) = (Vec::new(), 0);
    let split = if is_short {
        calendar.day(first_day)
    } else {
        calendar.days / 2
    };
    for (topic, _) in
        changes::topics().filter(|(topic, _)| is_short || topic.signal.id == READ_EDIT_RATIO)
    {
        let shifts = Panel::new(topic, &people, calendar).shifts(&(0..calendar.days), split);
        people_compared = people_compared.max(shifts.len());
        let levels = changes::typical_levels(&shifts, topic.signal).filter(|_| is_short);
        against_baseline.extend(levels.map(|[before, after]| Figure {
            signal: topic.signal.id,
            part: Some(topic.part).filter(|part| !part.is_empty()),
            before,
            after,
            people: shifts.len(),
        }));
    }
    let active = members.iter().filter(|member| member.active_days > 0);
    let own = Vec::from_iter(active.map(|member| &member.conclusion));
    let work = heaviest(rows().map(|row| ((row.day, &row.labels), 1.0))).into_iter();
    let work = Vec::from_iter(work.map(|((day, labels), people)| labels.cell(day, people)));
    let mut incidents =
        Vec::from_iter(changes.iter().filter_map(|SharedChange { change, .. }| {
            let is_of_model =
                |cell: &&Cell| change.model.as_ref().is_none_or(|own| *own == cell.model);
            let changed = work.iter().filter(|cell| change.side(cell) == Some(true));
            incidents::fitting(change, changed.filter(is_of_model))
        }));
    incidents.dedup();
    Ok(CrowdReport {
        schema_version: SCHEMA_VERSION,
        agent: agent.id(),
        conclusion: team::conclude(&changes, people_compared, &own),
        people: people
            .iter()
            .filter(|person| person.rows.iter().any(|row| window.contains(row.day)))
            .count(),
        people_compared,
        people_needed: FEWEST_PEOPLE,
        first_day,
        last_day,
        baseline_from: is_short.then_some(start),
        changes,
        against_baseline,
        incidents,
        members,
        bad_files: folder.bad_files,
        replaced_files: folder.replaced_files,
        unknown_agent_rows: folder.unknown_agents.values().sum(),
    })
}

impl CrowdReport {
    pub fn has_standing_change(&self) -> bool {
        let mut own = self.members.iter().flat_map(|member| &member.changes);
        self.changes
            .iter()
            .any(|shared| shared.change.is_standing_for_worse())
            || own.any(|gist| gist.state == State::Standing && gist.habits.is_empty())
    }
}

/// A team's counts, and each member judged alone. Changes that had ended before `window` are left out.
pub fn of_team(tables: &Engine, window: Window) -> Result<(Folder, Vec<Member>)> {
    let (mut folder, mut members, all) = (Folder::default(), Vec::new(), Observed::read(tables)?);
    for (member, rows) in contribution::by_member(tables)? {
        let own = Observed {
            cells: all
                .cells
                .iter()
                .filter(|cell| cell.member == member)
                .cloned()
                .collect(),
            observations: all.observations.clone(),
        };
        let samples = own.samples();
        let asked = Asked {
            split: None,
            shown_from: window.first,
        };
        let judgement = Judgement::new(&Subject::sessions(), &samples, &BUILT_IN, asked);
        let headline = judgement.conclusion.headline.as_ref();
        let worse = judgement.changes.iter();
        let worse =
            worse.filter(|change| change.is_of_concern() && change.same_evidence_as.is_none());
        members.push(Member {
            is_standing: headline.is_some_and(|change| change.state == State::Standing),
            conclusion: judgement.conclusion,
            active_days: samples
                .days
                .iter()
                .filter(|day| window.contains(**day))
                .count(),
            changes: worse.map(Gist::from).collect(),
            member: member.clone(),
        });
        folder.people.push(Contribution::new(member, &rows));
    }
    Ok((folder, members))
}

/// What others saw on one person's days.
#[derive(Debug, Serialize)]
pub struct Others {
    pub people: usize,
    /// Those for the worse or of manner, on a model of this person's.
    pub changes: Vec<SharedChange>,
}

/// `own` is the person's work.
pub fn others(people: &[Contribution], own: &Samples) -> Option<Others> {
    let (&first, &last) = own.days.first().zip(own.days.last())?;
    // Later days tell whether it ended.
    let calendar = Calendar::new(first - BASELINE, last + BASELINE);
    let mut changes = changes::find(&Vec::from_iter(people), calendar);
    changes.retain_mut(
        |SharedChange {
             change,
             models,
             members,
             ..
         }| {
            members.clear();
            let named = Vec::from_iter(models.iter().map(|model| &model.name).chain(&change.model));
            change.is_of_concern()
                && change.since <= last
                && change.lasted_until(first)
                && (named.is_empty() || own.cells.iter().any(|cell| named.contains(&&cell.model)))
        },
    );
    let was_there = |person: &&Contribution| {
        person
            .rows
            .iter()
            .any(|row| (first..=last).contains(&row.day))
    };
    Some(Others {
        people: people.iter().filter(was_there).count(),
        changes,
    })
}
