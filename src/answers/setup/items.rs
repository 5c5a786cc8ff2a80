//! Gathers the notes on each server, skill, hook and file of instructions.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use chrono::NaiveDate;
use serde::Serialize;

use crate::answers::billing::{NoteRow, Timeline};
use crate::answers::setup::carrying::Carrying;
use crate::logs::records::notes::{CHARS_A_TOKEN, NoteKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    McpServer,
    Skill,
    Subagent,
    Hook,
    Instructions,
}

impl ItemKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::McpServer => "mcp_server",
            Self::Skill => "skill",
            Self::Subagent => "subagent",
            Self::Hook => "hook",
            Self::Instructions => "instructions",
        }
    }
}

const KINDS: [(NoteKind, ItemKind); 10] = [
    (NoteKind::ServerTools, ItemKind::McpServer),
    (NoteKind::ServerInstructions, ItemKind::McpServer),
    (NoteKind::SkillOffer, ItemKind::Skill),
    (NoteKind::SkillUse, ItemKind::Skill),
    (NoteKind::SubagentOffer, ItemKind::Subagent),
    (NoteKind::HookRun, ItemKind::Hook),
    (NoteKind::HookSummary, ItemKind::Hook),
    (NoteKind::HookContext, ItemKind::Hook),
    (NoteKind::InstructionsLoad, ItemKind::Instructions),
    (NoteKind::InstructionsEdit, ItemKind::Instructions),
];

#[derive(Default)]
pub struct Sightings<'a> {
    pub uses: i64,
    /// Those in which it was loaded or ran.
    pub sessions: HashSet<&'a str>,
    pub projects: BTreeSet<&'a str>,
    pub days: BTreeSet<NaiveDate>,
    pub edited_on: BTreeSet<NaiveDate>,
    pub usd: f64,
    pub milliseconds: i64,
    /// All that it put into contexts, apart from listings.
    added_chars: i64,
    /// The largest of each kind of listing on the latest day that had one.
    listings: BTreeMap<&'static str, (NaiveDate, i64)>,
}

impl Sightings<'_> {
    /// In each session for what is listed, and at each use for the rest. `None` if that is not logged.
    pub fn tokens(&self) -> Option<f64> {
        let listed: i64 = self.listings.values().map(|(_, chars)| chars).sum();
        let chars = listed as f64 + self.added_chars as f64 / self.uses.max(1) as f64;
        (!self.days.is_empty()).then_some(chars / CHARS_A_TOKEN)
    }
}

pub fn gather<'a>(timeline: &'a Timeline) -> BTreeMap<(ItemKind, &'a str), Sightings<'a>> {
    let (carrying, notes) = (Carrying::new(timeline), &timeline.notes);
    let summaries = notes.iter().filter(|note| note.is(NoteKind::HookSummary));
    let summed_up = HashSet::<_>::from_iter(summaries.map(|note| (&note.session_id, &note.name)));
    let (mut items, mut listed) = (BTreeMap::<_, Sightings>::new(), HashMap::new());
    for note in notes {
        let Some(&(kind, item_kind)) = KINDS.iter().find(|(kind, _)| note.is(*kind)) else {
            continue;
        };
        let item = items.entry((item_kind, &*note.name)).or_default();
        let NoteRow { day, size, .. } = *note;
        let mut new_chars = size;
        match kind {
            NoteKind::SkillUse => item.uses += 1,
            NoteKind::InstructionsEdit => drop(item.edited_on.insert(day)),
            _ if kind.is_listing() => {
                // It is listed again after a compaction, and for each subagent.
                let thread = (&note.session_id, note.is_subagent, &note.kind, &note.name);
                let known = listed.entry(thread).or_insert(0);
                (new_chars, *known) = ((size - *known).max(0), size.max(*known));
                let latest = item.listings.entry(kind.name()).or_insert((day, size));
                *latest = (day, size).max(*latest);
            }
            NoteKind::HookRun if summed_up.contains(&(&note.session_id, &note.name)) => {
                item.added_chars += size
            }
            _ => {
                item.uses += 1;
                item.added_chars += size;
                item.milliseconds += note.duration_ms.unwrap_or(0);
            }
        }
        if !matches!(kind, NoteKind::SkillUse | NoteKind::InstructionsEdit) {
            item.sessions.insert(&note.session_id);
            item.projects.insert(&note.project);
            item.days.insert(day);
            item.usd += new_chars as f64 / CHARS_A_TOKEN * carrying.price(note, kind.is_listing());
        }
    }
    items
}
