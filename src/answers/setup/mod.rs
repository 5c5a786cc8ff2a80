//! `setup`: what a session loads, against what is used. Sizes are estimated from characters.

mod carrying;
mod changes;
mod items;

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use crate::answers::SCHEMA_VERSION;
use crate::answers::billing::{NoteRow, Timeline};
use crate::answers::cost::month::MONTH_DAYS;
use crate::answers::disclosure::Disclosed;
use crate::answers::usage;
use crate::base::columns::result_row;
use crate::judge::change::Change;
use crate::judge::explanation::Fact;
use crate::logs::agents;
use crate::logs::records::notes::{NoteKind, server_of};
use crate::store::load::Dataset;
use changes::LoggedDays;
use changes::{Alteration, SetupChange};
use items::ItemKind;
use items::Sightings;

const MOST_TO_REMOVE: usize = 5;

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
    pub mcp_servers: Vec<SetupItem>,
    pub skills: Vec<SetupItem>,
    pub hooks: Vec<SetupItem>,
    pub instructions: Vec<SetupItem>,
    pub changes: Vec<SetupChange>,
    /// Still loaded and never used, the dearest first.
    pub remove_first: Vec<SetupItem>,
    /// How to do that.
    pub advice: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct SetupItem {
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

pub fn analyse(data: &Disclosed) -> Result<Setup> {
    Ok(Setup {
        timezone: data.timezone,
        unpriced_models: usage::unpriced_models(&data.engine)?,
        ..survey(data, &Timeline::read(data)?)?
    })
}

/// What joined or left the set-up, or was edited, the largest first.
pub fn alterations(dataset: &Dataset) -> Result<Vec<SetupChange>> {
    let timeline = Timeline {
        responses: Vec::new(),
        notes: dataset.engine.rows("notes")?,
    };
    let mut altered = survey(dataset, &timeline)?.changes;
    altered.sort_by(|a, b| b.tokens.total_cmp(&a.tokens));
    Ok(altered)
}

pub fn explains_any(changes: &[Change]) -> bool {
    let mut all = changes.iter().flat_map(|change| &change.explanations);
    all.any(|found| matches!(found.kind, Fact::Setup | Fact::Instructions))
}

/// Gives each explanation by the set-up or the instructions what changed in them on its day.
pub fn name_items(changes: &mut [Change], altered: &[SetupChange]) {
    for change in changes {
        let way = if change.is_worse {
            Alteration::Added
        } else {
            Alteration::Removed
        };
        for found in &mut change.explanations {
            let own = altered.iter().filter(|item| match item.kind {
                _ if Some(item.day) != found.date => false,
                ItemKind::Instructions => found.kind == Fact::Instructions,
                ItemKind::McpServer | ItemKind::Skill => {
                    found.kind == Fact::Setup && item.change == way
                }
                _ => false,
            });
            found.items = own
                .map(|item| (item.kind.name(), item.name.clone()))
                .collect();
        }
    }
}

/// Its name, its runs and their minutes. It has run since `recent_from`.
pub fn slowest_hook(mut notes: Vec<NoteRow>, recent_from: NaiveDate) -> Option<(String, i64, f64)> {
    notes.retain(|note| note.is(NoteKind::HookRun) || note.is(NoteKind::HookSummary));
    let timeline = Timeline {
        responses: Vec::new(),
        notes,
    };
    let hooks = items::gather(&timeline).into_iter();
    let in_use = hooks.filter(|(_, own)| own.days.last() >= Some(&recent_from));
    let ((_, name), slowest) = in_use.max_by_key(|(_, own)| own.milliseconds)?;
    Some((
        name.into(),
        slowest.uses,
        slowest.milliseconds as f64 / 60e3,
    ))
}

fn survey(dataset: &Dataset, timeline: &Timeline) -> Result<Setup> {
    let tools = dataset.engine.rows::<ToolUses>("tool_uses")?;
    let mut seen = items::gather(timeline);
    for (server, calls) in tools
        .iter()
        .filter_map(|uses| Some((server_of(&uses.tool)?, uses.calls)))
    {
        seen.entry((ItemKind::McpServer, server)).or_default().uses += calls;
    }
    // The agent's own commands are logged as skills are, and are no part of a set-up.
    let commands = agents::ALL
        .map(|agent| agent.public_names().commands)
        .join(" ");
    seen.retain(|(kind, name), own| {
        *kind != ItemKind::Skill
            || !own.days.is_empty()
            || !commands.split(' ').any(|own| own == *name)
    });

    let mut logged = LoggedDays::new();
    for (&(kind, _), own) in &seen {
        for project in &own.projects {
            logged.entry((kind, project)).or_default().extend(&own.days);
        }
    }
    let all_days = || timeline.responses.iter().map(|(_, bill)| bill.usage.day);
    let days = all_days()
        .max()
        .zip(all_days().min())
        .map_or(0, |(last, first)| (last - first).num_days() + 1);
    let (mut items, mut changes) = (Vec::new(), Vec::new());
    for (&(kind, name), own) in &seen {
        let mut alterations = changes::alterations(kind, own, &logged);
        // Hooks that have only their event for a name may be any, even this one before it had its own.
        let event = name.split(' ').next().filter(|_| kind == ItemKind::Hook);
        if let Some(unnamed) = event.and_then(|event| seen.get(&(kind, event))) {
            let is_renamed = |day| unnamed.days.last().is_some_and(|last| *last <= day);
            alterations.retain(|&(day, way)| {
                event != Some(name) && !(way == Alteration::Added && is_renamed(day))
            });
        }
        let is_removed = alterations
            .iter()
            .any(|(_, way)| *way == Alteration::Removed);
        changes.extend(alterations.into_iter().map(|(day, change)| SetupChange {
            day,
            change,
            kind,
            name: name.into(),
            tokens: own.tokens().unwrap_or(0.0),
        }));
        items.push(item(
            kind,
            name.into(),
            own,
            MONTH_DAYS as f64 / days.max(1) as f64,
            is_removed,
        ));
    }
    changes.sort_by_key(|change| (change.day, change.change, change.kind));
    let weight = |item: &SetupItem| {
        [item.minutes_per_month, item.usd_per_month].map(|amount| amount.unwrap_or(0.0))
    };
    items.sort_by(|a, b| {
        weight(b)
            .partial_cmp(&weight(a))
            .unwrap_or(std::cmp::Ordering::Equal)
    });

    let of_kind = |kind| Vec::from_iter(items.iter().filter(|item| item.kind == kind).cloned());
    let is_listed = |kind| matches!(kind, ItemKind::McpServer | ItemKind::Skill);
    let unused = items
        .iter()
        .filter(|item| is_listed(item.kind) && item.uses == 0 && !item.is_removed);
    let listings = seen.iter().filter(|((kind, _), _)| is_listed(*kind));
    Ok(Setup {
        schema_version: SCHEMA_VERSION,
        timezone: "",
        days,
        sessions: BTreeSet::from_iter(
            timeline
                .responses
                .iter()
                .map(|(moment, _)| &moment.session_id),
        )
        .len(),
        logged_sessions: BTreeSet::from_iter(listings.flat_map(|(_, own)| &own.sessions)).len(),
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
fn item(
    kind: ItemKind,
    name: String,
    seen: &Sightings,
    months: f64,
    is_removed: bool,
) -> SetupItem {
    let seconds = (kind == ItemKind::Hook).then_some(seen.milliseconds as f64 / 1e3);
    SetupItem {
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
