//! One model's prices from one date on, and what a response costs at them.

use chrono::NaiveDate;
use serde::Deserialize;

use crate::logs::records::{Tier, Tokens};

/// What most models that list these tiers charge for them.
const USUAL_FLEX_MULTIPLIER: f64 = 0.5;
const USUAL_ULTRAFAST_MULTIPLIER: f64 = 6.0;
/// On every token of a response that has to be run in the United States.
const US_ONLY_MULTIPLIER: f64 = 1.1;

/// Where a response was run, as far as its model's name tells.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Region {
    Global,
    Regional,
    GovCloud,
}

impl Region {
    /// Bedrock keeps a request in its region, or its group of regions, unless the id says `global.`.
    pub fn of(model: &str) -> Self {
        let name = model.to_lowercase();
        let mut makers = ["anthropic.claude", "openai.gpt"].into_iter();
        match makers.find_map(|maker| name.split_once(maker)) {
            Some((prefix, _)) if prefix.contains("us-gov") => Self::GovCloud,
            Some((prefix, _)) if !prefix.ends_with("global.") => Self::Regional,
            _ => Self::Global,
        }
    }
}

/// What a response's rates depend on, besides its model and its day.
#[derive(Clone, Copy)]
pub struct Terms {
    pub tier: Tier,
    pub is_long_context: bool,
    pub region_multiplier: f64,
}

/// In USD per million tokens.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Price {
    pub model: String,
    /// Its first day, in UTC. It is in 1970 for a price without a date.
    #[serde(skip)]
    pub since: NaiveDate,
    pub input: f64,
    pub output: f64,
    pub cache_write_5m: f64,
    pub cache_write_1h: f64,
    pub cache_read: f64,
    pub fast_multiplier: Option<f64>,
    pub long_context_above: Option<f64>,
    pub long_input_multiplier: Option<f64>,
    pub long_output_multiplier: Option<f64>,
    pub flex_multiplier: Option<f64>,
    pub ultrafast_multiplier: Option<f64>,
    pub regional_multiplier: Option<f64>,
    pub govcloud_multiplier: Option<f64>,
}

impl Price {
    pub fn cost_usd(&self, tokens: Tokens, terms: Terms) -> f64 {
        let counts = [
            tokens.input,
            tokens.cache_write - tokens.cache_write_1h,
            tokens.cache_write_1h,
            tokens.cache_read,
            tokens.output,
        ];
        let each = counts.into_iter().zip(self.rates(terms));
        each.map(|(count, rate)| count as f64 * rate).sum()
    }

    /// In USD a token: input, five-minute and one-hour cache writes, cache reads, and output.
    pub fn rates(&self, terms: Terms) -> [f64; 5] {
        let is_long = terms.is_long_context && self.long_context_above.is_some();
        let if_long = |factor: Option<f64>| factor.filter(|_| is_long).unwrap_or(1.0);
        let mut long = [if_long(self.long_input_multiplier); 5];
        long[4] = if_long(self.long_output_multiplier);
        let (listed, whole) = (
            self.listed(),
            self.tier_multiplier(terms.tier) * terms.region_multiplier,
        );
        std::array::from_fn(|kind| listed[kind] * long[kind] * whole / 1e6)
    }

    fn listed(&self) -> [f64; 5] {
        [
            self.input,
            self.cache_write_5m,
            self.cache_write_1h,
            self.cache_read,
            self.output,
        ]
    }

    /// Both premiums are for keeping a request in one place, so only one is charged.
    pub fn region_multiplier(&self, region: Region, is_us_only: bool) -> f64 {
        let listed = match region {
            Region::Global => None,
            Region::Regional => self.regional_multiplier,
            Region::GovCloud => self.govcloud_multiplier.or(self.regional_multiplier),
        };
        listed.unwrap_or(if is_us_only { US_ONLY_MULTIPLIER } else { 1.0 })
    }

    fn tier_multiplier(&self, tier: Tier) -> f64 {
        match tier {
            Tier::Standard => 1.0,
            Tier::Flex => self.flex_multiplier.unwrap_or(USUAL_FLEX_MULTIPLIER),
            Tier::Fast => self.fast_multiplier.unwrap_or(1.0),
            Tier::Ultrafast => self
                .ultrafast_multiplier
                .unwrap_or(USUAL_ULTRAFAST_MULTIPLIER),
        }
    }

    pub fn is_sane(&self) -> bool {
        let factors = [
            self.fast_multiplier,
            self.flex_multiplier,
            self.ultrafast_multiplier,
            self.long_input_multiplier,
            self.long_output_multiplier,
            self.regional_multiplier,
            self.govcloud_multiplier,
        ];
        self.listed()
            .iter()
            .chain(factors.iter().flatten())
            .all(|value| (0.0..1e9).contains(value))
    }
}
