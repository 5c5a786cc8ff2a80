//! One model's prices, and what a response costs at them.

use serde::Deserialize;

use crate::records::{Tier, Tokens};

/// What most models that list these tiers charge for them.
const USUAL_FLEX_MULTIPLIER: f64 = 0.5;
const USUAL_ULTRAFAST_MULTIPLIER: f64 = 6.0;

/// In USD per million tokens.
#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct Price {
    pub model: String,
    pub(super) input: f64,
    pub(super) output: f64,
    pub(super) cache_write_5m: f64,
    pub(super) cache_write_1h: f64,
    pub(super) cache_read: f64,
    pub(super) fast_multiplier: Option<f64>,
    pub(super) long_context_above: Option<f64>,
    pub(super) long_input_multiplier: Option<f64>,
    pub(super) long_output_multiplier: Option<f64>,
    pub(super) flex_multiplier: Option<f64>,
    pub(super) ultrafast_multiplier: Option<f64>,
}

impl Price {
    /// `tokens` are the sum of so many `requests`.
    pub(crate) fn cost_usd(&self, tokens: Tokens, tier: Tier, requests: i32) -> f64 {
        let input_side = tokens.input as f64 * self.input
            + (tokens.cache_write - tokens.cache_write_1h) as f64 * self.cache_write_5m
            + tokens.cache_write_1h as f64 * self.cache_write_1h
            + tokens.cache_read as f64 * self.cache_read;
        let context = tokens.context() as f64 / f64::from(requests);
        let is_long = self.long_context_above.is_some_and(|limit| context > limit);
        let if_long = |factor: Option<f64>| factor.filter(|_| is_long).unwrap_or(1.0);
        let per_million = input_side * if_long(self.long_input_multiplier)
            + tokens.output as f64 * self.output * if_long(self.long_output_multiplier);
        per_million * self.multiplier(tier) / 1e6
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

    pub(crate) fn multiplier(&self, tier: Tier) -> f64 {
        match tier {
            Tier::Standard => 1.0,
            Tier::Flex => self.flex_multiplier.unwrap_or(USUAL_FLEX_MULTIPLIER),
            Tier::Fast => self.fast_multiplier.unwrap_or(1.0),
            Tier::Ultrafast => self
                .ultrafast_multiplier
                .unwrap_or(USUAL_ULTRAFAST_MULTIPLIER),
        }
    }

    pub(super) fn is_sane(&self) -> bool {
        let factors = [
            self.fast_multiplier,
            self.flex_multiplier,
            self.ultrafast_multiplier,
            self.long_input_multiplier,
            self.long_output_multiplier,
        ];
        let rates = self.rates().map(|rate| rate * 1e6);
        rates
            .iter()
            .chain(factors.iter().flatten())
            .all(|value| (0.0..1e9).contains(value))
    }
}
