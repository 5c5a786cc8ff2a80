//! What a page shows besides the result itself: its advice, charts and finished tables.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::axes::{Axis, Tick, date_axis};
use super::charts::{self, Bar, Marks};
use super::first_screen;
use super::numbers::{count, grouped, name, number, percent, plural};
use super::svg::Chart;
use crate::judge::result::Change;
use crate::report::appendices::Appendices;
use crate::report::drift::Report;
use crate::report::health::HealthDay;
use crate::report::history::History;
use crate::report::{advice, weekly::Week};
use crate::signals::{self, Scale};

/// The id, title and unit of each figure that is shown week by week.
const TRENDS: [[&str; 3]; 4] = [
    ["cost_usd", "Cost", "USD a week"],
    ["read_edit_ratio", "Read:Edit", "file reads per edit"],
    ["reasoning_loops", "Reasoning loops", "per 1K tool calls"],
    ["tokens_per_prompt", "Tokens", "per prompt"],
];

const WORTH_A_CAVEAT: f64 = 0.01;

pub(super) fn of_report(report: &Report, has_charts: bool) -> Value {
    let draw = || {
        let breaks = if report.breaks.is_empty() {
            report.inflection.as_slice()
        } else {
            &report.breaks
        };
        let marks = Marks::of_breaks(breaks, &report.coverage.gaps, &report.version_changes);
        json!({
            "health": health(&report.health, &marks),
            "changes": Vec::from_iter(report.changes.iter().map(|of| change(&of.change, report))),
            "intervals": charts::intervals(&report.metrics),
            "weeks": TRENDS.map(|trend| weekly(&report.weeks, trend)),
            "hours": hourly(&report.appendices),
        })
    };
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
    let sessions = report.appendices.sessions.iter().map(|of| {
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
        "first": first_screen::of(report),
        "changes": Vec::from_iter(report.changes.iter().map(|of| first_screen::of_told(&of.change, report))),
        "crowd": Vec::from_iter(report.crowd.iter().flat_map(|crowd| &crowd.changes).filter_map(|of| super::crowd::line(of, report.coverage.last_day?))),
        "advice": advice::for_report(report),
        "trends": TRENDS,
        "undercounted": report.coverage.unfinished_output_share.filter(|&share| share >= WORTH_A_CAVEAT),
        "charts": has_charts.then(draw),
        "visibility": {"columns": ["Thinking text", "Dates", ">Hidden", ">Depth", ">Read:Edit"], "rows": Vec::from_iter(periods)},
        "sessions": {
            "columns": [">Started", "Project", ">Prompts", ">Tool calls", ">Read:Edit", ">Loops", ">Interrupts", ">USD"],
            "rows": Vec::from_iter(sessions),
        },
    })
}

/// The charts and sentences of each probe, in order.
pub(super) fn of_history(history: &History, has_charts: bool) -> Value {
    let charts = history.probes.iter().filter(|_| has_charts).map(|probe| {
        let marks = || {
            Marks::of_breaks(
                &probe.judged.breaks,
                &probe.gaps,
                &probe.judged.version_changes,
            )
        };
        let medians: Vec<_> = probe
            .days
            .iter()
            .filter_map(|day| Some((day.day, day.median_ms?)))
            .collect();
        let latency = charts::daily(
            "Median latency",
            ["ms", "each day"],
            &medians,
            &Marks {
                levels: Vec::new(),
                ..marks()
            },
        );
        [health(&probe.judged.health, &marks()), latency]
    });
    let lines = history.probes.iter().map(|probe| {
        let last_day = probe.days.last().map(|day| day.day);
        Vec::from_iter(
            probe
                .judged
                .changes
                .iter()
                .filter_map(|change| first_screen::of_change(change, last_day)),
        )
    });
    json!({"charts": Vec::from_iter(charts), "lines": Vec::from_iter(lines)})
}

fn change(change: &Change, report: &Report) -> Option<Chart> {
    let signal = signals::find(change.signal)?;
    let (scale, sign) = if signal.scale == Scale::Share {
        (100.0, "% ")
    } else {
        (1.0, "")
    };
    let unit = format!(
        "{sign}{} {}",
        signal.unit,
        change
            .part
            .filter(|_| signal.has_separate_parts)
            .unwrap_or_default()
    );
    let days = Vec::from_iter(change.days.iter().map(|of| (of.day, of.value * scale)));
    let marks = Marks::of_change(
        change,
        scale,
        &report.coverage.gaps,
        &report.version_changes,
    );
    charts::daily(signal.label, [unit.trim_end(), "each day"], &days, &marks)
}

fn health(days: &[HealthDay], marks: &Marks) -> Option<Chart> {
    let scores: Vec<_> = days.iter().map(|day| (day.day, day.score)).collect();
    charts::daily(
        "Daily health score",
        ["σ", "lower is worse"],
        &scores,
        marks,
    )
}

fn weekly(weeks: &[Week], [id, title, unit]: [&str; 3]) -> Option<Chart> {
    let mut x = date_axis(weeks.first()?.week, weeks.last()?.week);
    x.high += 6.0;
    let bar = |week: &Week| {
        let (value, monday) = (*week.values.get(id)?, f64::from(week.week.to_epoch_days()));
        Some(Bar {
            span: [monday - 0.5, monday + 6.5],
            value,
            tip: format!("Week of {}: {}", week.week, number(Some(value))),
        })
    };
    charts::bars(
        title,
        unit,
        &x,
        &Vec::from_iter(weeks.iter().filter_map(bar)),
    )
}

fn hourly(appendices: &Appendices) -> Option<Chart> {
    let ticks = [0.0, 6.0, 12.0, 18.0].map(|value| Tick {
        value,
        label: format!("{value}:00"),
    });
    let bars = appendices.thinking_by_hour.iter().map(|of| Bar {
        span: [of.hour as f64, of.hour as f64 + 1.0],
        value: of.mean_depth,
        tip: format!(
            "{}:00: {} over {}",
            of.hour,
            number(Some(of.mean_depth)),
            plural(of.blocks as f64, "block")
        ),
    });
    let x = Axis {
        low: 0.0,
        high: 24.0,
        ticks: ticks.into(),
    };
    charts::bars(
        "Thinking depth",
        &appendices.thinking_unit,
        &x,
        &Vec::from_iter(bars),
    )
}
