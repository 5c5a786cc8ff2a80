//! Why spending changed, and where it goes. It covers everything, as `usage` does.

mod drivers;
mod spent;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};
use chrono::{NaiveDate, TimeDelta};
use serde::Serialize;

use super::naming::{Naming, numbered};
use super::{SCHEMA_VERSION, usage};
use crate::columns::values;
use crate::load::Dataset;
pub(crate) use drivers::CostCause;
use drivers::Factors;
use spent::Spent;

#[derive(Debug, Serialize)]
pub(crate) struct Cost {
    pub schema_version: u32,
    pub timezone: &'static str,
    pub total_usd: f64,
    pub unpriced_models: Vec<String>,
    #[serde(flatten)]
    pub trend: Trend,
    pub by_project: Vec<Share>,
    pub by_model: Vec<Share>,
    pub by_speed: Vec<Share>,
    pub by_skill: Vec<Share>,
    pub by_subagent: Vec<Share>,
    /// What was paid over the price of a cache read, by reason.
    pub cache_misses: Vec<Share>,
    pub days: Vec<Day>,
}

/// All of it is empty when there is one day only.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Trend {
    pub before: Option<CostPeriod>,
    pub after: Option<CostPeriod>,
    pub change_usd_per_day: Option<f64>,
    /// The largest in the direction of the change comes first.
    pub drivers: Vec<Driver>,
    /// False if some rows are from before misses were counted, so that they are a part of `context`.
    pub knows_cache_misses: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct CostPeriod {
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    /// Calendar days, idle ones included.
    pub days: i64,
    pub usd: f64,
    pub usd_per_day: f64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Driver {
    pub driver: CostCause,
    pub label: &'static str,
    pub usd_per_day: f64,
    pub is_own_choice: bool,
    /// The figure behind it, in `unit`.
    pub before: f64,
    pub after: f64,
    pub unit: &'static str,
}

#[derive(Debug, Serialize)]
pub(crate) struct Share {
    pub name: String,
    pub usd: f64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Day {
    pub day: NaiveDate,
    pub usd: f64,
    pub fast_usd: f64,
}

fn spent(dataset: &Dataset) -> Result<Vec<Spent>> {
    Spent::all(
        &dataset.engine,
        &dataset
            .logs
            .as_ref()
            .context("a table of sums holds no cost")?
            .prices,
    )
}

pub(crate) fn analyse(
    dataset: &Dataset,
    split: Option<NaiveDate>,
    is_anonymous: bool,
) -> Result<Cost> {
    let rows = spent(dataset)?;
    let naming = Naming::of_projects(rows.iter().map(|row| &row.project), is_anonymous);
    let cost = |row: &Spent| row.cost_usd;
    let named = |noun: &str, name: fn(&Spent) -> Option<&str>| {
        let all = BTreeSet::from_iter(rows.iter().filter_map(name).map(str::to_owned));
        let shown = |name: &str| {
            if is_anonymous && name != UNNAMED {
                numbered(noun, &all, name)
            } else {
                name.to_owned()
            }
        };
        shares(&rows, |row| name(row).map(shown), cost)
    };
    let day = |rows: &[Spent]| Day {
        day: rows[0].day,
        usd: rows.iter().map(cost).sum(),
        fast_usd: rows
            .iter()
            .filter(|row| row.is_fast)
            .fold(0.0, |sum, row| sum + row.cost_usd),
    };
    Ok(Cost {
        schema_version: SCHEMA_VERSION,
        timezone: naming.timezone(dataset.window.zone),
        total_usd: usage::totals(&dataset.engine)?.cost_usd,
        unpriced_models: usage::unpriced_models(&dataset.engine)?,
        trend: trend_of(&rows, dataset, split)?,
        by_project: shares(&rows, |row| Some(naming.project(&row.project)), cost),
        by_model: shares(&rows, |row| Some(row.model.clone()), cost),
        by_speed: shares(
            &rows,
            |row| Some(if row.is_fast { "fast" } else { "standard" }.into()),
            cost,
        ),
        by_skill: named("skill", |row| {
            Some(&*row.skill).filter(|name| !name.is_empty())
        }),
        by_subagent: named("subagent", |row| {
            row.is_subagent.then(|| {
                if row.subagent.is_empty() {
                    UNNAMED
                } else {
                    &row.subagent
                }
            })
        }),
        cache_misses: shares(
            &rows,
            |row| Some(row.miss.clone()).filter(|miss| !miss.is_empty()),
            Spent::lost_usd,
        ),
        days: rows.chunk_by(|a, b| a.day == b.day).map(day).collect(),
    })
}

const UNNAMED: &str = "(not logged)";

fn shares(
    rows: &[Spent],
    name: impl Fn(&Spent) -> Option<String>,
    usd: fn(&Spent) -> f64,
) -> Vec<Share> {
    let mut sums: BTreeMap<String, f64> = BTreeMap::new();
    for (name, row) in rows.iter().filter_map(|row| Some((name(row)?, row))) {
        *sums.entry(name).or_default() += usd(row);
    }
    let mut shares = Vec::from_iter(sums.into_iter().map(|(name, usd)| Share { name, usd }));
    shares.sort_by(|a, b| b.usd.total_cmp(&a.usd));
    shares
}

/// Between the halves of the days that have any spending, or at `split`.
pub(super) fn trend(dataset: &Dataset, split: Option<NaiveDate>) -> Result<Trend> {
    trend_of(&spent(dataset)?, dataset, split)
}

fn trend_of(rows: &[Spent], dataset: &Dataset, split: Option<NaiveDate>) -> Result<Trend> {
    let (Some(first), Some(last)) = (
        rows.first().map(|row| row.day),
        rows.last().map(|row| row.day),
    ) else {
        return Ok(Trend::default());
    };
    if let Some(split) = split {
        ensure!(
            first < split && split <= last,
            "--split {split} needs spending on both sides, and there is some only from {first} to {last}"
        );
    } else if first == last {
        return Ok(Trend::default());
    }
    let split = split.unwrap_or(first + TimeDelta::days(((last - first).num_days() + 1) / 2));
    let knows_cache_misses = rows.iter().all(|row| row.knows_misses);
    let [(before, earlier), (after, later)] = [(first, split - TimeDelta::days(1)), (split, last)]
        .map(|(first_day, last_day)| {
            let own = Vec::from_iter(
                rows.iter()
                    .filter(|row| (first_day..=last_day).contains(&row.day)),
            );
            let (days, usd) = (
                (last_day - first_day).num_days() + 1,
                own.iter().map(|row| row.cost_usd).sum::<f64>(),
            );
            let period = CostPeriod {
                first_day,
                last_day,
                days,
                usd,
                usd_per_day: usd / days as f64,
            };
            (period, Factors::of(&own, days as f64, knows_cache_misses))
        });
    let change = after.usd_per_day - before.usd_per_day;
    let chose_model = values::<Option<i64>>(&dataset.engine.table("windowed")?, "model_choices")?
        .iter()
        .any(|count| *count > Some(0));
    let mut drivers = match earlier.or(later) {
        Some(any) => {
            let idle = any.idle();
            let periods = [earlier.unwrap_or(idle), later.unwrap_or(idle)];
            CostCause::ALL
                .map(|cause| describe(cause, &periods, chose_model))
                .into()
        }
        None => Vec::new(),
    };
    drivers.sort_by(|a: &Driver, b| {
        (b.usd_per_day * change.signum()).total_cmp(&(a.usd_per_day * change.signum()))
    });
    Ok(Trend {
        before: Some(before),
        after: Some(after),
        change_usd_per_day: Some(change),
        drivers,
        knows_cache_misses,
    })
}

fn describe(cause: CostCause, periods: &[Factors; 2], chose_model: bool) -> Driver {
    let (figure, unit): (fn(&Factors) -> f64, _) = match cause {
        CostCause::Work => (|of| of.responses_per_day, "responses a day"),
        CostCause::Model => (
            Factors::usd_per_million_output,
            "USD a million output tokens",
        ),
        CostCause::Speed => (|of| of.with_speed, "times the standard price"),
        CostCause::Context => (Factors::tokens_per_response, "tokens a response"),
        CostCause::CacheMisses => (|of| of.missed * 100.0, "% of the cache missed"),
        CostCause::CacheLifetime => (|of| of.expired * 100.0, "% of the cache expired"),
        CostCause::Subagents => (|of| of.with_subagents, "times the main thread's cost"),
    };
    Driver {
        driver: cause,
        label: cause.label(),
        usd_per_day: drivers::share(cause, periods),
        is_own_choice: matches!(cause, CostCause::Work | CostCause::Speed)
            || (cause == CostCause::Model && chose_model),
        before: figure(&periods[0]),
        after: figure(&periods[1]),
        unit,
    }
}
