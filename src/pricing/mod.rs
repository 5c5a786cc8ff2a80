//! What a response cost, from a price table that users can extend.

mod file;
mod litellm;
mod price;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use crate::agents::model_key;
use crate::files;
use crate::keys::key;
use crate::text::spreadsheet::Sheet;
pub(crate) use price::Price;

const BUILT_IN: &str = include_str!("../../data/prices.csv");

/// On every token of a response that has to be run in the United States.
pub(crate) const US_ONLY_PREMIUM: f64 = 1.1;

#[derive(Clone, Debug, Default)]
pub(crate) struct Prices(HashMap<String, Price>);

impl Prices {
    /// The built-in prices, with the rows of `extra` added or replacing them.
    pub(crate) fn load(extra: Option<&Path>) -> Result<Self> {
        let mut prices = Self::default();
        prices.add(file::rows(Sheet::with_commas(BUILT_IN, "model")?)?)?;
        if let Some(path) = extra {
            let name = path.display();
            let text =
                files::read_text(path).with_context(|| format!("cannot read --prices {name}"))?;
            let (rows, wanted) = if text.trim_start().starts_with('{') {
                let wanted =
                    "LiteLLM's price list, with input_cost_per_token and output_cost_per_token";
                (litellm::rows(&text, &prices.0), wanted.to_owned())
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

    fn add(&mut self, rows: Vec<Price>) -> Result<()> {
        ensure!(!rows.is_empty(), "it has no prices");
        for price in rows {
            ensure!(
                price.is_sane(),
                "{} has a negative or impossible price",
                price.model.escape_debug()
            );
            self.0.insert(model_key(&price.model), price);
        }
        Ok(())
    }

    /// The same for the same prices.
    pub(crate) fn key(&self) -> i64 {
        let each = self.0.iter().map(|price| key(&format!("{price:?}")));
        each.fold(0, i64::wrapping_add)
    }

    /// The price of `model`, however it is spelled.
    pub(crate) fn find(&self, model: &str) -> Option<&Price> {
        self.0.get(&model_key(model))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::records::{Tier, Tokens};
    use crate::testing::assert_close;

    fn cost(model: &str, tokens: Tokens, tier: Tier) -> f64 {
        Prices::load(None)
            .unwrap()
            .find(model)
            .unwrap()
            .cost_usd(tokens, tier, 1)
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
        assert_close(
            cost(
                "claude-sonnet-4-5",
                Tokens {
                    cache_read: 190_000,
                    ..long
                },
                Tier::Standard,
            ),
            0.102,
        );
    }

    #[test]
    fn one_model_has_many_spellings() {
        let prices = Prices::load(None).unwrap();
        let found = |name| prices.find(name).map(|price| price.model.as_str());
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
