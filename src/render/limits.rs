//! Usage limits as tables, for `limits` and the dashboard.

use anyhow::Result;
use chrono::{DateTime, Utc};
use serde_json::{Value, json};

use super::numbers::{count, name, percent, usd};
use super::table::Table;
use super::template;
use crate::answers::cost::Share;
use crate::answers::limits::{Hit, Limits, Span, Used};

const ROWS_SHOWN: usize = 8;
const USED: [&str; 5] = [
    "Cost",
    "Subagents",
    "Cache misses",
    "Main project",
    "Main model",
];

fn used(used: &Used) -> Vec<String> {
    let share = |usd: f64| {
        percent(
            Some(usd / used.cost_usd).filter(|share| share.is_finite()),
            Some(0),
        )
    };
    let main = |all: &[Share]| {
        all.first().map_or(String::new(), |of| {
            format!("{} {}", name(&of.name), share(of.usd))
        })
    };
    vec![
        usd(used.cost_usd),
        share(used.subagent_usd),
        share(used.cache_miss_usd),
        main(&used.by_project),
        main(&used.by_model),
    ]
}

fn latest<T>(all: &[T]) -> &[T] {
    &all[all.len().saturating_sub(ROWS_SHOWN)..]
}

/// `shown` lays a table out.
pub(super) fn view(limits: &Limits, shown: fn(&Table) -> Value) -> Value {
    let has_two_agents = limits
        .blocks
        .iter()
        .any(|of| of.agent != limits.blocks[0].agent);
    let when = |at: DateTime<Utc>, agent: &String, member: &Option<String>| {
        let time = at
            .with_timezone(&limits.zone)
            .format("%Y-%m-%d %H:%M")
            .to_string();
        let whose = member.iter().chain(has_two_agents.then_some(agent));
        whose.fold(time, |text, owner| format!("{text} {}", name(owner)))
    };
    let spans = |title: &str, all: &[Span]| {
        let has_shares = all.iter().any(|span| span.used_share.is_some());
        let row = |span: &Span| {
            let share = span
                .used_share
                .map_or(String::new(), |share| percent(Some(share), Some(0)));
            let own = [
                when(span.start, &span.agent, &span.member),
                share,
                count(span.hits as f64),
            ];
            [own.to_vec(), used(&span.used)].concat()
        };
        let header = [
            &[title, if has_shares { "Of the limit" } else { "" }, "Hits"],
            &USED[..],
        ]
        .concat();
        Table::new(&header, latest(all).iter().map(row), |column| {
            (1..6).contains(&column)
        })
    };
    // Each retry is refused again, so the hits of one limit in one block are one row.
    let is_same = |a: &Hit, b: &Hit| {
        (&a.agent, &a.member, &a.limit, a.since) == (&b.agent, &b.member, &b.limit, b.since)
            && (a.since.is_some() || a.timestamp.date_naive() == b.timestamp.date_naive())
    };
    let stops = Vec::from_iter(limits.hits.chunk_by(is_same));
    let stop = |hits: &&[Hit]| {
        let first = &hits[0];
        let own = [
            when(first.timestamp, &first.agent, &first.member),
            first.limit.replace('_', " "),
            count(hits.len() as f64),
        ];
        [own.to_vec(), used(&first.used)].concat()
    };
    let header = [&["Latest stops", "Limit", "Hits"], &USED[..]].concat();
    let hits = Table::new(&header, latest(&stops).iter().map(stop), |column| {
        (2..6).contains(&column)
    });
    let tables = [
        (!stops.is_empty()).then_some(hits),
        Some(spans("Latest blocks", &limits.blocks)),
        Some(spans("Latest weeks", &limits.weeks)),
    ];
    json!({
        "limits": limits,
        "stops": stops.len(),
        "tables": Vec::from_iter(tables.iter().flatten().map(shown)),
    })
}

pub fn text(limits: &Limits) -> Result<String> {
    template(
        "limits.txt",
        include_str!("../../templates/limits.txt"),
        &json!({"of": view(limits, |table| json!(table.lines()))}),
    )
}
