-- One row per response, with how it paid for context that the cache should have held: by writing
-- it to the cache again, as far as it wrote at all, and otherwise as plain input.
with lost as (
    select
        *,
        least(coalesce(missed_tokens, 0), cache_write_tokens + input_tokens) as lost_tokens,
        least(coalesce(missed_tokens, 0), cache_write_tokens) as rewritten_tokens
    from unique_responses
)

select
    context_key, timestamp, day, is_fast, opens_turn, service_tier, price_since, is_long_context, region_multiplier,
    input_tokens, output_tokens, cache_write_tokens, cache_write_1h_tokens, cache_read_tokens, cost_usd,
    skill, subagent, missed_tokens, is_cache_expired, cache_miss_reason, message_key, usage_key,
    cast(not is_advisor as int) as responses,
    input_tokens + cache_write_tokens + cache_read_tokens > 200000 * coalesce(passes, 1) as is_past_200k,
    rewritten_tokens,
    cast(rewritten_tokens as double) * cache_write_1h_tokens / greatest(cache_write_tokens, 1) as rewritten_1h_tokens,
    lost_tokens - rewritten_tokens as resent_tokens
from lost
