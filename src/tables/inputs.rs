//! Prepares the queries' inputs. Local days and costs are worked out here, on every reading, so
//! that a new time zone or new prices apply to old rows.

use std::collections::BTreeSet;

use anyhow::Result;
use chrono::{Datelike, Days, NaiveDate, NaiveDateTime, Timelike};
use chrono_tz::Tz;
use polars::prelude::DataFrame;

use super::engine::Engine;
use super::logged::Logged;
use crate::columns::{Timestamp, column, input_row, values};
use crate::logs::rows::KeyMap;
use crate::pricing::{Price, Prices, Tokens};
use crate::window::{self, Window};

input_row! {
    /// Polars has no bind parameters, so options reach the queries as a table of one row.
    struct Settings {
        first_day: NaiveDate,
        last_day: NaiveDate,
        min_user_words: i64,
        include_agents: bool,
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
pub(crate) struct Scope {
    pub min_user_words: u32,
    pub include_agents: bool,
}

impl Default for Scope {
    fn default() -> Self {
        Self {
            min_user_words: 10,
            include_agents: false,
        }
    }
}

pub(crate) fn set_settings(engine: &mut Engine, window: &Window, scope: Scope) -> Result<()> {
    let (first_day, last_day) = window.bounds();
    let (min_user_words, include_agents) = (scope.min_user_words.into(), scope.include_agents);
    engine.set_rows(
        "settings",
        &[Settings {
            first_day,
            last_day,
            min_user_words,
            include_agents,
        }],
    )
}

pub(crate) fn week_of(day: NaiveDate) -> NaiveDate {
    day - Days::new(day.weekday().num_days_from_monday().into())
}

pub(crate) fn set_calendar(engine: &mut Engine, days: &BTreeSet<NaiveDate>) -> Result<()> {
    let row = |&day: &NaiveDate| CalendarDay {
        calendar_day: day,
        week: week_of(day),
        month: day.format("%Y-%m").to_string(),
    };
    engine.set_rows("calendar", &days.iter().map(row).collect::<Vec<_>>())
}

/// Registers the `logged_` tables, and returns the days that they cover.
pub(crate) fn set_logged(
    engine: &mut Engine,
    logged: Logged,
    prices: &Prices,
    zone: Tz,
) -> Result<BTreeSet<NaiveDate>> {
    let mut covered = BTreeSet::new();
    let mut context_prices = KeyMap::default();
    for (name, mut frame) in Logged::names().zip(logged.frames) {
        match name {
            "logged_contexts" => context_prices = name_models(&mut frame, prices)?,
            "logged_file_touches" => {}
            _ => {
                let times = local_times(&frame, zone)?;
                let mut days: Vec<_> = times.iter().map(NaiveDateTime::date).collect();
                frame.with_column(column("day", days.iter())?)?;
                days.dedup();
                covered.extend(days);
                if name == "logged_responses" {
                    let hours: Vec<_> = times.iter().map(|time| time.hour() as i32).collect();
                    frame.with_column(column("hour", hours.iter())?)?;
                    add_costs(&mut frame, &context_prices)?;
                }
            }
        }
        engine.set(
            name,
            frame.drop_many(["row_key", "last_line", "logged_cost_usd", "is_fast"]),
        );
    }
    set_calendar(engine, &covered)?;
    Ok(covered)
}

/// Runs the dedupe queries now, and frees each large input as soon as it has been used.
pub(crate) fn deduplicate(engine: &mut Engine) -> Result<()> {
    engine.prepare(&[
        "unique_responses",
        "unique_tool_calls",
        "unique_prompts",
        "unique_events",
    ]);
    for table in ["responses", "tool_calls"] {
        engine.table(&format!("unique_{table}"))?;
        engine.forget(&format!("logged_{table}"));
    }
    Ok(())
}

/// Each row's local time, to the quarter of an hour.
fn local_times(frame: &DataFrame, zone: Tz) -> Result<Vec<NaiveDateTime>> {
    // Zones change their offset only on a quarter of an hour, and neighbouring rows mostly share one.
    const QUARTER_MS: i64 = 15 * 60_000;
    let mut known = (i64::MIN, NaiveDateTime::MIN);
    let local = |at: Timestamp| {
        let quarter = at.0 - at.0.rem_euclid(QUARTER_MS);
        if quarter != known.0 {
            known = (quarter, window::local(Timestamp(quarter), zone));
        }
        known.1
    };
    Ok(values(frame, "timestamp")?.into_iter().map(local).collect())
}

/// Gives every spelling of a priced model one name, and returns each context's price.
fn name_models<'a>(contexts: &mut DataFrame, prices: &'a Prices) -> Result<KeyMap<&'a Price>> {
    let mut models: Vec<String> = values(contexts, "model")?;
    let mut found = std::collections::HashMap::new();
    let mut by_context = KeyMap::default();
    for (model, context) in models
        .iter_mut()
        .zip(values::<i64>(contexts, "context_key")?)
    {
        if let Some(price) = *found
            .entry(model.clone())
            .or_insert_with(|| prices.find(model))
        {
            model.clone_from(&price.model);
            by_context.insert(context, price);
        }
    }
    contexts.with_column(column("model", models.iter())?)?;
    Ok(by_context)
}

fn add_costs(responses: &mut DataFrame, prices: &KeyMap<&Price>) -> Result<()> {
    let numbers = |name| values::<i64>(responses, name);
    let (contexts, input, output) = (
        numbers("context_key")?,
        numbers("input_tokens")?,
        numbers("output_tokens")?,
    );
    let (writes, long_writes) = (
        numbers("cache_write_tokens")?,
        numbers("cache_write_1h_tokens")?,
    );
    let reads = numbers("cache_read_tokens")?;
    let is_fast: Vec<bool> = values(responses, "is_fast")?;
    let mut costs: Vec<Option<f64>> = values(responses, "logged_cost_usd")?;
    for (row, cost) in costs.iter_mut().enumerate() {
        let tokens = Tokens {
            input: input[row],
            output: output[row],
            cache_write: writes[row],
            cache_write_1h: long_writes[row],
            cache_read: reads[row],
        };
        let priced = prices
            .get(&contexts[row])
            .map(|price| price.cost_usd(tokens, is_fast[row]));
        let free = (tokens == Tokens::default()).then_some(0.0);
        // Whole billionths of a dollar add up to the same total in any order.
        *cost = priced
            .or(*cost)
            .or(free)
            .map(|usd| (usd * 1e9).round() / 1e9);
    }
    responses.with_column(column("cost_usd", costs.iter())?)?;
    Ok(())
}
