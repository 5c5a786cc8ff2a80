//! The terminal output of `cost`, `compare` and `sessions`.

use anyhow::Result;
use serde_json::json;

use super::numbers::{self, change, count, name, number, usd};
use super::table::Table;
use super::template;
use crate::answers::comparison::Comparison;
use crate::answers::cost::{Cost, Driver, Share, Trend};
use crate::answers::course::Turn;
use crate::answers::ranking::{Ranked, Ranking};
use crate::judge::side_by_side::Difference;
use crate::logs::agents;
use crate::signals::Area;

const SHARES_SHOWN: usize = 8;

pub(super) fn drivers(trend: &Trend) -> Table {
    let driver = |of: &Driver| {
        let sign = if of.usd_per_day >= 0.005 { "+" } else { "" };
        let figures = format!(
            "{} → {} {}",
            number(Some(of.before)),
            number(Some(of.after)),
            of.unit
        );
        vec![
            of.label.into(),
            format!("{sign}{}", usd(of.usd_per_day)),
            if of.is_own_choice { "yes" } else { "" }.into(),
            of.model
                .as_deref()
                .or(of.project.as_deref())
                .map_or(String::new(), name),
            figures,
        ]
    };
    Table::new(
        &["Driver", "A day", "Your choice", "Mostly", "Before → after"],
        trend.drivers.iter().map(driver),
        |column| column == 1,
    )
}

pub fn cost(cost: &Cost) -> Result<String> {
    let shares = [
        ("Project", &cost.by_project),
        ("Model", &cost.by_model),
        ("Skill", &cost.by_skill),
        ("Subagent", &cost.by_subagent),
        ("Lost to the cache, by reason", &cost.cache_misses),
    ];
    let shares = shares
        .into_iter()
        .filter(|(_, shares)| !shares.is_empty())
        .map(|(title, shares)| {
            let row = |name: String, amount: f64| {
                vec![
                    name,
                    usd(amount),
                    numbers::percent(
                        Some(amount / cost.total_usd).filter(|share| share.is_finite()),
                        None,
                    ),
                ]
            };
            let (shown, rest): (&[Share], _) = shares.split_at(shares.len().min(SHARES_SHOWN));
            let rest = (!rest.is_empty()).then(|| {
                row(
                    format!("{} more", rest.len()),
                    rest.iter().map(|of| of.usd).sum(),
                )
            });
            Table::new(
                &[title, "Cost", "Of all"],
                shown
                    .iter()
                    .map(|of| row(name(&of.name), of.usd))
                    .chain(rest),
                |column| column > 0,
            )
            .lines()
        });
    let fast_days = || cost.days.iter().filter(|day| day.fast_usd > 0.0);
    let context = json!({
        "cost": cost,
        "drivers": drivers(&cost.trend).lines(),
        "tables": Vec::from_iter(shares),
        "fast_usd": fast_days().map(|day| day.fast_usd).sum::<f64>(),
        "fast_days": Vec::from_iter(fast_days()),
    });
    template(
        "cost.txt",
        include_str!("../../templates/cost.txt"),
        &context,
    )
}

pub fn comparison(comparison: &Comparison) -> Result<String> {
    let of_work = comparison
        .signals
        .partition_point(|of| of.area == Area::Work);
    let (work, others) = comparison.signals.split_at(of_work);
    let all = || work.iter().chain(&comparison.cost_per_prompt).chain(others);
    let row = |of: &Difference| {
        let [a, b] = [of.a, of.b]
            .map(|level| level.map_or("n/a".into(), |level| numbers::level(level, of.scale)));
        let estimate = of.estimate.map(|of| {
            [
                change(of.change),
                format!("{} to {}", change(of.low), change(of.high)),
            ]
        });
        let remark = if of.is_worse {
            "B worse"
        } else if of.is_different {
            "differs"
        } else {
            ""
        };
        [
            [of.label.into(), a, b].to_vec(),
            estimate.unwrap_or_default().to_vec(),
            vec![remark.into(), of.unit.into()],
        ]
        .concat()
    };
    let header = if comparison.is_comparable {
        ["Signal", "A", "B", "Like for like", "95% interval", "", ""]
    } else {
        ["Signal", "A", "B", "", "", "", ""]
    };
    let rows = all().filter(|of| of.a.is_some() || of.b.is_some()).map(row);
    let context = json!({
        "comparison": comparison,
        "different": Vec::from_iter(all().filter(|of| of.is_different)),
        "table": Table::new(&header, rows, |column| (1..=4).contains(&column)).lines(),
    });
    template(
        "compare.txt",
        include_str!("../../templates/compare.txt"),
        &context,
    )
}

pub fn sessions(ranking: &Ranking, limit: usize, is_anonymous: bool) -> Result<String> {
    let is_by_cost = ranking.by == "cost";
    let shown = |value| {
        if is_by_cost {
            usd(value)
        } else {
            numbers::level(value, ranking.scale)
        }
    };
    let row = |of: &Ranked| {
        let session = &of.session;
        let cost = format!(
            "{}{}",
            if session.cost_complete { "" } else { "≥ " },
            usd(session.cost_usd)
        );
        let mut cells = vec![
            name(&session.session_id),
            session.first_day.to_string(),
            name(&session.project),
            count(session.prompts as f64),
            cost,
        ];
        cells.extend((!is_by_cost).then(|| shown(of.value)));
        cells.extend([
            shown(of.usual),
            of.times_usual.map_or(String::new(), |times| {
                format!("×{}", numbers::grouped(times, 1))
            }),
        ]);
        cells
    };
    let mut header = vec![
        "Session", "Started", "Project", "Prompts", "Cost", "Usual", "",
    ];
    header.splice(5..5, (!is_by_cost).then_some(ranking.label));
    let is_shown = |id| {
        ranking
            .sessions
            .iter()
            .take(limit)
            .any(|of| of.session.agent == id)
    };
    let resume = agents::by_preference()
        .filter(|agent| !is_anonymous && is_shown(agent.id()))
        .map(|agent| agent.wording().resume);
    let context = json!({ "ranking": ranking,
        "limit": limit,
        "resume": Vec::from_iter(resume),
        "table": Table::new(&header, ranking.sessions.iter().take(limit).map(row), |column| column > 2).lines(),
        "course": ranking.course.as_deref().map(course),
    });
    template(
        "sessions.txt",
        include_str!("../../templates/sessions.txt"),
        &context,
    )
}

fn course(turns: &[Turn]) -> Vec<String> {
    let row = |turn: &Turn| {
        let counts = [
            turn.responses,
            turn.context_tokens,
            turn.cache_misses,
            turn.cache_expiries,
            turn.failed_calls,
            turn.refused_calls,
        ];
        let said = [
            (turn.is_pushback, "pushback"),
            (turn.interrupts > 0, "stopped"),
        ];
        let said = Vec::from_iter(said.into_iter().filter(|of| of.0).map(|of| of.1)).join(", ");
        let counts = counts.map(|of| {
            if of == 0 {
                String::new()
            } else {
                count(of as f64)
            }
        });
        [
            vec![turn.started.clone(), turn.task.clone()],
            counts.to_vec(),
            vec![usd(turn.cost_usd), said],
        ]
        .concat()
    };
    let header = [
        "Turn",
        "Task",
        "Responses",
        "Context",
        "Misses",
        "Expired",
        "Failed",
        "Refused",
        "Cost",
        "You",
    ];
    Table::new(&header, turns.iter().map(row), |column| {
        (2..=8).contains(&column)
    })
    .lines()
}
