//! The latest month of work, which gives each thing on a first screen its price.

use anyhow::Result;
use chrono::{Days, NaiveDate};
use serde::Serialize;

use super::spent::Spent;
use crate::judge::change::Change;
use crate::judge::series::samples::WEEK;
use crate::store::load::Dataset;

pub const MONTH_DAYS: usize = 30;
/// A shorter history is not scaled up as if each day were like it.
const FEWEST_DAYS: usize = 7;

/// The 30 calendar days up to the last that has logs, or as many as the history has.
#[derive(Clone, Copy, Serialize)]
pub struct Month {
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub days: usize,
    pub usd: f64,
}

/// What something costs in 30 days at the month's pace.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Toll {
    pub usd_per_month: Option<f64>,
    pub minutes_per_month: Option<f64>,
    pub usd_basis: UsdBasis,
}

/// What an amount of dollars is of.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum UsdBasis {
    #[default]
    Added,
    AllCacheMisses,
    /// What pauses cost less what shorter-lived writes save. It is negative for a saving.
    NetOfPauses,
}

/// The first of the 30 days that end on `last_day`.
pub fn month_to(last_day: NaiveDate) -> NaiveDate {
    last_day - Days::new(MONTH_DAYS as u64 - 1)
}

pub struct MonthlyBill<'a> {
    pub month: Month,
    /// The first of its last few active days. What did not happen since then has stopped.
    pub recent_from: NaiveDate,
    pub(super) rows: Vec<Spent<'a>>,
}

impl<'a> MonthlyBill<'a> {
    /// `None` if nothing has a price.
    pub fn read(dataset: &'a Dataset) -> Result<Option<Self>> {
        let mut rows = Spent::all(dataset)?;
        let mut active = Vec::from_iter(rows.iter().map(|row| row.usage().day));
        active.dedup();
        let Some((&oldest, &last_day)) = active.first().zip(active.last()) else {
            return Ok(None);
        };
        let first_day = oldest.max(month_to(last_day));
        rows.retain(|row| row.usage().day >= first_day);
        Ok(Some(Self {
            month: Month {
                first_day,
                last_day,
                days: (last_day - first_day).num_days() as usize + 1,
                usd: rows.iter().map(Spent::usd).sum(),
            },
            recent_from: active[active.len().saturating_sub(WEEK)].max(first_day),
            rows,
        }))
    }

    pub fn per_month(&self, amount: f64) -> f64 {
        amount * MONTH_DAYS as f64 / self.month.days.max(FEWEST_DAYS) as f64
    }

    pub(super) fn on_main_thread(&self, amount: impl Fn(&Spent) -> f64) -> f64 {
        let own = self.rows.iter().filter(|row| !row.usage().is_subagent);
        own.map(amount).sum()
    }

    /// What pauses cost the main thread, less what writing to the cache for an hour would add.
    pub(super) fn short_cache_usd(&self) -> f64 {
        self.on_main_thread(|row| {
            let ([_, short_write, long_write, ..], usage) = (row.bill.rates(), row.usage());
            let fresh = usage.cache_write_tokens - usage.cache_write_1h_tokens;
            match (row.has_expired(), usage.cache_write_1h_tokens) {
                (true, 0) => row.bill.cache_miss_usd(),
                _ => -(fresh as f64) * (long_write - short_write),
            }
        })
    }

    /// What a standing change for the worse costs. Most signals have no price.
    pub fn toll(&self, change: &Change) -> Toll {
        if !change.is_standing_for_worse() || change.is_overtaken {
            return Toll::default();
        }
        let (before, after) = (change.latest_days.before, change.latest_days.after);
        let input_usd = self.on_main_thread(|row| row.usd() - row.output_usd());
        let context = self.on_main_thread(|row| row.usage().context_tokens() as f64)
            / self.on_main_thread(|row| row.usage().responses as f64);
        let unexplained =
            |row: &Spent| row.bill.cache_miss_usd() * f64::from(row.is_unexplained_miss());
        let misses = self.on_main_thread(unexplained);
        let (usd, usd_basis) = match change.signal {
            "context_tokens" => (Some(input_usd * (1.0 - before / after)), UsdBasis::Added),
            "start_context" => (
                Some(input_usd * (after - before) / context),
                UsdBasis::Added,
            ),
            "cache_miss_rate" | "cache_hit_rate" => (Some(misses), UsdBasis::AllCacheMisses),
            "one_hour_cache_share" => (Some(self.short_cache_usd()), UsdBasis::NetOfPauses),
            _ => (None, UsdBasis::Added),
        };
        let minutes = (change.signal == "output_speed").then(|| {
            let tokens = self.on_main_thread(|row| {
                let model = change.latest_days.model.as_deref();
                let is_slowed = model.is_none_or(|model| *model == *row.usage().model);
                row.usage().output_tokens as f64 * f64::from(is_slowed)
            });
            tokens * (1.0 / after - 1.0 / before) / 60.0
        });
        let monthly =
            |amount: Option<f64>| Some(self.per_month(amount?)).filter(|own| own.is_finite());
        Toll {
            usd_per_month: monthly(usd),
            minutes_per_month: monthly(minutes),
            usd_basis,
        }
    }
}
