//! Compares what each request read from the prompt cache with what the one before it left there.

use super::rows::ResponseRow;
use super::thread::Occasion;
use crate::logs::records::{CacheRules, Tokens};

/// The reason that is given where neither a request nor the one before it used the cache at all.
pub const NO_CACHING: &str = "no_caching";

/// `requests` has one entry for each row, and so has `passes`, with the row's first and last request.
pub fn mark_misses(
    rows: &mut [ResponseRow],
    requests: &[Occasion],
    passes: &[[Tokens; 2]],
    rules: CacheRules,
) {
    let mut lifetimes = vec![rules.lifetime_ms; rows.len()];
    for (index, request) in requests.iter().enumerate() {
        let row = &rows[index];
        if row.cache_write_tokens == 0 {
            lifetimes[index] = request
                .previous
                .map_or(rules.lifetime_ms, |previous| lifetimes[previous]);
        } else if row.cache_write_1h_tokens * 2 > row.cache_write_tokens {
            lifetimes[index] = rules.long_lifetime_ms;
        }
        let Some(previous) = request.previous else {
            continue;
        };
        let (before, [asked, _], [_, left]) = (&rows[previous], passes[index], passes[previous]);
        let (cached, carried) = (left.cache_read + left.cache_write, left.context());
        let has_cache = asked.cache_read + asked.cache_write > 0;
        if cached == 0 && !has_cache && (rules.fewest_tokens..=asked.context()).contains(&carried) {
            // No cache was there to be missed, but the context was paid for again all the same.
            rows[index].missed_tokens = carried;
            rows[index].cache_miss_reason = Some(NO_CACHING.into());
            continue;
        }
        if cached < rules.fewest_tokens || asked.context() < carried {
            continue;
        }
        // The longest that the cache can have lain unused.
        let idle_ms = row.timestamp.0 - requests[previous].sent.unwrap_or(before.timestamp).0;
        let is_expired = idle_ms > lifetimes[previous];
        let is_warm =
            request.has_same_setting && row.service_tier == before.service_tier && !is_expired;
        let is_miss = asked.cache_read * 2 < cached;
        let row = &mut rows[index];
        (row.is_warm, row.is_cache_miss) = (is_warm, is_warm && is_miss);
        row.is_cache_expired = is_expired;
        row.missed_tokens = if is_miss {
            cached - asked.cache_read
        } else {
            0
        };
    }
}
