//! Compares what each request read from the prompt cache with what the one before it left there.

use super::response_row::Response;
use super::thread::Request;

const SHORT_LIFETIME_MS: i64 = 5 * 60_000;
const LONG_LIFETIME_MS: i64 = 60 * 60_000;
/// The API caches no shorter prompt.
const FEWEST_CACHED_TOKENS: i64 = 1024;

/// The reason that is given where neither a request nor the one before it used the cache at all.
pub(crate) const NO_CACHING: &str = "no_caching";

/// `requests` has one entry for each row.
pub(super) fn mark_misses(rows: &mut [Response], requests: &[Request]) {
    let mut lifetimes = vec![SHORT_LIFETIME_MS; rows.len()];
    let context = Response::context;
    for (index, request) in requests.iter().enumerate() {
        let row = &rows[index];
        if row.cache_write_tokens == 0 {
            lifetimes[index] = request
                .previous
                .map_or(SHORT_LIFETIME_MS, |previous| lifetimes[previous]);
        } else if row.cache_write_1h_tokens * 2 > row.cache_write_tokens {
            lifetimes[index] = LONG_LIFETIME_MS;
        }
        let Some(previous) = request.previous else {
            continue;
        };
        let before = &rows[previous];
        let cached = before.cache_read_tokens + before.cache_write_tokens;
        let (carried, has_cache) = (
            context(before),
            row.cache_read_tokens + row.cache_write_tokens > 0,
        );
        if cached == 0 && !has_cache && (FEWEST_CACHED_TOKENS..=context(row)).contains(&carried) {
            // No cache was there to be missed, but the context was paid for again all the same.
            rows[index].missed_tokens = carried;
            rows[index].cache_miss_reason = Some(NO_CACHING.into());
            continue;
        }
        if cached < FEWEST_CACHED_TOKENS || context(row) < context(before) {
            continue;
        }
        // The longest that the cache can have lain unused.
        let idle_ms = row.timestamp.0 - requests[previous].sent.unwrap_or(before.timestamp).0;
        let is_expired = idle_ms > lifetimes[previous];
        let is_warm = request.has_same_setting && row.is_fast == before.is_fast && !is_expired;
        let is_miss = row.cache_read_tokens * 2 < cached;
        let row = &mut rows[index];
        (row.is_warm, row.is_cache_miss) = (is_warm, is_warm && is_miss);
        row.is_cache_expired = is_expired;
        row.missed_tokens = if is_miss {
            cached - row.cache_read_tokens
        } else {
            0
        };
    }
}
