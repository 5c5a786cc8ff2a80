//! Spending before and after a date, with the drivers of the difference.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use chrono::NaiveDate;
use serde::Serialize;

use super::spent::{Repriced, Spent};
use crate::answers::billing::Metered;
use crate::answers::cost::drivers::{self, CostCause, Factors, Periods};
use crate::answers::gaps::gaps;
use crate::base::columns::values;
use crate::judge::spending;
use crate::store::load::Dataset;

/// Only the dearest models and projects can be behind a driver.
const CANDIDATES: usize = 8;
/// A smaller share of the drivers together is not worth a name.
const LEAST_NAMED: f64 = 0.1;

/// All of it is empty when there is one day only.
#[derive(Debug, Default, Serialize)]
pub struct Trend {
    pub before: Option<CostPeriod>,
    pub after: Option<CostPeriod>,
    pub split_by: Option<SplitBy>,
    pub change_usd_per_day: Option<f64>,
    /// The largest in the direction of the change comes first.
    pub drivers: Vec<Driver>,
    /// False if some rows are from before misses were counted, so that they are a part of `context`.
    pub knows_cache_misses: bool,
}

#[derive(Debug, Serialize)]
pub struct CostPeriod {
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    /// Calendar days, idle ones included, less `gap_days`.
    pub days: i64,
    /// Those in long gaps, whose logs may be missing.
    pub gap_days: i64,
    pub usd: f64,
    pub usd_per_day: f64,
}

