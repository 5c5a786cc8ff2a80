//! The rows of the `spending` table, each with its model's prices.

use std::ops::Deref;

use anyhow::Result;
use chrono::NaiveDate;

use crate::columns::result_row;
use crate::link::NO_CACHING;
use crate::pricing::Prices;
use crate::records::Tier;
use crate::tables::engine::Engine;

result_row! {
    pub(super) struct Row {
        day: NaiveDate,
        project: String,
        model: String,
        is_subagent: bool,
        is_fast: bool,
        service_tier: String,
        /// Why the cache did not hold the context, or empty if it did.
        miss: String,
        skill: String,
        subagent: String,
        knows_misses: bool,
        responses: f64,
        input_tokens: f64,
        cache_write_tokens: f64,
        cache_write_1h_tokens: f64,
        cache_read_tokens: f64,
        output_tokens: f64,
        rewritten_tokens: f64,
        cost_usd: f64,
    }
}

pub(super) struct Spent {
    row: Row,
    pub rates: [f64; 5],
    speed_multiplier: f64,
}

impl Deref for Spent {
    type Target = Row;

    fn deref(&self) -> &Row {
        &self.row
    }
}

impl Spent {
    pub(super) fn all(tables: &Engine, prices: &Prices) -> Result<Vec<Self>> {
        let priced = |row: Row| {
            let price = prices.find(&row.model);
            // Old logs give a cost for a model without a price, and every token then shares it.
            let tokens = row.input_tokens
                + row.cache_write_tokens
                + row.cache_read_tokens
                + row.output_tokens;
            let multiplier = price
                .map(|price| price.multiplier(Tier::named(&row.service_tier)))
                .filter(|&times| times > 0.0);
            Self {
                rates: price.map_or([row.cost_usd / tokens.max(1.0); 5], |price| price.rates()),
                speed_multiplier: multiplier.unwrap_or(1.0),
                row,
            }
        };
        Ok(tables.rows("spending")?.into_iter().map(priced).collect())
    }

    pub(super) fn standard_usd(&self) -> f64 {
        self.cost_usd / self.speed_multiplier
    }

    pub(super) fn is_expired(&self) -> bool {
        self.miss == "expired"
    }

    pub(super) fn is_uncached(&self) -> bool {
        self.miss == NO_CACHING
    }

    /// What it cost to write again what could have been read.
    pub(super) fn lost_usd(&self) -> f64 {
        let [input, short_write, long_write, read, _] = self.rates;
        let long_share = self.cache_write_1h_tokens / self.cache_write_tokens.max(1.0);
        let write = short_write + long_share * (long_write - short_write);
        let paid = if self.is_uncached() { input } else { write };
        self.rewritten_tokens * (paid - read) * self.speed_multiplier
    }
}
