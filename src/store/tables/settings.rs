//! The small tables that tell the queries what is asked for, and what the signals are.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::{NaiveDate, Weekday};
use polars::df;

use super::engine::Input;
use super::versions;
use crate::base::columns::{ToFrame, input_row};
use crate::signals;
use crate::signals::counts::Counting;
use crate::store::window::Window;

/// Which sessions count for behaviour.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    pub min_user_words: u32,
    pub include_agents: bool,
    pub include_automated: bool,
}

impl Default for Scope {
    fn default() -> Self {
        Self {
            min_user_words: 10,
            include_agents: false,
            include_automated: false,
        }
    }
}

input_row! {
    struct Signal {
        signal_fraction: i64,
        metric: &'static str,
        unit: &'static str,
        is_by_model: bool,
        includes_subagents: bool,
        needs_english: bool,
        needs_checks: bool,
        is_scored: bool,
        direction: f64,
    }
}

/// Polars has no bind parameters, so options reach the queries as a table of one row.
pub fn settings(window: &Window, scope: Scope) -> Result<Input> {
    let (first_day, last_day) = window.bounds();
    let row = df!(
        "first_day" => [first_day],
        "last_day" => [last_day],
        "min_user_words" => [i64::from(scope.min_user_words)],
        "include_agents" => [scope.include_agents],
        "include_automated" => [scope.include_automated],
    );
    Ok(("settings", row?))
}

/// Measures only `model` on the main thread, or every model.
pub fn focus(model: Option<&str>) -> Result<Input> {
    Ok(("focus", df!("focus_model" => [model])?))
}

/// All that the queries over sessions need besides their rows.
pub fn for_sessions(
    window: &Window,
    scope: Scope,
    days: &BTreeSet<NaiveDate>,
    countings: &[Counting],
) -> Result<Vec<Input>> {
    let monday = |day: &NaiveDate| day.week(Weekday::Mon).first_day();
    let calendar = df!(
        "calendar_day" => Vec::from_iter(days.iter().copied()),
        "week" => Vec::from_iter(days.iter().map(monday)),
        "month" => Vec::from_iter(days.iter().map(|day| day.format("%Y-%m").to_string())),
    );
    Ok(vec![
        settings(window, scope)?,
        focus(None)?,
        ("calendar", calendar?),
        ("count_versions", versions::table(countings)?),
        signals()?,
    ])
}

fn signals() -> Result<Input> {
    let rows = (0..)
        .zip(signals::fractions())
        .map(|(number, (signal, fraction))| Signal {
            signal_fraction: number,
            metric: signal.id,
            unit: fraction.unit,
            is_by_model: signal.is_by_model,
            includes_subagents: signal.includes_subagents,
            needs_english: signal.needs_english(),
            needs_checks: signal.needs_checks,
            is_scored: signal.is_scored,
            direction: signal.direction(),
        });
    Ok(("signals", ToFrame::frame(&Vec::from_iter(rows))?))
}
