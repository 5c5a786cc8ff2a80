//! The small tables that tell the queries what is asked for, and what the signals are.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::{Datelike, Days, NaiveDate};

use super::engine::Input;
use crate::base::columns::{Name, ToFrame, input_row};
use crate::signals;
use crate::signals::counts::Counting;
use crate::store::window::Window;

input_row! {
    /// Polars has no bind parameters, so options reach the queries as a table of one row.
    struct Settings {
        first_day: NaiveDate,
        last_day: NaiveDate,
        min_user_words: i64,
        include_agents: bool,
        include_automated: bool,
    }
}

input_row! {
    struct CalendarDay {
        calendar_day: NaiveDate,
        week: NaiveDate,
        month: String,
    }
}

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
    struct Focus {
        focus_model: Option<Name>,
    }
}

input_row! {
    struct CountVersion {
        agent: String,
        counted_by: String,
        count: String,
        version: i64,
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

pub fn settings(window: &Window, scope: Scope) -> Result<Input> {
    let (first_day, last_day) = window.bounds();
    let (min_user_words, include_agents) = (scope.min_user_words.into(), scope.include_agents);
    Ok((
        "settings",
        Settings::frame(&[Settings {
            first_day,
            last_day,
            min_user_words,
            include_agents,
            include_automated: scope.include_automated,
        }])?,
    ))
}

/// Measures only `model` on the main thread, or every model.
pub fn focus(model: Option<&str>) -> Result<Input> {
    Ok((
        "focus",
        Focus::frame(&[Focus {
            focus_model: model.map(Name::from),
        }])?,
    ))
}

/// All that the queries over sessions need besides their rows.
pub fn for_sessions(
    window: &Window,
    scope: Scope,
    days: &BTreeSet<NaiveDate>,
    countings: &[Counting],
) -> Result<Vec<Input>> {
    let calendar = days.iter().map(|&day| CalendarDay {
        calendar_day: day,
        week: day - Days::new(day.weekday().num_days_from_monday().into()),
        month: day.format("%Y-%m").to_string(),
    });
    let versions = countings.iter().flat_map(|counting| {
        counting
            .versions
            .iter()
            .map(|(count, &version)| CountVersion {
                agent: counting.agent.clone(),
                counted_by: counting.counted_by.clone(),
                count: count.clone(),
                version,
            })
    });
    Ok(vec![
        settings(window, scope)?,
        focus(None)?,
        ("calendar", ToFrame::frame(&Vec::from_iter(calendar))?),
        ("count_versions", ToFrame::frame(&Vec::from_iter(versions))?),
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
