//! Divides a change in spending among its causes, with no remainder.
//!
//! At fixed prices, a day's cost is a product of seven factors. Each is given the mean of what it adds
//! over every order in which the seven could have changed, which is its Shapley value. That is done at
//! each period's prices, and the rest is what the change in prices did to each period's work.

use serde::Serialize;

use crate::answers::billing::Metered;
use crate::answers::cost::spent::Repriced;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum CostCause {
    Work,
    Model,
    Speed,
    Context,
    CacheMisses,
    CacheLifetime,
    Subagents,
    Prices,
}

impl CostCause {
    pub const ALL: [Self; 8] = [
        Self::Work,
        Self::Model,
        Self::Speed,
        Self::Context,
        Self::CacheMisses,
        Self::CacheLifetime,
        Self::Subagents,
        Self::Prices,
    ];

    pub fn label(self) -> &'static str {
        match self {
            Self::Work => "Amount of work",
            Self::Model => "Model",
            Self::Speed => "Fast mode",
            Self::Context => "Size of contexts and replies",
            Self::CacheMisses => "Cache misses",
            Self::CacheLifetime => "Cache lifetime",
            Self::Subagents => "Subagents",
            Self::Prices => "List prices",
        }
    }
}

/// Each period's work at each period's prices, as `[prices][work]`.
pub type Periods = [[Factors; 2]; 2];

/// One period's cost, taken apart. All but the last two are of the main thread.
#[derive(Clone, Copy)]
pub struct Factors {
    pub responses_per_day: f64,
    /// As [`crate::store::pricing::Price::rates`], over the models in use.
    rates: [f64; 5],
    /// For each response, had the cache never failed: input, writes, reads and output.
    tokens: [f64; 4],
    /// What list prices leave out, such as the premium on a long context.
    surcharge: f64,
    /// Shares of those reads that were written again, and that were sent as plain input.
    pub missed: [f64; 2],
    pub expired: [f64; 2],
    one_hour_share: f64,
    /// All threads over the main one, and the cost as billed over that at standard speed.
    pub with_subagents: f64,
    pub with_speed: f64,
}

fn ratio(top: f64, bottom: f64, otherwise: f64) -> f64 {
    if bottom > 0.0 {
        top / bottom
    } else {
        otherwise
    }
}

impl Factors {
    /// `None` if nothing was spent.
    pub fn of(rows: &[&Repriced], days: f64, knows_misses: bool) -> Option<Self> {
        let has_main = rows
            .iter()
            .any(|row| !row.usage.is_subagent && row.usd > 0.0);
        let main = || {
            rows.iter()
                .filter(|row| !row.usage.is_subagent || !has_main)
        };
        let sum = |pick: &dyn Fn(&Repriced) -> f64| main().map(|row| pick(row)).sum::<f64>();
        let count = |pick: fn(&Metered) -> i64| sum(&|row| pick(row.usage) as f64);
        let (responses, standard) = (
            count(|row| row.responses).max(1.0),
            sum(&|row| row.standard_usd),
        );
        let [missed, expired] = [false, true].map(|is_expired| {
            let own = || main().filter(|row| knows_misses && row.is_expired == is_expired);
            let rewritten: i64 = own().map(|row| row.usage.rewritten_tokens).sum();
            let resent: i64 = own().map(|row| row.usage.resent_tokens).sum();
            [rewritten as f64, resent as f64]
        });
        let [rewritten, resent] = [0, 1].map(|way| missed[way] + expired[way]);
        let writes = count(|row| row.cache_write_tokens);
        let reads = count(|row| row.cache_read_tokens) + rewritten + resent;
        let rate = |kind: usize| {
            let tokens = |row: &Repriced| {
                let own = row.usage.tokens();
                [
                    own.input,
                    own.cache_write,
                    own.cache_write,
                    own.cache_read,
                    own.output,
                ][kind] as f64
            };
            let by_responses = sum(&|row| row.usage.responses as f64 * row.rates[kind]) / responses;
            ratio(
                sum(&|row| tokens(row) * row.rates[kind]),
                sum(&tokens),
                by_responses,
            )
        };
        let (inputs, outputs) = (
            count(|row| row.input_tokens),
            count(|row| row.output_tokens),
        );
        let all_standard: f64 = rows.iter().map(|row| row.standard_usd).sum();
        let mut factors = Self {
            responses_per_day: responses / days,
            rates: std::array::from_fn(rate),
            tokens: [inputs - resent, writes - rewritten, reads, outputs]
                .map(|all| all / responses),
            surcharge: 1.0,
            missed: missed.map(|tokens| ratio(tokens, reads, 0.0)),
            expired: expired.map(|tokens| ratio(tokens, reads, 0.0)),
            one_hour_share: ratio(count(|row| row.cache_write_1h_tokens), writes, 0.0),
            with_subagents: ratio(all_standard, standard, 1.0),
            with_speed: ratio(rows.iter().map(|row| row.usd).sum(), all_standard, 1.0),
        };
        let listed = usd_per_day(|_| &factors) / factors.with_subagents / factors.with_speed;
        factors.surcharge = standard / days / listed;
        (listed > 0.0 && standard > 0.0).then_some(factors)
    }