#[derive(Debug, Serialize)]
pub struct Driver {
    pub driver: CostCause,
    pub label: &'static str,
    pub usd_per_day: f64,
    pub is_own_choice: bool,
    /// The figure behind it, in `unit`.
    pub before: f64,
    pub after: f64,
    pub unit: &'static str,
    /// The one without which most of it would be gone.
    pub model: Option<String>,
    pub project: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum SplitBy {
    Given,
    /// Spending clearly changed there.
    Change,
    Halves,
}

/// The calendar days from the first of `active` to the last, less the long gaps, in which logs may be missing.
fn counted_days(active: &[NaiveDate]) -> Vec<NaiveDate> {
    let gaps = gaps(active);
    let all = active.first().into_iter().flat_map(NaiveDate::iter_days);
    let all = all.take_while(|day| Some(day) <= active.last());
    all.filter(|day| {
        !gaps
            .iter()
            .any(|gap| (gap.first_day..=gap.last_day).contains(day))
    })
    .collect()
}

/// The rows of each side, with its days.
struct Halves<'a> {
    /// As `[prices][work]`.
    rows: [[Vec<Repriced<'a>>; 2]; 2],
    days: [f64; 2],
    knows_cache_misses: bool,
}

pub fn of(rows: &[Spent], dataset: &Dataset, given: Option<NaiveDate>) -> Result<Trend> {
    let daily = rows.chunk_by(|a, b| a.usage().day == b.usage().day);
    let daily =
        Vec::from_iter(daily.map(|rows| (rows[0].usage().day, rows.iter().map(Spent::usd).sum())));
    let Some((&(first, _), &(last, _))) = daily.first().zip(daily.last()) else {
        return Ok(Trend::default());
    };
    let counted = counted_days(&Vec::from_iter(daily.iter().map(|day| day.0)));
    let (split, split_by) = match given {
        Some(split) => (split, SplitBy::Given),
        None if first == last => return Ok(Trend::default()),
        None => match spending::clear_change(&daily) {
            Some(day) => (day, SplitBy::Change),
            None => (counted[counted.len() / 2], SplitBy::Halves),
        },
    };
    ensure!(
        first < split && split <= last,
        "--split {split} needs spending on both sides, and there is some only from {first} to {last}"
    );
    let sides: [_; 2] = rows
        .split_at(rows.partition_point(|row| row.usage().day < split))
        .into();
    let dates = [first..=split.pred_opt().unwrap_or(first), split..=last];
    let [before, after] = [0, 1].map(|side| {
        let (first_day, last_day) = dates[side].clone().into_inner();
        let days = counted
            .iter()
            .filter(|day| dates[side].contains(day))
            .count() as i64;
        let usd = sides[side].iter().map(Spent::usd).sum::<f64>();
        CostPeriod {
            first_day,
            last_day,
            days,
            gap_days: (last_day - first_day).num_days() + 1 - days,
            usd,
            usd_per_day: usd / days as f64,
        }
    });
    let halves = Halves {
        rows: [0, 1].map(|prices| {
            [0, 1].map(|work| match work == prices {
                true => sides[work].iter().map(Spent::as_billed).collect(),
                false => at_prices_of(sides[work], sides[prices]),
            })
        }),
        days: [before.days as f64, after.days as f64],
        knows_cache_misses: rows.iter().all(|row| row.why.knows_misses),
    };
    let choices = values::<Option<i64>>(&dataset.engine.table("windowed")?, "model_choices")?;
    let chose_model = choices.iter().any(|count| *count > Some(0));
    let periods = halves.factors(|_| true);
    let mut drivers = Vec::from_iter(
        periods
            .iter()
            .flat_map(|periods| CostCause::ALL.map(|cause| describe(cause, periods, chose_model))),
    );
    let all_together: f64 = drivers.iter().map(|driver| driver.usd_per_day.abs()).sum();
    for driver in drivers
        .iter_mut()
        .filter(|driver| driver.usd_per_day.abs() > LEAST_NAMED * all_together)
    {
        if matches!(
            driver.driver,
            CostCause::Model | CostCause::Speed | CostCause::Prices
        ) {
            driver.model = halves.behind(driver, |row| &row.model);
        } else {
            driver.project = halves.behind(driver, |row| &row.project);
        }
    }
    let change = after.usd_per_day - before.usd_per_day;
    drivers.sort_by(|a, b| {
        (b.usd_per_day * change.signum()).total_cmp(&(a.usd_per_day * change.signum()))
    });
    Ok(Trend {
        before: Some(before),
        after: Some(after),
        split_by: Some(split_by),
        change_usd_per_day: Some(change),
        drivers,
        knows_cache_misses: halves.knows_cache_misses,
    })
}

/// A model that `others` do not use keeps its own prices, since no change in them was felt.
fn at_prices_of<'a>(rows: &'a [Spent<'a>], others: &'a [Spent<'a>]) -> Vec<Repriced<'a>> {
    let mut paid = BTreeMap::<&str, Vec<(&Spent, f64)>>::new();
    let price = |row: &Spent| (row.usage().price_since, row.usage().region_multiplier);
    for row in others {
        let own = paid.entry(&row.usage().model).or_default();
        match own.iter_mut().find(|(like, _)| price(like) == price(row)) {
            Some((_, tokens)) => *tokens += row.tokens(),
            None => own.push((row, row.tokens())),
        }
    }
    let repriced = |row: &'a Spent| row.at(paid.get(&*row.usage().model)?);
    rows.iter()
        .map(|row| repriced(row).unwrap_or_else(|| row.as_billed()))
        .collect()
}

impl Halves<'_> {
    /// `None` if the rows that are kept cost nothing.
    fn factors(&self, is_kept: impl Fn(&Metered) -> bool) -> Option<Periods> {
        let at_prices = |prices: usize| {
            let both = [0, 1].map(|work| {
                let rows = self.rows[prices][work]
                    .iter()
                    .filter(|row| is_kept(row.usage));
                Factors::of(
                    &Vec::from_iter(rows),
                    self.days[work],
                    self.knows_cache_misses,
                )
            });
            let idle = both[0].or(both[1])?.idle();
            Some(both.map(|side| side.unwrap_or(idle)))
        };
        Some([at_prices(0)?, at_prices(1)?])
    }

    /// The name without whose rows most of the driver is gone. It has to have gained on the others, or
    /// any that was most of the spending all along would do.
    fn behind(&self, driver: &Driver, name: fn(&Metered) -> &str) -> Option<String> {
        let mut spent = BTreeMap::<_, [f64; 2]>::new();
        for side in [0, 1] {
            let rows = self.rows[side][side].iter().map(|row| row.usage);
            let whole: f64 = rows.clone().map(|row| row.cost_usd).sum();
            for row in rows {
                spent.entry(name(row)).or_default()[side] += row.cost_usd / whole;
            }
        }
        // A cheaper model lowers the cost by gaining.
        let has_gained = |[before, after]: [f64; 2]| {
            let is_rise = driver.usd_per_day > 0.0 || driver.driver == CostCause::Model;
            driver.driver == CostCause::Prices || (before != after && (after > before) == is_rise)
        };
        let mut names = Vec::from_iter(spent.into_iter().filter(|(_, shares)| has_gained(*shares)));
        names.sort_by(|a, b| (b.1[0] + b.1[1]).total_cmp(&(a.1[0] + a.1[1])));
        let left = names.into_iter().take(CANDIDATES).filter_map(|(own, _)| {
            let rest = self.factors(|row| name(row) != own)?;
            Some((
                own,
                drivers::share(driver.driver, &rest) / driver.usd_per_day,
            ))
        });
        let (name, _) = left
            .filter(|(_, left)| *left < 0.5)
            .min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(name.into())
    }
}

fn describe(cause: CostCause, periods: &Periods, chose_model: bool) -> Driver {
    let (figure, unit): (fn(&Factors) -> f64, _) = match cause {
        CostCause::Work => (|factors| factors.responses_per_day, "responses a day"),
        CostCause::Model => (
            Factors::usd_per_million_output,
            "USD a million output tokens",
        ),
        CostCause::Speed => (|factors| factors.with_speed, "times the standard price"),
        CostCause::Context => (Factors::tokens_per_response, "tokens a response"),
        CostCause::CacheMisses => (
            |factors| factors.missed.iter().sum::<f64>() * 100.0,
            "% of the cache missed",
        ),
        CostCause::CacheLifetime => (
            |factors| factors.expired.iter().sum::<f64>() * 100.0,
            "% of the cache expired",
        ),
        CostCause::Subagents => (
            |factors| factors.with_subagents,
            "times the main thread's cost",
        ),
        CostCause::Prices => (
            |factors| factors.usd_per_response() * 100.0,
            "cents for the same response",
        ),
    };
    // Each figure moves with its own cause only.
    let [before, after] = match cause {
        CostCause::Prices => periods.map(|at_prices| at_prices[1]),
        _ => periods[1],
    };
    Driver {
        driver: cause,
        label: cause.label(),
        usd_per_day: drivers::share(cause, periods),
        is_own_choice: matches!(cause, CostCause::Work | CostCause::Speed)
            || (cause == CostCause::Model && chose_model),
        before: figure(&before),
        after: figure(&after),
        unit,
        model: None,
        project: None,
    }
}
