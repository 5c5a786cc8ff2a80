//! Prepares the queries' inputs. Local days and costs are worked out here and not stored with the
//! rows, so that a new time zone or new prices apply to old ones.

use anyhow::Result;
use chrono::{NaiveDate, NaiveDateTime, Timelike};
use chrono_tz::Tz;
use polars::prelude::DataFrame;

use crate::base::columns::{Name, Timestamp, column, keep_rows, values};
use crate::base::keys::{KeyMap, combine, key};
use crate::logs::records::{Tier, Tokens};
use crate::store::pricing::{PriceHistory, Prices, Region, Terms};
use crate::store::rows::logged::Logged;
use crate::store::tables::engine::Input;
use crate::store::tables::queries::with_row_ids;
use crate::store::window;

/// All that a row's place in the sums depends on, besides the rows.
pub struct Reading<'a> {
    pub prices: &'a Prices,
    pub zone: Tz,
    pub include_automated: bool,
}

impl Reading<'_> {
    pub fn key(&self) -> i64 {
        combine(&[
            self.prices.key(),
            key(self.zone.name()),
            self.include_automated.into(),
        ])
    }
}

/// The `logged_` tables.
pub fn of_logged(logged: Logged, reading: &Reading) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    let mut context_prices = KeyMap::default();
    for (name, mut frame) in Logged::names().zip(logged.frames) {
        if name == "logged_prompts" {
            let is_automated = values::<Option<bool>>(&frame, "is_automated")?.into_iter();
            let keep = is_automated
                .map(|is_automated| reading.include_automated || is_automated != Some(true));
            frame = keep_rows(&frame, keep)?.drop("is_automated")?;
        }
        match name {
            "logged_contexts" => context_prices = name_models(&mut frame, reading.prices)?,
            "logged_file_touches" => {}
            _ => {
                let times = local_times(&frame, reading.zone)?;
                let days: Vec<_> = times.iter().map(NaiveDateTime::date).collect();
                frame.with_column(column("day", days.iter())?)?;
                if name == "logged_responses" {
                    let hours: Vec<_> = times.iter().map(|time| time.hour() as i32).collect();
                    frame.with_column(column("hour", hours.iter())?)?;
                    add_costs(&mut frame, &context_prices)?;
                }
            }
        }
        if name != "logged_phrase_hits" {
            frame = frame.drop_many(["source_key"]);
        }
        inputs.push((
            name,
            with_row_ids(frame.drop_many([
                "row_key",
                "last_line",
                "logged_cost_usd",
                "is_us_only",
            ]))?,
        ));
    }
    Ok(inputs)
}

/// Each row's local time, to the quarter of an hour.
fn local_times(frame: &DataFrame, zone: Tz) -> Result<Vec<NaiveDateTime>> {
    // Zones change their offset only on a quarter of an hour, and neighbouring rows mostly share one.
    const QUARTER_MS: i64 = 15 * 60_000;
    let mut known = (i64::MIN, NaiveDateTime::MIN);
    let local = |at: Timestamp| {
        let quarter = at.0 - at.0.rem_euclid(QUARTER_MS);
        if quarter != known.0 {
            known = (quarter, window::local(Timestamp(quarter), zone));
        }
        known.1
    };
    Ok(values(frame, "timestamp")?.into_iter().map(local).collect())
}

/// Gives every spelling of a priced model one name, and returns each context's prices and region.
fn name_models<'a>(
    contexts: &mut DataFrame,
    prices: &'a Prices,
) -> Result<KeyMap<(&'a PriceHistory, Region)>> {
    let mut models: Vec<Name> = values(contexts, "model")?;
    let mut found = std::collections::HashMap::new();
    let mut by_context = KeyMap::default();
    for (model, context) in models
        .iter_mut()
        .zip(values::<i64>(contexts, "context_key")?)
    {
        let named =
            |history: &'a PriceHistory| (Name::from(&*history.name), (history, Region::of(model)));
        if let Some((name, priced)) = found
            .entry(model.clone())
            .or_insert_with(|| prices.find(model).map(named))
        {
            model.clone_from(name);
            by_context.insert(context, *priced);
        }
    }
    contexts.with_column(column("model", models.iter())?)?;
    Ok(by_context)
}

/// Fills in `service_tier`, which older rows lack.
fn name_tiers(responses: &mut DataFrame) -> Result<Vec<Tier>> {
    let logged = values::<Option<Name>>(responses, "service_tier")?.into_iter();
    let tier = |(name, is_fast): (Option<Name>, bool)| match name {
        Some(name) => Tier::named(&name),
        None if is_fast => Tier::Fast,
        None => Tier::Standard,
    };
    let tiers = Vec::from_iter(logged.zip(values(responses, "is_fast")?).map(tier));
    let names = Vec::from_iter(tiers.iter().map(|tier| tier.name()));
    responses.with_column(column("service_tier", names.iter())?)?;
    Ok(tiers)
}

/// At the price of each response's own day in UTC. What that price was chosen by is added too.
fn add_costs(responses: &mut DataFrame, prices: &KeyMap<(&PriceHistory, Region)>) -> Result<()> {
    let numbers = |name| values::<i64>(responses, name);
    let (contexts, input, output) = (
        numbers("context_key")?,
        numbers("input_tokens")?,
        numbers("output_tokens")?,
    );
    let (writes, long_writes) = (
        numbers("cache_write_tokens")?,
        numbers("cache_write_1h_tokens")?,
    );
    let reads = numbers("cache_read_tokens")?;
    let tiers = name_tiers(responses)?;
    let passes: Vec<Option<i32>> = values(responses, "passes")?;
    let is_us_only: Vec<Option<bool>> = values(responses, "is_us_only")?;
    let mut costs: Vec<Option<f64>> = values(responses, "logged_cost_usd")?;
    let times = local_times(responses, Tz::UTC)?;
    let mut since = vec![NaiveDate::default(); costs.len()];
    let mut terms = Vec::from_iter(tiers.into_iter().map(|tier| Terms {
        tier,
        is_long_context: false,
        region_multiplier: 1.0,
    }));
    for (row, cost) in costs.iter_mut().enumerate() {
        let tokens = Tokens {
            input: input[row],
            output: output[row],
            cache_write: writes[row],
            cache_write_1h: long_writes[row],
            cache_read: reads[row],
        };
        let priced = prices.get(&contexts[row]).and_then(|&(history, region)| {
            let price = history.on(times[row].date())?;
            let context = tokens.context() as f64 / f64::from(passes[row].unwrap_or(1));
            since[row] = price.since;
            terms[row].is_long_context = history.is_long(price, context);
            terms[row].region_multiplier =
                price.region_multiplier(region, is_us_only[row] == Some(true));
            Some(price.cost_usd(tokens, terms[row]))
        });
        let free = (tokens == Tokens::default()).then_some(0.0);
        // Whole billionths of a dollar add up to the same total in any order.
        *cost = priced
            .or(*cost)
            .or(free)
            .map(|usd| (usd * 1e9).round() / 1e9);
    }
    for added in [
        column("cost_usd", costs.iter()),
        column("price_since", since.iter()),
        column(
            "is_long_context",
            terms.iter().map(|terms| &terms.is_long_context),
        ),
        column(
            "region_multiplier",
            terms.iter().map(|terms| &terms.region_multiplier),
        ),
    ] {
        responses.with_column(added?)?;
    }
    Ok(())
}
