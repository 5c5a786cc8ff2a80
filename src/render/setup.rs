//! The set-up as tables, for `setup` and the dashboard.

use anyhow::Result;
use serde_json::{Value, json};

use super::numbers::{count, name, number, usd};
use super::table::Table;
use super::template;
use crate::answers::setup::{Item, ItemKind, Setup, SetupChange, Turn};

const ITEMS_SHOWN: usize = 10;
const CHANGES_SHOWN: usize = 10;
const NAMES_SHOWN: usize = 3;

fn items(title: &str, uses: &str, all: &[Item]) -> Table {
    let row = |item: &Item| {
        vec![
            name(&item.name),
            count(item.uses as f64),
            item.tokens.map_or("not logged".into(), count),
            item.usd_per_month.map_or(String::new(), usd),
            item.minutes_per_month
                .map_or(String::new(), |minutes| number(Some(minutes))),
            if item.is_removed { "removed" } else { "" }.into(),
        ]
    };
    let (shown, rest) = all.split_at(all.len().min(ITEMS_SHOWN));
    let rest = (!rest.is_empty()).then(|| {
        let sum =
            |of: fn(&Item) -> Option<f64>| rest.iter().filter_map(of).fold(0.0, |sum, of| sum + of);
        let uses = count(sum(|item| Some(item.uses as f64)));
        vec![
            format!("{} more", rest.len()),
            uses,
            String::new(),
            usd(sum(|item| item.usd_per_month)),
        ]
    });
    let minutes = if all.iter().any(|item| item.kind == ItemKind::Hook) {
        "Minutes a month"
    } else {
        ""
    };
    let header = [title, uses, "Tokens", "A month", minutes, ""];
    Table::new(&header, shown.iter().map(row).chain(rest), |column| {
        (1..5).contains(&column)
    })
}

/// The changes of one day and one way.
fn changed(all: &[&SetupChange]) -> Vec<String> {
    let mut largest = Vec::from_iter(all);
    largest.sort_by(|a, b| b.tokens.total_cmp(&a.tokens));
    let named = largest
        .iter()
        .take(NAMES_SHOWN)
        .map(|of| format!("{}{}", of.kind.noun(), name(&of.name)));
    let more = (all.len() > NAMES_SHOWN).then(|| format!("{} more", all.len() - NAMES_SHOWN));
    let turn = if all[0].change == Turn::Added {
        "added"
    } else {
        "removed"
    };
    vec![
        all[0].day.to_string(),
        turn.into(),
        Vec::from_iter(named.chain(more)).join(", "),
    ]
}

/// `shown` lays a table out.
pub(super) fn view(setup: &Setup, shown: fn(&Table) -> Value) -> Value {
    let kinds = [
        ("MCP server", "Calls", &setup.mcp_servers),
        ("Skill", "Uses", &setup.skills),
        ("Hook", "Runs", &setup.hooks),
        ("Instructions", "Loads", &setup.instructions),
    ];
    let tables = kinds.iter().filter(|of| {
        of.2.iter()
            .any(|item| item.uses > 0 || item.tokens.is_some())
    });
    let mut tables = Vec::from_iter(tables.map(|of| items(of.0, of.1, of.2)));
    let (edits, others): (Vec<_>, Vec<_>) = setup
        .changes
        .iter()
        .partition(|of| of.change == Turn::Edited);
    let days = Vec::from_iter(others.chunk_by(|a, b| (a.day, a.change) == (b.day, b.change)));
    let mut edited_on = Vec::from_iter(edits.iter().map(|of| of.day));
    edited_on.dedup();
    let latest = days[days.len().saturating_sub(CHANGES_SHOWN)..]
        .iter()
        .map(|all| changed(all));
    tables.extend(
        (!days.is_empty()).then(|| Table::new(&["Latest changes", "", ""], latest, |_| false)),
    );
    json!({"setup": setup, "tables": Vec::from_iter(tables.iter().map(shown)), "edited_on": edited_on})
}

pub fn text(setup: &Setup) -> Result<String> {
    template(
        "setup.txt",
        include_str!("../../templates/setup.txt"),
        &json!({"of": view(setup, |table| json!(table.lines()))}),
    )
}
