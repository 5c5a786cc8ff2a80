//! The page of a crowd or a team, and what a crowd adds to one person's report.

use std::collections::BTreeSet;

use anyhow::{Context, Result};
use chrono::{Days, NaiveDate};
use serde::Serialize;

use super::SCHEMA_VERSION;
use super::gist::Gist;
use super::incidents::{self, Incident};
use crate::judge::assessment::Assessment;
use crate::judge::crowd::changes::{self, OwnLevels, SharedChange, Turnout};
use crate::judge::crowd::contribution::{self, Contribution};
use crate::judge::crowd::folder::{BadFile, Folder};
use crate::judge::crowd::panel::{Calendar, Panel, Topic};
use crate::judge::explain;
use crate::judge::noise_table::BUILT_IN;
use crate::judge::result::{Change, State, Verdict};
use crate::judge::samples::Observed;
use crate::judge::stats::people::FEWEST_PEOPLE;
use crate::logs::agents::Agent;
use crate::store::tables::engine::Engine;
use crate::store::window::Window;

/// A window under four weeks is set against the eight weeks before it.
const SHORT_WINDOW_DAYS: i64 = 28;
const BASELINE: Days = Days::new(56);

#[derive(Debug, Serialize)]
pub struct CrowdReport {
    pub schema_version: u32,
    pub agent: &'static str,
    #[serde(skip)]
    pub agent_name: &'static str,
    pub verdict: Verdict,
    /// Those with any work in the window.
    pub people: usize,
    /// Those with enough days on both sides of its middle, or of its start where it is short.
    pub people_compared: usize,
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    /// For a short window, the first of the days that it is set against.
    pub baseline_from: Option<NaiveDate>,
    pub changes: Vec<Told>,
    /// For a short window, each signal in it and before it.
    pub against_baseline: Vec<Figure>,
    /// For a team, what each one's own history shows.
    pub members: Vec<Member>,
    pub incidents: Vec<Incident>,
    pub bad_files: Vec<BadFile>,
    pub replaced_files: usize,
    pub unknown_agent_rows: usize,
}

#[derive(Debug, Serialize)]
pub struct Told {
    #[serde(flatten)]
    pub change: SharedChange,
    /// Empty unless it is a team's.
    pub members: Vec<OwnLevels>,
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
    pub verdict: Verdict,
    pub is_standing: bool,
    pub active_days: usize,
    /// Those for the worse.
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
    let ends = |of: Window| {
        let mut own = days.range(of.bounds().0..=of.bounds().1).copied();
        own.clone().next().zip(own.next_back()).context("no days")
    };
    let ((first_day, last_day), (start, _)) = (ends(window)?, ends(judged)?);
    let (calendar, is_short) = (Calendar::new(start, last_day), start < first_day);
    let mut changes = changes::find(&people, calendar);
    changes.retain(|change| change.until.is_none_or(|until| until >= first_day));

    let (mut against_baseline, mut people_compared) = (Vec::new(), 0);
    let split = if is_short {
        calendar.day(first_day)
    } else {
        calendar.days / 2
    };
    let is_wanted = |topic: &Topic| is_short || topic.signal.id == crate::signals::READ_EDIT_RATIO;
    for (topic, _) in changes::topics().filter(|of| is_wanted(&of.0)) {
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
    let own_verdicts = || {
        members
            .iter()
            .filter(|member| member.active_days > 0)
            .map(|member| member.verdict)
    };
    let verdict = if changes.iter().any(|change| change.is_regression)
        || own_verdicts().any(|own| own >= Verdict::SuspectedRegression)
    {
        Verdict::SuspectedRegression
    } else if people_compared >= FEWEST_PEOPLE || own_verdicts().max() == Some(Verdict::Holding) {
        Verdict::Holding
    } else {
        Verdict::Inconclusive
    };
    let tell = |mut change: SharedChange| Told {
        members: if members.is_empty() {
            Vec::new()
        } else {
            std::mem::take(&mut change.each)
        },
        change,
    };
    let in_window = rows().filter(|row| window.contains(row.day));
    Ok(CrowdReport {
        schema_version: SCHEMA_VERSION,
        agent: agent.id(),
        agent_name: agent.wording().name,
        verdict,
        people: people
            .iter()
            .filter(|of| of.rows.iter().any(|row| window.contains(row.day)))
            .count(),
        people_compared,
        first_day,
        last_day,
        baseline_from: is_short.then_some(start),
        changes: changes.into_iter().map(tell).collect(),
        against_baseline,
        incidents: incidents::met(
            agent.id(),
            in_window.map(|row| (row.day, &*row.labels.model)),
        )?,
        members,
        bad_files: folder.bad_files,
        replaced_files: folder.replaced_files,
        unknown_agent_rows: folder.unknown_agents.values().sum(),
    })
}

impl CrowdReport {
    pub fn standing_verdict(&self) -> Option<Verdict> {
        let is_shared = self
            .changes
            .iter()
            .any(|of| of.change.is_regression && of.change.state == State::Standing);
        let is_own = self
            .members
            .iter()
            .any(|of| of.is_standing && of.verdict >= Verdict::SuspectedRegression);
        (is_shared || is_own).then_some(self.verdict)
    }

