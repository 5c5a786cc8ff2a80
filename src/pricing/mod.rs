//! What a response cost, from a price table that users can extend.

mod file;

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::agents::model_key;
use crate::records::Tokens;

const BUILT_IN: &str = include_str!("../../data/prices.csv");

/// On every token of a response that has to be run in the United States.
pub(crate) const US_ONLY_PREMIUM: f64 = 1.1;

/// One model's prices, in USD per million tokens.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Price {
    pub model: String,
    input: f64,
    output: f64,
    cache_write_5m: f64,
    cache_write_1h: f64,
    cache_read: f64,
    fast_multiplier: Option<f64>,
    long_context_above: Option<f64>,
    long_input_multiplier: Option<f64>,
    long_output_multiplier: Option<f64>,
}

impl Price {
    pub(crate) fn cost_usd(&self, tokens: Tokens, is_fast: bool) -> f64 {
        let input_side = tokens.input as f64 * self.input
            + (tokens.cache_write - tokens.cache_write_1h) as f64 * self.cache_write_5m
            + tokens.cache_write_1h as f64 * self.cache_write_1h
            + tokens.cache_read as f64 * self.cache_read;
        let context = (tokens.input + tokens.cache_write + tokens.cache_read) as f64;
        let is_long = self.long_context_above.is_some_and(|limit| context > limit);
        let when = |applies: bool, factor: Option<f64>| factor.filter(|_| applies).unwrap_or(1.0);
        let per_million = input_side * when(is_long, self.long_input_multiplier)
            + tokens.output as f64 * self.output * when(is_long, self.long_output_multiplier);
        per_million * when(is_fast, self.fast_multiplier) / 1e6
    }

    /// In USD a token: input, five-minute and one-hour cache writes, cache reads, and output.
    pub(crate) fn rates(&self) -> [f64; 5] {
        [
            self.input,
            self.cache_write_5m,
            self.cache_write_1h,
            self.cache_read,
            self.output,
        ]
        .map(|rate| rate / 1e6)
    }

    pub(crate) fn fast_multiplier(&self) -> f64 {
        self.fast_multiplier.unwrap_or(1.0)
    }

    fn is_sane(&self) -> bool {
        let rates = [
            self.input,
            self.output,
            self.cache_write_5m,
            self.cache_write_1h,
            self.cache_read,
        ];
        let factors = [
            self.fast_multiplier,
            self.long_input_multiplier,
            self.long_output_multiplier,
        ];
        rates
            .iter()
            .chain(factors.iter().flatten())
            .all(|value| (0.0..1e9).contains(value))
    }
}

#[derive(Debug, Default)]
pub(crate) struct Prices(HashMap<String, Price>);

impl Prices {
    /// The built-in prices, with the rows of `extra` added or replacing them.
    pub(crate) fn load(extra: Option<&Path>) -> Result<Self> {
        let mut prices = Self::default();
        prices.add(BUILT_IN.as_bytes())?;
        if let Some(path) = extra {
            let columns = BUILT_IN.lines().next().unwrap_or_default();
            let text = std::fs::read(path)
                .with_context(|| format!("cannot read --prices {}", path.display()))?;
            prices.add(&text).with_context(|| {
                format!(
                    "--prices {} must be CSV in USD per million tokens, with the columns \
                     {columns} (the last four are optional)",
                    path.display()
                )
            })?;
        }
        Ok(prices)
    }

    fn add(&mut self, text: &[u8]) -> Result<()> {
        let rows: Vec<Price> = file::rows(text)?;
        ensure!(!rows.is_empty(), "it has no rows");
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

    /// The price of `model`, however it is spelled.
    pub(crate) fn find(&self, model: &str) -> Option<&Price> {
        self.0.get(&model_key(model))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::assert_close;

    fn cost(model: &str, tokens: Tokens, is_fast: bool) -> f64 {
        Prices::load(None)
            .unwrap()
            .find(model)
            .unwrap()
            .cost_usd(tokens, is_fast)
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
        assert_close(cost("claude-opus-4-6", tokens, false), 0.015125);
        assert_close(cost("claude-opus-4-6", tokens, true), 0.09075);
    }

    #[test]
    fn a_long_context_reprices_the_whole_request() {
        let long = Tokens {
            input: 10_000,
            output: 1000,
            cache_read: 240_000,
            ..Tokens::default()
        };
        assert_close(cost("claude-sonnet-4-5", long, false), 0.2265);
        assert_close(
            cost(
                "claude-sonnet-4-5",
                Tokens {
                    cache_read: 190_000,
                    ..long
                },
                false,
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
