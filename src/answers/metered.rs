//! Responses and notes one by one, in order of time, for `setup` and `limits`.

use std::collections::HashMap;

use anyhow::{Context, Result};
use chrono::NaiveDate;

use crate::base::columns::{Name, Timestamp, result_row};
use crate::logs::records::Tier;
use crate::logs::records::notes::NoteKind;
use crate::store::load::Dataset;
use crate::store::pricing::{PriceHistory, Terms};

result_row! {
    pub(super) struct Metered {
        timestamp: Timestamp,
        day: NaiveDate,
        agent: Name,
        member: Name,
        session_id: Name,
        project: Name,
        model: Name,
        is_subagent: bool,
        is_advisor: bool,
        service_tier: Name,
        price_since: NaiveDate,
        is_long_context: bool,
        region_multiplier: f64,
        input_tokens: i64,
        output_tokens: i64,
        cache_write_tokens: i64,
        cache_write_1h_tokens: i64,
        cache_read_tokens: i64,
        rewritten_tokens: i64,
        cost_usd: f64,
    }
}

result_row! {
    pub(super) struct NoteRow {
        timestamp: Timestamp,
        day: NaiveDate,
        agent: Name,
        member: Name,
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
    pub(super) fn is(&self, kind: NoteKind) -> bool {
        *self.kind == *kind.name()
    }
}

/// In USD a token, for one response.
#[derive(Clone, Copy, Default)]
pub(super) struct TokenPrices {
    pub read: f64,
    /// Of a token that is not read from the cache.
    pub fresh: f64,
}

pub(super) struct Timeline<'a> {
    pub responses: Vec<Metered>,
    pub notes: Vec<NoteRow>,
    prices: HashMap<Name, Option<&'a PriceHistory>>,
}

impl<'a> Timeline<'a> {
    pub(super) fn read(dataset: &'a Dataset) -> Result<Self> {
        let logs = dataset
            .logs
            .as_ref()
            .context("a table of sums holds no single responses")?;
        let responses: Vec<Metered> = dataset.engine.rows("metered_responses")?;
        let mut prices = HashMap::new();
        for row in &responses {
            prices
                .entry(row.model.clone())
                .or_insert_with(|| logs.prices.find(&row.model));
        }
        Ok(Self {
            responses,
            prices,
            ..Self::of_notes(dataset)?
        })
    }

    /// Without responses, so that nothing in it has a price.
    pub(super) fn of_notes(dataset: &Dataset) -> Result<Self> {
        Ok(Self {
            responses: Vec::new(),
            notes: dataset.engine.rows("notes")?,
            prices: HashMap::new(),
        })
    }

    /// Both are 0 for a model without a price.
    pub(super) fn prices(&self, row: &Metered) -> TokenPrices {
        let Some(price) = self.prices[&row.model].and_then(|history| history.on(row.price_since))
        else {
            return TokenPrices::default();
        };
        let [input, short_write, long_write, read, _] = price.rates(Terms {
            tier: Tier::named(&row.service_tier),
            is_long_context: row.is_long_context,
            region_multiplier: row.region_multiplier,
        });
        let long_share = row.cache_write_1h_tokens as f64 / row.cache_write_tokens.max(1) as f64;
        let write = short_write + long_share * (long_write - short_write);
        TokenPrices {
            read,
            fresh: if row.cache_write_tokens > 0 {
                write
            } else {
                input
            },
        }
    }
}
