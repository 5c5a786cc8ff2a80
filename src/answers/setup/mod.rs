//! `setup`: what a session loads, against what is used. Sizes are estimated from characters.

mod carrying;
mod changes;
mod items;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::metered::Timeline;
use super::naming::{NOT_SHOWN, numbered};
use super::{SCHEMA_VERSION, usage};
use crate::base::columns::result_row;
use crate::logs::records::notes::server_of;
use crate::store::load::Dataset;
use changes::LoggedDays;
pub use changes::{SetupChange, Turn};
pub use items::ItemKind;
use items::Sightings;

const MONTH_DAYS: f64 = 30.0;
const MOST_TO_REMOVE: usize = 5;
/// The agent's own commands are logged as skills are, and are no part of a set-up.
const BUILT_IN_COMMANDS: &str = "clear compact model effort fast context cost usage status help exit \
    resume rename config login logout mcp plugin hooks agents memory permissions add-dir doctor ide rewind";

#[derive(Debug, Serialize)]
pub struct Setup {
    pub schema_version: u32,
    pub timezone: &'static str,
    /// From the first response to the last. Figures for a month are at their pace.
    pub days: i64,
    pub sessions: usize,
    /// Those whose logs list what they loaded. The others are "not logged", and add no cost.
    pub logged_sessions: usize,
    pub unpriced_models: Vec<String>,
    pub mcp_servers: Vec<Item>,
    pub skills: Vec<Item>,
    pub hooks: Vec<Item>,
    pub instructions: Vec<Item>,
    pub changes: Vec<SetupChange>,
    /// Still loaded and never used, the dearest first.
    pub remove_first: Vec<Item>,
    /// How to do that.
    pub advice: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct Item {
    pub kind: ItemKind,
    pub name: String,
    /// Calls of a server's tools, uses of a skill, logged runs of a hook, or loads of a file.
    pub uses: i64,
    pub sessions: usize,
    /// In each session for a server or a skill, and at each use for the rest.
    pub tokens: Option<f64>,
    pub usd_per_month: Option<f64>,
    /// Of a hook, in all and in a month.
    pub seconds: Option<f64>,
    pub minutes_per_month: Option<f64>,
    pub first_day: Option<NaiveDate>,
    pub last_day: Option<NaiveDate>,
    pub is_removed: bool,
}

result_row! {
    struct ToolUses { tool: String, calls: i64, }
}

pub fn analyse(dataset: &Dataset, is_anonymous: bool) -> Result<Setup> {
    Ok(Setup {
        unpriced_models: usage::unpriced_models(&dataset.engine)?,
        ..survey(dataset, &Timeline::read(dataset)?, is_anonymous)?
    })
}

pub(super) fn changes(dataset: &Dataset, is_anonymous: bool) -> Result<Vec<SetupChange>> {
    Ok(survey(dataset, &Timeline::of_notes(dataset)?, is_anonymous)?.changes)
}

fn survey(dataset: &Dataset, timeline: &Timeline, is_anonymous: bool) -> Result<Setup> {
    let tools = dataset.engine.rows::<ToolUses>("tool_uses")?;
    let mut seen = items::gather(timeline);
    for (server, calls) in tools
        .iter()
        .filter_map(|of| Some((server_of(&of.tool)?, of.calls)))
    {
        seen.entry((ItemKind::McpServer, server)).or_default().uses += calls;
    }
    seen.retain(|(kind, name), of| {
        *kind != ItemKind::Skill
            || !of.days.is_empty()
            || !BUILT_IN_COMMANDS.split(' ').any(|own| own == *name)
    });

    let (mut logged, mut names) = (LoggedDays::new(), BTreeMap::<_, BTreeSet<String>>::new());
    for (&(kind, name), of) in &seen {
        names.entry(kind).or_default().insert(name.to_owned());
        for project in &of.projects {
            logged.entry((kind, project)).or_default().extend(&of.days);
        }
    }
    let all_days = || timeline.responses.iter().map(|row| row.day);
    let days = all_days()
        .max()
        .zip(all_days().min())
        .map_or(0, |(last, first)| (last - first).num_days() + 1);
    let (mut items, mut changes) = (Vec::new(), Vec::new());
    for (&(kind, name), of) in &seen {
        let mut turns = changes::turns(kind, of, &logged);
        // Hooks that have only their event for a name may be any, even this one before it had its own.
        let event = name.split(' ').next().filter(|_| kind == ItemKind::Hook);
        if let Some(unnamed) = event.and_then(|event| seen.get(&(kind, event))) {
            let is_renamed = |day| unnamed.days.last().is_some_and(|last| *last <= day);
            turns.retain(|&(day, turn)| {
                event != Some(name) && !(turn == Turn::Added && is_renamed(day))
            });
        }
        let name = match (is_anonymous, kind.noun().trim()) {
            (false, _) => name.to_owned(),
            (true, "") => numbered("file", &names[&kind], name),
            (true, noun) => numbered(noun, &names[&kind], name),
        };
        let is_removed = turns.iter().any(|turn| turn.1 == Turn::Removed);
        changes.extend(turns.into_iter().map(|(day, change)| SetupChange {
            day,
            change,
            kind,
            name: name.clone(),
            tokens: of.tokens().unwrap_or(0.0),
        }));
        items.push(item(
            kind,
            name,
            of,
            MONTH_DAYS / days.max(1) as f64,
            is_removed,
        ));
    }
    changes.sort_by_key(|change| (change.day, change.change, change.kind));
    let weight =
        |item: &Item| [item.minutes_per_month, item.usd_per_month].map(|of| of.unwrap_or(0.0));
    items.sort_by(|a, b| {
        weight(b)
            .partial_cmp(&weight(a))
            .unwrap_or(std::cmp::Ordering::Equal)
    });

    let of_kind = |kind| Vec::from_iter(items.iter().filter(|item| item.kind == kind).cloned());
    let is_listed = |kind| matches!(kind, ItemKind::McpServer | ItemKind::Skill);
    let unused = items
        .iter()
        .filter(|of| is_listed(of.kind) && of.uses == 0 && !of.is_removed);
    let listings = seen.iter().filter(|of| is_listed(of.0.0));
    Ok(Setup {
        schema_version: SCHEMA_VERSION,
        timezone: if is_anonymous {
            NOT_SHOWN
        } else {
            dataset.window.zone.name()
        },
        days,
        sessions: BTreeSet::from_iter(timeline.responses.iter().map(|row| &row.session_id)).len(),
        logged_sessions: BTreeSet::from_iter(listings.flat_map(|of| &of.1.sessions)).len(),
        unpriced_models: Vec::new(),
        mcp_servers: of_kind(ItemKind::McpServer),
        skills: of_kind(ItemKind::Skill),
        hooks: of_kind(ItemKind::Hook),
        instructions: of_kind(ItemKind::Instructions),
        remove_first: unused.take(MOST_TO_REMOVE).cloned().collect(),
        advice: dataset.agent.wording().fill("{turn_off}"),
        changes,
    })
}

/// `months` turns a sum over the window into one for a month.
fn item(kind: ItemKind, name: String, seen: &Sightings, months: f64, is_removed: bool) -> Item {
    let seconds = (kind == ItemKind::Hook).then_some(seen.milliseconds as f64 / 1e3);
    Item {
        kind,
        name,
        uses: seen.uses,
        sessions: seen.sessions.len(),
        tokens: seen.tokens(),
        usd_per_month: seen.tokens().map(|_| seen.usd * months),
        seconds,
        minutes_per_month: seconds.map(|seconds| seconds / 60.0 * months),
        first_day: seen.days.first().copied(),
        last_day: seen.days.last().copied(),
        is_removed,
    }
}
