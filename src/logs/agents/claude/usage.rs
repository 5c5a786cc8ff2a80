//! The tokens of a response, which may have taken several requests, and to several models.

use crate::base::columns::Name;
use crate::logs::jsonl::Json;
use crate::logs::records::Tokens;
use crate::logs::records::names::Names;

/// Far above any context window, and low enough that sums cannot overflow.
const MAX_TOKENS: f64 = 1e12;

pub struct Usage {
    /// On the response's own model.
    pub tokens: Tokens,
    /// Empty unless those took several requests.
    pub passes: Vec<Tokens>,
    /// Advice, and attempts before a fallback.
    pub of_other_models: Vec<(Name, Tokens)>,
    pub is_fallback: bool,
    /// A count was there, but was no usable number.
    pub has_bad_count: bool,
}

pub fn read(message: Json, names: &mut Names) -> Usage {
    let [usage, model, paused] = message.get_all(["usage", "model", "pausedResponses"]);
    let mut has_bad_count = false;
    let mut read = |usage: Json| {
        let (tokens, is_bad) = tokens(usage);
        has_bad_count |= is_bad;
        tokens
    };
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
    let of_other_models = others
        .map(|(_, step)| {
            (
                names.label(step.get("model").name().or(model.name())),
                read(step),
            )
        })
        .collect();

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
    Usage {
        tokens,
        passes,
        of_other_models,
        is_fallback: fallback.is_some(),
        has_bad_count,
    }
}

pub fn count(value: Json) -> Option<i64> {
    value
        .number()
        .filter(|count| (0.0..=MAX_TOKENS).contains(count))
        .map(|count| count as i64)
}

/// The counts, and whether any that was given had to be left out.
fn tokens(usage: Json) -> (Tokens, bool) {
    let [input, output, cache_write, cache_read, split] = usage.get_all([
        "input_tokens",
        "output_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
        "cache_creation",
    ]);
    let [five_minutes, one_hour] =
        split.get_all(["ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens"]);
    let mut has_bad_count = !usage.is_null() && !usage.is_object();
    let mut read = |value: Json| {
        let count = count(value);
        has_bad_count |= count.is_none() && !value.is_null();
        count
    };
    let [input, output, cache_read, five_minutes, one_hour] =
        [input, output, cache_read, five_minutes, one_hour].map(|value| read(value).unwrap_or(0));
    let cache_write = read(cache_write).unwrap_or(five_minutes + one_hour);
    let tokens = Tokens {
        input,
        output,
        cache_write,
        cache_write_1h: one_hour.min(cache_write),
        cache_read,
    };
    (tokens, has_bad_count)
}
