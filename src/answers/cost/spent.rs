//! The rows of the `spending` table, each with the prices of its time.

use std::ops::Deref;
use std::rc::Rc;

use anyhow::Result;
use chrono::NaiveDate;

use crate::base::columns::result_row;
use crate::logs::link::NO_CACHING;
use crate::logs::records::{Tier, Tokens};
use crate::store::pricing::{Price, Prices, Terms};
use crate::store::tables::engine::Engine;

result_row! {
    pub(super) struct Row {
        day: NaiveDate,
        project: String,
        model: String,
        is_subagent: bool,
        is_fast: bool,
        service_tier: String,
        price_since: NaiveDate,
        is_long_context: bool,
        region_multiplier: f64,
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

impl Row {
    pub(super) fn tokens(&self) -> f64 {
        self.input_tokens + self.cache_write_tokens + self.cache_read_tokens + self.output_tokens
    }

    fn terms(&self) -> Terms {
        Terms {
            tier: Tier::named(&self.service_tier),
            is_long_context: self.is_long_context,
            region_multiplier: self.region_multiplier,
        }
    }

    fn usd_at(&self, price: &Price, terms: Terms) -> f64 {
        let tokens = Tokens {
            input: self.input_tokens as i64,
            output: self.output_tokens as i64,
            cache_write: self.cache_write_tokens as i64,
            cache_write_1h: self.cache_write_1h_tokens as i64,
            cache_read: self.cache_read_tokens as i64,
        };
        price.cost_usd(tokens, terms)
    }
}

#[derive(Clone)]
pub(super) struct Spent {
    row: Rc<Row>,
    price: Option<Rc<Price>>,
    /// At standard speed, for a context that is not long.
    pub rates: [f64; 5],
    /// What it cost, and would have at standard speed.
    pub usd: f64,
    pub standard_usd: f64,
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
            let history = prices.find(&row.model);
            let price = history.and_then(|history| history.on(row.price_since));
            // Old logs give a cost for a model without a price, and every token then shares it.
            let logged = Self {
                price: price.cloned().map(Rc::new),
                rates: [row.cost_usd / row.tokens().max(1.0); 5],
                usd: row.cost_usd,
                standard_usd: row.cost_usd,
                row: Rc::new(row),
            };
            logged.at(&[(&logged, 1.0)])
        };
        Ok(tables.rows("spending")?.into_iter().map(priced).collect())
    }

    /// The same work at the price and in the region of each of `others`, in proportion to its weight.
    pub(super) fn at(&self, others: &[(&Self, f64)]) -> Self {
        let mut sum = Self {
            rates: [0.0; 5],
            usd: 0.0,
            standard_usd: 0.0,
            ..self.clone()
        };
        let own_usd = self
            .price
            .as_ref()
            .map_or(0.0, |own| self.usd_at(own, self.terms()));
        let whole: f64 = others.iter().map(|(_, weight)| weight).sum();
        if own_usd <= 0.0 || whole <= 0.0 {
            return self.clone();
        }
        for (other, weight) in others {
            let Some(price) = &other.price else {
                return self.clone();
            };
            let paid = Terms {
                region_multiplier: other.region_multiplier,
                ..self.terms()
            };
            let standard = Terms {
                tier: Tier::Standard,
                ..paid
            };
            let share = weight / whole;
            // The row's cost is scaled and not worked out again, so that it stays what `usage` gives.
            let usd = |terms| share * self.cost_usd * (self.usd_at(price, terms) / own_usd);
            sum.usd += usd(paid);
            sum.standard_usd += usd(standard);
            let rates = price.rates(Terms {
                is_long_context: false,
                ..standard
            });
            sum.rates = std::array::from_fn(|kind| sum.rates[kind] + share * rates[kind]);
        }
        sum
    }

    pub(super) fn is_expired(&self) -> bool {
        self.miss == "expired"
    }

    pub(super) fn is_uncached(&self) -> bool {
        self.miss == NO_CACHING
    }

    /// What it cost to write again what could have been read.
    pub(super) fn lost_usd(&self) -> f64 {
        let [input, short_write, long_write, read, _] =
            (self.price.as_ref()).map_or(self.rates, |price| price.rates(self.terms()));
        let long_share = self.cache_write_1h_tokens / self.cache_write_tokens.max(1.0);
        let write = short_write + long_share * (long_write - short_write);
        let paid = if self.is_uncached() { input } else { write };
        self.rewritten_tokens * (paid - read)
    }
}
