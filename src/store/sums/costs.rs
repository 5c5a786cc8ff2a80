//! Prices each response, at the price of its own day in UTC.

use std::collections::HashMap;

use anyhow::Result;
use chrono::{DateTime, NaiveDate};
use polars::prelude::DataFrame;

use crate::base::columns::{FromFrame, Name, ToFrame, input_row, result_row, set_column, values};
use crate::base::keys::KeyMap;
use crate::logs::records::{Tier, Tokens};
use crate::store::pricing::{PriceHistory, Prices, Region, Terms};

type Tariff<'a> = (&'a PriceHistory, Region);

result_row! {
    struct Billed {
        context_key: i64,
        timestamp: i64,
        input_tokens: i64,
        output_tokens: i64,
        cache_write_tokens: i64,
        cache_write_1h_tokens: i64,
        cache_read_tokens: i64,
        /// Older rows have only `is_fast`.
        service_tier: Option<Name>,
        is_fast: bool,
        passes: Option<i32>,
        is_us_only: Option<bool>,
        logged_cost_usd: Option<f64>,
    }
}

input_row! {
    /// A cost, and what its price was chosen by.
    struct Priced {
        service_tier: &'static str,
        cost_usd: Option<f64>,
        price_since: NaiveDate,
        is_long_context: bool,
        region_multiplier: f64,
    }
}

/// Gives every spelling of a priced model one name, and returns each context's prices and region.
pub fn name_models<'a>(contexts: &mut DataFrame, prices: &'a Prices) -> Result<KeyMap<Tariff<'a>>> {
    let mut models: Vec<Name> = values(contexts, "model")?;
    let (mut by_model, mut by_context) = (HashMap::new(), KeyMap::default());
    for (model, context) in models.iter_mut().zip(values(contexts, "context_key")?) {
        let find = || Some((prices.find(model)?, Region::of(model)));
        if let Some(tariff) = *by_model.entry(model.clone()).or_insert_with(find) {
            *model = tariff.0.name.as_str().into();
            by_context.insert(context, tariff);
        }
    }
    set_column(contexts, "model", models.iter())?;
    Ok(by_context)
}

/// Adds the columns of [`Priced`].
pub fn add(responses: &mut DataFrame, tariffs: &KeyMap<Tariff>) -> Result<()> {
    let billed = Billed::rows(responses)?.into_iter();
    let priced = Vec::from_iter(billed.map(|row| price(&row, tariffs.get(&row.context_key))));
    for column in Priced::frame(&priced)?.into_columns() {
        responses.with_column(column)?;
    }
    Ok(())
}

fn price(row: &Billed, tariff: Option<&Tariff>) -> Priced {
    let tokens = Tokens {
        input: row.input_tokens,
        output: row.output_tokens,
        cache_write: row.cache_write_tokens,
        cache_write_1h: row.cache_write_1h_tokens,
        cache_read: row.cache_read_tokens,
    };
    let tier = match &row.service_tier {
        Some(name) => Tier::named(name),
        None if row.is_fast => Tier::Fast,
        None => Tier::Standard,
    };
    let mut terms = Terms {
        tier,
        is_long_context: false,
        region_multiplier: 1.0,
    };
    let time = DateTime::from_timestamp_millis(row.timestamp).unwrap_or_default();
    let price = tariff.and_then(|&(history, region)| {
        let price = history.on(time.date_naive())?;
        let context = tokens.context() as f64 / f64::from(row.passes.unwrap_or(1));
        terms.is_long_context = history.is_long(price, context);
        terms.region_multiplier = price.region_multiplier(region, row.is_us_only == Some(true));
        Some(price)
    });
    let listed = price.map(|price| price.cost_usd(tokens, terms));
    let free = (tokens == Tokens::default()).then_some(0.0);
    let usd = listed.or(row.logged_cost_usd).or(free);
    Priced {
        service_tier: tier.name(),
        // Whole billionths of a dollar add up to the same total in any order.
        cost_usd: usd.map(|usd| (usd * 1e9).round() / 1e9),
        price_since: price.map_or(NaiveDate::default(), |price| price.since),
        is_long_context: terms.is_long_context,
        region_multiplier: terms.region_multiplier,
    }
}
