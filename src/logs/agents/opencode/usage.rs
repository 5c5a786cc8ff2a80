//! A response's tokens. Input leaves out the cache, and output has not always left out the reasoning.

use semver::Version;

use crate::base::keys::combine;
use crate::logs::jsonl::Json;
use crate::logs::records::{ResponseLine, Tokens};

/// Before this, `output` was as the provider gave it: with the reasoning, except from Google.
const REASONING_APART_FROM: Version = Version::new(1, 3, 16);

pub fn has_reasoning_in_output(version: &str) -> bool {
    // A build from source is 0.0.0.
    Version::parse(version)
        .is_ok_and(|own| (Version::new(0, 0, 1)..REASONING_APART_FROM).contains(&own))
}

/// `step` has the tokens and the cost. A session's version is that of its first day, so a total outranks it.
pub fn read(step: Json, created: i64, is_inside_by_version: bool) -> ResponseLine {
    let [input, output, reasoning, cache, total] =
        step.get("tokens")
            .get_all(["input", "output", "reasoning", "cache", "total"]);
    let mut has_bad_count = false;
    let counts = [
        input,
        output,
        reasoning,
        cache.get("read"),
        cache.get("write"),
    ]
    .map(|count| count.tokens(&mut has_bad_count).unwrap_or(0));
    let [input, output, reasoning, cache_read, cache_write] = counts;
    let beyond = total
        .number()
        .map(|total| total - (input + output + cache_read + cache_write) as f64);
    let is_inside = match beyond {
        Some(0.0) => true,
        Some(beyond) if beyond == reasoning as f64 => false,
        _ => is_inside_by_version && reasoning <= output,
    };
    ResponseLine {
        // A fork gives its copies new ids.
        message_key: combine(&[created, combine(&counts)]),
        tokens: Tokens {
            input,
            output: if is_inside {
                output
            } else {
                output + reasoning
            },
            cache_write,
            cache_write_1h: 0,
            cache_read,
        },
        thinking_tokens: Some(reasoning).filter(|tokens| *tokens > 0),
        // It is 0 on a subscription, and for any model that OpenCode has no price for.
        logged_cost_usd: step
            .get("cost")
            .number()
            .filter(|usd| *usd > 0.0 && *usd < 1e9),
        has_bad_count,
        ..ResponseLine::default()
    }
}
