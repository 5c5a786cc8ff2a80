//! Responses with the prices of their time: one by one for `setup` and `limits`, and summed for `cost`.

use std::collections::HashMap;

use anyhow::{Context, Result};
use chrono::NaiveDate;

use crate::base::columns::{Name, Timestamp, result_row};
use crate::logs::records::notes::NoteKind;
use crate::logs::records::{Tier, Tokens};
use crate::store::load::Dataset;
use crate::store::pricing::{Price, Terms};

result_row! {
    /// One response, or many that were billed alike.
    pub struct Metered {
        day: NaiveDate,
        project: Name,
        model: Name,
        is_subagent: bool,
        service_tier: Name,
        price_since: NaiveDate,
        is_long_context: bool,
        region_multiplier: f64,
        responses: i64,
        input_tokens: i64,
        output_tokens: i64,
        cache_write_tokens: i64,
        cache_write_1h_tokens: i64,
        cache_read_tokens: i64,
        /// Context that the cache should have held. It was written to it again, or sent as plain input.
        rewritten_tokens: i64,
        rewritten_1h_tokens: f64,
        resent_tokens: i64,
        cost_usd: f64,
    }
}

pub struct Bill<'a> {
    pub usage: Metered,
    pub price: Option<&'a Price>,
}

impl<'a> Bill<'a> {
    /// One for each row of `table`.
    pub fn all(dataset: &'a Dataset, table: &str) -> Result<Vec<Self>> {
        let logs = dataset
            .logs
            .as_ref()
            .context("a table of sums holds no cost")?;
        let mut histories = HashMap::new();
        let priced = |usage: Metered| {
            let history = histories.entry(usage.model.clone());
            let history = *history.or_insert_with(|| logs.prices.find(&usage.model));
            let price = history.and_then(|history| history.on(usage.price_since));
            Self { usage, price }
        };
        Ok(dataset
            .engine
            .rows(table)?
            .into_iter()
            .map(priced)
            .collect())
    }

    pub fn terms(&self) -> Terms {
        Terms {
            tier: Tier::named(&self.usage.service_tier),
            is_long_context: self.usage.is_long_context,
            region_multiplier: self.usage.region_multiplier,
        }
    }

    /// As [`Price::rates`]. All are 0 for a model without a price.
    pub fn rates(&self) -> [f64; 5] {
        self.price
            .map_or([0.0; 5], |price| price.rates(self.terms()))
    }

    /// What was paid over the price of a cache read, for context that was sent again.
    pub fn cache_miss_usd(&self) -> f64 {
        let ([input, short_write, long_write, read, _], usage) = (self.rates(), &self.usage);
        usage.resent_tokens as f64 * (input - read)
            + usage.rewritten_tokens as f64 * (short_write - read)
            + usage.rewritten_1h_tokens * (long_write - short_write)
    }
}

impl Metered {
    pub fn tokens(&self) -> Tokens {
        Tokens {
            input: self.input_tokens,
            output: self.output_tokens,
            cache_write: self.cache_write_tokens,
            cache_write_1h: self.cache_write_1h_tokens,
            cache_read: self.cache_read_tokens,
        }
    }

    pub fn context_tokens(&self) -> i64 {
        self.input_tokens + self.cache_write_tokens + self.cache_read_tokens
    }
}

result_row! {
    /// When a response came, and whose it was.
    pub struct Moment {
        timestamp: Timestamp,
        agent: Name,
        member: Name,
        session_id: Name,
        opens_turn: bool,
    }
}

result_row! {
    pub struct NoteRow {
        timestamp: Timestamp,
        day: NaiveDate,
        session_id: Name,
        project: Name,
        is_subagent: bool,
        kind: Name,
        name: Name,
        size: i64,
        duration_ms: Option<i64>,
    }
}

impl NoteRow {
    pub fn is(&self, kind: NoteKind) -> bool {
        *self.kind == *kind.name()
    }
}

/// Both are in order of time.
pub struct Timeline<'a> {
    pub responses: Vec<(Moment, Bill<'a>)>,
    pub notes: Vec<NoteRow>,
}

impl<'a> Timeline<'a> {
    pub fn read(dataset: &'a Dataset) -> Result<Self> {
        Ok(Self {
            responses: Self::responses(dataset)?,
            notes: dataset.engine.rows("notes")?,
        })
    }

    pub fn responses(dataset: &'a Dataset) -> Result<Vec<(Moment, Bill<'a>)>> {
        let moments = dataset.engine.rows("metered_responses")?.into_iter();
        Ok(moments
            .zip(Bill::all(dataset, "metered_responses")?)
            .collect())
    }
}
