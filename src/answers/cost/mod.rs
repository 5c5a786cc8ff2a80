//! Why spending changed, and where it goes. It covers everything, as `usage` does.

mod drivers;
mod periods;
mod spent;
mod trend;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use chrono::NaiveDate;
use serde::Serialize;

use super::naming::{Naming, numbered};
use super::{SCHEMA_VERSION, usage};
use crate::store::load::Dataset;
use spent::Spent;
pub use trend::{Driver, Trend};

#[derive(Debug, Serialize)]
pub struct Cost {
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
    /// Those that sent a context again with no caching at all, and all that they cost.
    pub uncached_responses: i64,
    pub uncached_usd: f64,
    pub days: Vec<Day>,
}

#[derive(Debug, Serialize)]
pub struct Share {
    pub name: String,
    pub usd: f64,
}

impl Share {
    /// The largest first.
    pub(super) fn ranked(sums: impl Iterator<Item = (String, f64)>) -> Vec<Self> {
        let mut shares = Vec::from_iter(sums.map(|(name, usd)| Self { name, usd }));
        shares.sort_by(|a, b| b.usd.total_cmp(&a.usd));
        shares
    }
}

#[derive(Debug, Serialize)]
pub struct Day {
    pub day: NaiveDate,
    pub usd: f64,
    pub fast_usd: f64,
}

#[derive(Debug)]
pub struct ModelDay {
    pub day: NaiveDate,
    pub model: String,
    pub usd: f64,
}

/// In order of day.
pub(super) fn by_day_and_model(dataset: &Dataset) -> Result<Vec<ModelDay>> {
    let mut sums = BTreeMap::<_, f64>::new();
    for row in spent(dataset)? {
        *sums.entry((row.day, row.model.clone())).or_default() += row.cost_usd;
    }
    let each = sums.into_iter();
    Ok(each
        .map(|((day, model), usd)| ModelDay { day, model, usd })
        .collect())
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

pub fn analyse(dataset: &Dataset, split: Option<NaiveDate>, is_anonymous: bool) -> Result<Cost> {
    let rows = spent(dataset)?;
    let naming = Naming::of_names(
        rows.iter().map(|row| &*row.project),
        [].into_iter(),
        is_anonymous,
    );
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
    let uncached = || rows.iter().filter(|row| row.is_uncached());
    Ok(Cost {
        schema_version: SCHEMA_VERSION,
        timezone: naming.timezone(dataset.window.zone),
        total_usd: usage::totals(&dataset.engine)?.cost_usd,
        unpriced_models: usage::unpriced_models(&dataset.engine)?,
        trend: trend::of(&rows, dataset, split, &naming)?,
        by_project: shares(&rows, |row| Some(naming.project(&row.project)), cost),
        by_model: shares(&rows, |row| Some(row.model.clone()), cost),
        by_speed: shares(&rows, |row| Some(row.service_tier.clone()), cost),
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
        uncached_responses: uncached().map(|row| row.responses as i64).sum(),
        uncached_usd: uncached().fold(0.0, |sum, row| sum + row.cost_usd),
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
    // Rounded as the total is, so that all of it is not shown as 99.9%.
    Share::ranked(
        sums.into_iter()
            .map(|(name, usd)| (name, (usd * 1e9).round() / 1e9)),
    )
}

/// At `split`, or else where spending clearly changed, or else between its halves.
pub(super) fn trend(
    dataset: &Dataset,
    split: Option<NaiveDate>,
    is_anonymous: bool,
) -> Result<Trend> {
    let rows = spent(dataset)?;
    let naming = Naming::of_names(
        rows.iter().map(|row| &*row.project),
        [].into_iter(),
        is_anonymous,
    );
    trend::of(&rows, dataset, split, &naming)
}