    pub fn has_standing_change(&self) -> bool {
        let shared = self
            .changes
            .iter()
            .filter(|of| of.change.is_worse)
            .map(|of| of.change.state);
        let own = self
            .members
            .iter()
            .flat_map(|of| &of.changes)
            .map(|of| of.state);
        shared.chain(own).any(|state| state == State::Standing)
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
        let Assessment {
            outcome, changes, ..
        } = Assessment::new(&explain::sessions(), &samples, &BUILT_IN, None);
        let is_current = |of: &&Change| of.until.is_none_or(|until| until >= window.bounds().0);
        let is_past = outcome.headline.as_ref().is_some_and(|of| !is_current(&of));
        let worse = changes
            .iter()
            .filter(|of| of.is_worse && of.same_evidence_as.is_none());
        members.push(Member {
            verdict: if is_past {
                outcome.verdict.min(Verdict::Inconclusive)
            } else {
                outcome.verdict
            },
            is_standing: outcome
                .headline
                .is_some_and(|of| of.state == State::Standing),
            active_days: samples
                .days
                .iter()
                .filter(|day| window.contains(**day))
                .count(),
            changes: worse.filter(is_current).map(Gist::from).collect(),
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
    /// Those for the worse, on a model of this person's.
    pub changes: Vec<SharedChange>,
}

/// Whether others moved as `change` did, on its days and its model.
pub(super) fn turnout(change: &Change, others: &[&Contribution]) -> Option<Turnout> {
    let is_its = |of: &Topic| {
        of.signal.id == change.signal && change.part.is_none_or(|part| part == of.part)
    };
    let topic = Topic {
        model: change.model.as_deref(),
        ..changes::topics().map(|of| of.0).find(is_its)?
    };
    let calendar = Calendar::new(change.compared[0], change.compared[1]);
    let shifts =
        Panel::new(topic, others, calendar).shifts(&(0..calendar.days), calendar.day(change.since));
    Some(Turnout::of(
        &shifts,
        topic.signal,
        (change.after - change.before).signum(),
    ))
}

/// `days` are the person's first and last, and `models` those that they used.
pub(super) fn others(
    people: &[&Contribution],
    [first, last]: [NaiveDate; 2],
    models: &BTreeSet<&str>,
) -> Others {
    // Later days tell whether it ended.
    let calendar = Calendar::new(first - BASELINE, last + BASELINE);
    let mut changes = changes::find(people, calendar);
    changes.retain(|change| {
        let mut named = change
            .models
            .iter()
            .map(|of| &*of.name)
            .chain(change.model.as_deref())
            .peekable();
        change.is_worse
            && change.since <= last
            && change.until.is_none_or(|until| until >= first)
            && (named.peek().is_none() || named.any(|name| models.contains(name)))
    });
    let was_there = |person: &&&Contribution| {
        person
            .rows
            .iter()
            .any(|row| (first..=last).contains(&row.day))
    };
    Others {
        people: people.iter().filter(was_there).count(),
        changes,
    }
}