    /// For a period in which nothing was spent.
    pub fn idle(self) -> Self {
        Self {
            responses_per_day: 0.0,
            ..self
        }
    }

    pub fn usd_per_response(&self) -> f64 {
        let one_a_day = Self {
            responses_per_day: 1.0,
            ..*self
        };
        usd_per_day(|_| &one_a_day)
    }

    pub fn tokens_per_response(&self) -> f64 {
        self.tokens.iter().sum()
    }

    pub fn usd_per_million_output(&self) -> f64 {
        self.rates[4] * 1e6
    }
}

/// With each cause taken from the period that `period` gives.
fn usd_per_day<'a>(period: impl Fn(CostCause) -> &'a Factors) -> f64 {
    let [input, short_write, long_write, read, output] = period(CostCause::Model).rates;
    let (size, lifetime) = (period(CostCause::Context), period(CostCause::CacheLifetime));
    let [inputs, writes, reads, outputs] = size.tokens;
    let [rewritten, resent] = [0, 1]
        .map(|way| reads * (period(CostCause::CacheMisses).missed[way] + lifetime.expired[way]));
    let write = short_write + lifetime.one_hour_share * (long_write - short_write);
    let response = (inputs + resent) * input
        + (writes + rewritten) * write
        + (reads - rewritten - resent) * read
        + outputs * output;
    period(CostCause::Work).responses_per_day
        * response
        * size.surcharge
        * period(CostCause::Subagents).with_subagents
        * period(CostCause::Speed).with_speed
}

/// What `cause` adds, in USD a day.
pub fn share(cause: CostCause, periods: &Periods) -> f64 {
    let [earlier, later] = periods;
    let both = match cause {
        CostCause::Prices => {
            [0, 1].map(|work| usd_per_day(|_| &later[work]) - usd_per_day(|_| &earlier[work]))
        }
        _ => [earlier, later].map(|at_prices| shapley_value(cause, at_prices)),
    };
    (both[0] + both[1]) / 2.0
}

fn shapley_value(cause: CostCause, periods: &[Factors; 2]) -> f64 {
    // The factors are the causes that come before the prices.
    let (causes, own) = (CostCause::Prices as u32, 1_u32 << cause as u32);
    let with = |changed: u32| usd_per_day(|cause| &periods[(changed >> cause as u32) as usize & 1]);
    let factorial = |n: u32| (1..=n).map(f64::from).product::<f64>();
    let added = |earlier: u32| {
        let orders = factorial(earlier.count_ones()) * factorial(causes - 1 - earlier.count_ones());
        (with(earlier | own) - with(earlier)) * orders / factorial(causes)
    };
    (0..1 << causes)
        .filter(|earlier| earlier & own == 0)
        .map(added)
        .sum()
}
