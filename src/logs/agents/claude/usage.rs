//! The tokens of a response, which may have taken several requests, and to several models.

use crate::logs::jsonl::Json;
use crate::logs::records::names::Names;
use crate::logs::records::{ResponseLine, Tier, Tokens};

/// A response with only the fields that its usage gives.
pub fn read<'a>(message: Json<'a>, names: &mut Names) -> ResponseLine {
    let [usage, model, paused] = message.get_all(["usage", "model", "pausedResponses"]);
    let mut has_bad_count = false;
    let mut read = |usage: Json| tokens(usage, &mut has_bad_count);
    let steps = |kind| {
        let all = usage.get("iterations").items().enumerate();
        all.filter(move |(_, step)| step.get("type").str() == Some(kind))
    };
    let fallback = steps("fallback_message").next().map(|(at, _)| at);
    let is_first_attempt = |(at, step): &(usize, Json)| {
        let other = step.get("model").name();
        Some(*at) < fallback && other.is_some() && other != model.name()
    };
    let others = steps("advisor_message").chain(steps("message").filter(is_first_attempt));
    let model_of = |step: Json<'a>| step.get("model").name().or(model.name());
    let advisors =
        Vec::from_iter(others.map(|(_, step)| (names.label(model_of(step)), read(step))));

    // A paused response was billed apart, and iterations are within the usage.
    let mut passes = Vec::from_iter(paused.items().map(|paused| read(paused.get("usage"))));
    let own = read(usage);
    let tokens = passes.iter().fold(own, |sum, &paused| sum + paused);
    if fallback.is_none() && steps("message").nth(1).is_some() {
        passes.extend(steps("message").map(|(_, step)| read(step)));
    } else if !passes.is_empty() {
        passes.push(own);
    }
    passes.retain(|pass| pass.context() > 0);
    let thinking = usage.get("output_tokens_details").get("thinking_tokens");
    ResponseLine {
        tokens,
        passes,
        advisors,
        has_bad_count,
        is_fallback: fallback.is_some(),
        thinking_tokens: thinking.tokens(&mut false),
        tier: Tier::named(usage.get("speed").text()),
        is_us_only: usage.get("inference_geo").text().eq_ignore_ascii_case("us"),
        has_cache_lifetimes: usage.get("cache_creation").is_object(),
        ..ResponseLine::default()
    }
}

fn tokens(usage: Json, is_damaged: &mut bool) -> Tokens {
    let [input, output, cache_write, cache_read, split] = usage.get_all([
        "input_tokens",
        "output_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
        "cache_creation",
    ]);
    let [five_minutes, one_hour] =
        split.get_all(["ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens"]);
    *is_damaged |= !usage.is_null() && !usage.is_object();
    let mut read = |value: Json| value.tokens(is_damaged);
    let [input, output, cache_read, five_minutes, one_hour] =
        [input, output, cache_read, five_minutes, one_hour].map(|value| read(value).unwrap_or(0));
    let cache_write = read(cache_write).unwrap_or(five_minutes + one_hour);
    Tokens {
        input,
        output,
        cache_write,
        cache_write_1h: one_hour.min(cache_write),
        cache_read,
    }
}
