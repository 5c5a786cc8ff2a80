//! A response's tokens. Input and output have not always meant the same.

use semver::Version;

use crate::base::keys::combine;
use crate::logs::jsonl::Json;
use crate::logs::records::{ResponseLine, Tokens};

/// A release that changed what a count means, and its day in milliseconds.
struct Release(Version, i64);

/// Before this, `input` had the cache in it, except from Anthropic's API.
const CACHE_APART: Release = Release(Version::new(1, 0, 62), 1_762_992_000_000);
/// Before this, `output` had the reasoning in it, except from Google.
const REASONING_APART: Release = Release(Version::new(1, 3, 16), 1_775_433_600_000);
/// In these, Claude's `input` had the cache in it by mistake.
const CLAUDE_CACHE_INSIDE: [Version; 2] = [Version::new(1, 3, 4), Version::new(1, 3, 5)];

/// What is known of who counted a response.
pub struct Meter<'a> {
    /// That of the session's first day, so a `total` outranks it. A build from source has none.
    pub version: Option<&'a Version>,
    pub created: i64,
    pub model: &'a str,
    pub provider: &'a str,
}

impl Meter<'_> {
    fn is_before(&self, Release(version, day): &Release) -> bool {
        self.version
            .map_or(self.created < *day, |own| own < version)
    }

    fn has_cache_in_input(&self, has_total: bool, cache_write: i64) -> bool {
        let is_from_anthropic = cache_write > 0
            || self.provider.contains("anthropic")
            || self.provider.contains("bedrock");
        let is_mistaken = self
            .version
            .is_some_and(|own| CLAUDE_CACHE_INSIDE.contains(own));
        (self.is_before(&CACHE_APART) && !has_total && !is_from_anthropic)
            || (is_mistaken && self.model.contains("claude"))
    }
}

/// `step` has the tokens and the cost.
pub fn read(step: Json, meter: &Meter) -> ResponseLine {
    let [input, output, reasoning, cache, total] =
        step.get("tokens")
            .get_all(["input", "output", "reasoning", "cache", "total"]);
    let mut has_bad_count = false;
    let mut count = |logged: Json| logged.tokens(&mut has_bad_count).unwrap_or(0);
    let [input, reasoning, cache_read, cache_write] =
        [input, reasoning, cache.get("read"), cache.get("write")].map(&mut count);
    // It is what the reasoning leaves, and some providers overstate that.
    let shortfall = output
        .number()
        .filter(|own| (-reasoning as f64..0.0).contains(own));
    let output = shortfall.map_or_else(|| count(output), |own| own as i64);
    let cached = cache_read + cache_write;
    let has_reasoning_in_output = match total
        .number()
        .map(|total| total - (input + output + cached) as f64)
    {
        Some(0.0) => true,
        Some(beyond) if beyond == reasoning as f64 => false,
        _ => {
            meter.is_before(&REASONING_APART)
                && !meter.model.contains("gemini")
                && reasoning <= output
        }
    };
    let has_cache_in_input =
        input >= cached && meter.has_cache_in_input(total.is_present(), cache_write);
    ResponseLine {
        // A fork gives its copies new ids.
        message_key: combine(&[meter.created, input, output, reasoning, cached]),
        tokens: Tokens {
            input: input - if has_cache_in_input { cached } else { 0 },
            output: (output
                + if has_reasoning_in_output {
                    0
                } else {
                    reasoning
                })
            .max(0),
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
