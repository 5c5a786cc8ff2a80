//! LiteLLM's price list, as it is published: one object for each model at each seller, in USD a token.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Map, Value};

use super::price::Price;
use crate::logs::agents::model_key;

const INPUT: &str = "input_cost_per_token";
const OUTPUT: &str = "output_cost_per_token";
const MAKERS: [&str; 2] = ["anthropic", "openai"];
/// What Bedrock's regions charge for every recent model of those makers.
const USUAL_REGIONAL_MULTIPLIER: f64 = 1.1;

/// The prices of each model: its maker's if that is listed. A reseller's never replaces a `known` one.
pub fn rows<'a>(text: &str, known: impl Fn(&str) -> Option<&'a [Price]>) -> Result<Vec<Price>> {
    let list: Map<String, Value> = serde_json::from_str(text)?;
    let mut ranked = Vec::from_iter(list.iter().map(|(name, entry)| {
        let seller = entry["litellm_provider"].as_str();
        let is_resold = seller.is_some_and(|seller| !MAKERS.contains(&seller));
        // The shortest name has no date and no region.
        ((is_resold, name.len(), name), entry)
    }));
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut chosen = BTreeMap::new();
    for ((is_resold, _, name), entry) in ranked {
        let key = model_key(name);
        let unknown = [Price {
            model: key.clone(),
            regional_multiplier: (!is_resold).then_some(USUAL_REGIONAL_MULTIPLIER),
            ..Price::default()
        }];
        let earlier = known(&key);
        if let Some(prices) = dated(entry, earlier.unwrap_or(&unknown))
            && !(is_resold && (earlier.is_some() || !prices.iter().all(Price::is_sane)))
        {
            chosen.entry(key).or_insert(prices);
        }
    }
    Ok(chosen.into_values().flatten().collect())
}

/// The list has no dates. Rates that are known to have held on some days are taken for those days
/// only, and any others for all days.
fn dated(entry: &Value, known: &[Price]) -> Option<Vec<Price>> {
    let listed = known.iter().map(|earlier| price(entry, earlier));
    let mut listed: Vec<_> = listed.collect::<Option<_>>()?;
    let rates = |price: &Price| [price.input, price.output, price.cache_read];
    let own = rates(listed.first()?);
    if known.iter().any(|earlier| rates(earlier) == own) {
        for (price, earlier) in listed.iter_mut().zip(known) {
            if rates(earlier) != own {
                price.clone_from(earlier);
            }
        }
    }
    Some(listed)
}

/// The list drops a tier once it is no longer sold, so `earlier` gives the multipliers that it lacks.
fn price(entry: &Value, earlier: &Price) -> Option<Price> {
    // Rounded, so that 1e-7 a token is exactly 0.1 a million.
    let rate = |key: &str| Some((entry[key].as_f64()? * 1e15).round() / 1e9);
    let times = |base: &str, suffix: &str| {
        Some(rate(&format!("{base}_{suffix}"))? / rate(base).filter(|rate| *rate > 0.0)?)
    };
    let (input, output) = (rate(INPUT)?, rate(OUTPUT)?);
    let write = rate("cache_creation_input_token_cost").unwrap_or(input);
    let long_thousands = entry.as_object()?.keys().find_map(|key| {
        let size = key.strip_prefix(INPUT)?.strip_prefix("_above_")?;
        size.strip_suffix("k_tokens")?.parse::<u32>().ok()
    });
    let if_long = |base| times(base, &format!("above_{}k_tokens", long_thousands?));
    Some(Price {
        input,
        output,
        cache_write_5m: write,
        cache_write_1h: rate("cache_creation_input_token_cost_above_1hr").unwrap_or(write),
        cache_read: rate("cache_read_input_token_cost").unwrap_or(input),
        fast_multiplier: (entry["provider_specific_entry"]["fast"].as_f64())
            .or(times(INPUT, "priority"))
            .or(earlier.fast_multiplier),
        long_context_above: (long_thousands.map(|size| f64::from(size) * 1000.0))
            .or(earlier.long_context_above),
        long_input_multiplier: if_long(INPUT).or(earlier.long_input_multiplier),
        long_output_multiplier: if_long(OUTPUT).or(earlier.long_output_multiplier),
        flex_multiplier: times(INPUT, "flex").or(earlier.flex_multiplier),
        ultrafast_multiplier: times(INPUT, "ultrafast").or(earlier.ultrafast_multiplier),
        ..earlier.clone()
    })
}
