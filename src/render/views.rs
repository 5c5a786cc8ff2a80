//! What a page shows besides the result itself: its advice, charts and finished tables.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::MOST_ROWS;
use super::chart::axes::{Axis, Tick, Unit, date_axis};
use super::chart::bars::{self, Bar};
use super::chart::{Chart, Key, Palette};
use super::numbers::{count, grouped, name, number, percent, thinking_unit};
use super::table::Table;
use super::{first_screen, limits, setup, signal_views, spending, stories, text};
use crate::answers::advice;
use crate::answers::appendices::Appendices;
use crate::answers::drift::Report;
use crate::signals;

/// The id, title and unit of each figure that is shown week by week.
const TRENDS: [[&str; 3]; 4] = [
    ["cost_usd", "Cost", "USD a week"],
    ["read_edit_ratio", "Reads", "for each edit"],
    ["reasoning_loops", "Reasoning loops", "per 1,000 calls"],
    ["tokens_per_prompt", "Tokens", "per prompt"],
];

const WORTH_A_CAVEAT: f64 = 0.01;

/// The models that did most of the work, or cost most, get the colours.
fn palette(report: &Report) -> Palette {
    let days = report.signal_days.iter().flat_map(|of| &of.days);
    let spent = report.surroundings.iter().flat_map(|of| &of.spending);
    let total: f64 = spent.clone().map(|of| of.usd).sum();
    let day_weight = 1.0 / days.clone().count() as f64;
    let paid = spent.filter(|of| of.usd > 0.0);
    let by_days = days.map(|of| (&*of.model, day_weight));
    Palette::new(by_days.chain(paid.map(|of| (&*of.model, of.usd / total))))
}

/// What only the dashboard shows.
fn dashboard(report: &Report, palette: &Palette) -> Value {
    let coverage = &report.coverage;
    let ticks = coverage
        .first_day
        .zip(coverage.last_day)
        .map(|(first, last)| {
            let axis = date_axis([first, last]);
            Vec::from_iter(
                axis.ticks
                    .iter()
                    .map(|of| (axis.place(of.value), of.label.clone())),
            )
        });
    let around = report.surroundings.as_ref();
    json!({
        "ticks": ticks,
        "hours": hourly(&report.appendices),
        "spending": around.and_then(|of| spending::view(&of.spending, palette)),
        "drivers": report.cost.as_ref().map(text::drivers),
        "setup": around.map(|of| setup::view(&of.setup, |table| json!(table))),
        "limits": around.map(|of| limits::view(&of.limits, |table| json!(table))),
    })
}

pub(super) fn of_report(report: &Report, has_charts: bool) -> Value {
    let (stories, palette) = (stories::all(report), has_charts.then(|| palette(report)));
    let views =
        (stories.iter().enumerate()).map(|of| signal_views::of(of, report, palette.as_ref()));
    let periods = report.appendices.thinking_visibility.iter().map(|of| {
        let dates = format!("{} to {}", of.first_day, of.last_day);
        [
            of.period.into(),
            dates,
            percent(of.hidden_share, None),
            number(of.mean_depth),
            number(of.read_edit_ratio),
        ]
    });
    let all_sessions = &report.appendices.sessions;
    let sessions = all_sessions[all_sessions.len().saturating_sub(MOST_ROWS)..]
        .iter()
        .map(|of| {
            let ratio = number((of.edits > 0).then(|| of.reads as f64 / of.edits as f64));
            let [prompts, calls, loops, stops] =
                [of.prompts, of.tool_calls, of.reasoning_loops, of.interrupts]
                    .map(|of| count(of as f64));
            let cost = format!(
                "{}{}",
                if of.cost_complete { "" } else { "≥ " },
                grouped(of.cost_usd, 2)
            );
            [
                of.first_day.to_string(),
                name(&of.project),
                prompts,
                calls,
                ratio,
                loops,
                stops,
                cost,
            ]
        });
    let described = signals::metrics().chain([&signals::HEALTH]).map(|signal| {
        (
            signal.id,
            json!({"label": signal.label, "meaning": signal.meaning, "scale": signal.scale}),
        )
    });
    json!({
        "wording": report.wording,
        "signals": BTreeMap::from_iter(described),
        "first": first_screen::of(report, &stories),
        "stories": Vec::from_iter(views),
        "crowd": Vec::from_iter(report.crowd.iter().flat_map(|crowd| &crowd.changes).filter_map(|of| super::crowd::line(of, report.coverage.last_day?))),
        "advice": advice::for_report(report),
        "trends": TRENDS,
        "undercounted": report.coverage.unfinished_output_share.filter(|&share| share >= WORTH_A_CAVEAT),
        "dashboard": palette.as_ref().map(|palette| dashboard(report, palette)),
        "thinking_basis": report.appendices.thinking_basis.replace(&*report.appendices.thinking_unit, thinking_unit(&report.appendices.thinking_unit)),
        "visibility": {"columns": ["Thinking text", "Dates", ">Hidden", ">Depth", ">Reads per edit"], "rows": Vec::from_iter(periods)},
        "session_count": all_sessions.len(),
        "sessions": {
            "columns": [">Started", "Project", ">Prompts", ">Tool calls", ">Reads per edit", ">Loops", ">Interrupts", ">USD"],
            "rows": Vec::from_iter(sessions),
        },
    })
}

fn hourly(appendices: &Appendices) -> Option<Chart> {
    let ticks = [0.0, 6.0, 12.0, 18.0].map(|value| Tick {
        value,
        label: format!("{value}:00"),
    });
    let x = Axis {
        low: -0.5,
        high: 23.5,
        ticks: ticks.into(),
    };
    let hours = &appendices.thinking_by_hour;
    let bars = hours.iter().map(|of| Bar {
        at: of.hour as f64,
        parts: vec![of.mean_depth],
    });
    let rows = hours.iter().map(|of| {
        let [depth, blocks] = [number(Some(of.mean_depth)), count(of.blocks as f64)];
        vec![format!("{}:00", of.hour), depth, blocks]
    });
    bars::chart(
        ["Thinking depth", thinking_unit(&appendices.thinking_unit)],
        (&x, Unit::Plain),
        &Vec::from_iter(bars),
        vec![Key::new("c0", "█", "an hour’s mean")],
        Table::new(&["Hour", "Value", "Sample (thoughts)"], rows, |column| {
            column > 0
        }),
    )
}
