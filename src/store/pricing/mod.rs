//! What a response cost, from a price table that users can extend.

mod date;
mod file;
mod litellm;
mod price;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use chrono::NaiveDate;

use crate::base::files;
use crate::base::keys::key;
use crate::base::spreadsheet::Sheet;
use crate::logs::agents::model_key;
pub use price::{Price, Region, Terms};

const BUILT_IN: &str = include_str!("../../../data/prices.csv");

/// One model's prices.
#[derive(Clone, Debug, Default)]
pub struct PriceHistory {
    pub name: String,
    /// In order of date.
    prices: Vec<Price>,
}

impl PriceHistory {
    /// `day` is in UTC. There is no price before the first one's date.
    pub fn on(&self, day: NaiveDate) -> Option<&Price> {
        self.prices.iter().rfind(|price| price.since <= day)
    }

    /// Whether a context is past the threshold of a long-context premium. If `price` has none, that
    /// of another date is used, so that `cost` can tell what the premium's coming or going was worth.
    pub fn is_long(&self, price: &Price, context_tokens: f64) -> bool {
        let mut all = std::iter::once(price).chain(&self.prices);
        let limit = all.find_map(|price| price.long_context_above);
        limit.is_some_and(|limit| context_tokens > limit)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Prices(HashMap<String, PriceHistory>);

impl Prices {
    /// The built-in prices, with the rows of `extra` added or replacing them.
    pub fn load(extra: Option<&Path>) -> Result<Self> {
        let mut prices = Self::default();
        prices.add(file::rows(Sheet::with_commas(BUILT_IN, "model")?)?)?;
        if let Some(path) = extra {
            let name = path.display();
            let text =
                files::read_text(path).with_context(|| format!("cannot read --prices {name}"))?;
            let (rows, wanted) = if text.trim_start().starts_with('{') {
                let wanted =
                    "LiteLLM's price list, with input_cost_per_token and output_cost_per_token";
                let known = |key: &str| Some(&prices.0.get(key)?.prices[..]);
                (litellm::rows(&text, known), wanted.to_owned())
            } else {
                let columns = BUILT_IN.lines().next().unwrap_or_default();
                let wanted = format!(
                    "LiteLLM's JSON price list, or CSV in USD per million tokens with the columns \
                     {columns} (those after cache_read are optional)"
                );
                (Sheet::find(&text, "model").and_then(file::rows), wanted)
            };
            rows.and_then(|rows| prices.add(rows))
                .with_context(|| format!("--prices {name} must be {wanted}"))?;
        }
        Ok(prices)
    }

    /// A row replaces all that was known of its model from its date on.
    fn add(&mut self, mut rows: Vec<Price>) -> Result<()> {
        ensure!(!rows.is_empty(), "it has no prices");
        rows.sort_by_key(|price| price.since);
        for price in rows {
            ensure!(
                price.is_sane(),
                "{} has a negative or impossible price",
                price.model.escape_debug()
            );
            let history = self.0.entry(model_key(&price.model)).or_default();
            history.name.clone_from(&price.model);
            history.prices.retain(|known| known.since < price.since);
            history.prices.push(price);
        }
        Ok(())
    }

    /// The same for the same prices.
    pub fn key(&self) -> i64 {
        let each = self.0.iter().map(|price| key(&format!("{price:?}")));
        each.fold(0, i64::wrapping_add)
    }

    /// Gives `alias` the prices of `model`, if that has any.
    pub fn add_alias(&mut self, alias: &str, model: &str) {
        let history = self.find(model).cloned();
        self.0
            .extend(history.map(|history| (model_key(alias), history)));
    }

    /// The prices of `model`, however it is spelled.
    pub fn find(&self, model: &str) -> Option<&PriceHistory> {
        self.0.get(&model_key(model))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::testing::assert_close;
    use crate::logs::records::{Tier, Tokens};

    fn cost(model: &str, tokens: Tokens, tier: Tier) -> f64 {
        let prices = Prices::load(None).unwrap();
        let history = prices.find(model).unwrap();
        let price = history.on(NaiveDate::MAX).unwrap();
        let terms = Terms {
            tier,
            is_long_context: history.is_long(price, tokens.context() as f64),
            region_multiplier: 1.0,
        };
        price.cost_usd(tokens, terms)
    }

    #[test]
    fn each_kind_of_token_has_its_price_and_fast_mode_multiplies_all() {
        let tokens = Tokens {
            input: 1000,
            output: 100,
            cache_write: 300,
            cache_write_1h: 200,
            cache_read: 10_000,
        };
        // 1000 × 5 + 100 × 25 + 100 × 6.25 + 200 × 10 + 10,000 × 0.5
        assert_close(cost("claude-opus-4-6", tokens, Tier::Standard), 0.015125);
        assert_close(cost("claude-opus-4-6", tokens, Tier::Fast), 0.09075);
    }

    #[test]
    fn a_long_context_reprices_the_whole_request() {
        let long = Tokens {
            input: 10_000,
            output: 1000,
            cache_read: 240_000,
            ..Tokens::default()
        };
        assert_close(cost("claude-sonnet-4-5", long, Tier::Standard), 0.2265);
        let short = Tokens {
            cache_read: 190_000,
            ..long
        };
        assert_close(cost("claude-sonnet-4-5", short, Tier::Standard), 0.102);
    }

    #[test]
    fn one_model_has_many_spellings() {
        let prices = Prices::load(None).unwrap();
        let found = |name| prices.find(name).map(|price| price.name.as_str());
        for name in [
            "claude-opus-4-5-20251101",
            "us.anthropic.claude-opus-4-5-20251101-v1:0",
            "claude-opus-4-5@20251101",
            "claude-opus-4.5",
            "anthropic/claude-4-5-opus",
            "claude-opus-4-5[1m]",
        ] {
            assert_eq!(found(name), Some("claude-opus-4-5"), "{name}");
        }
        assert_eq!(
            found("claude-3-5-sonnet-v2@20241022"),
            Some("claude-3-5-sonnet")
        );
        assert_eq!(found("claude-opus-4-0"), Some("claude-opus-4"));
        assert_eq!(found("claude-opus-4-9"), None);
    }
}
