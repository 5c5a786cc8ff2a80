-- One row per response, with what it cost.
select
    context_key, timestamp, day, is_advisor, service_tier, price_since, is_long_context, region_multiplier,
    input_tokens, output_tokens, cache_write_tokens, cache_write_1h_tokens, cache_read_tokens,
    least(coalesce(missed_tokens, 0), cache_write_tokens + input_tokens) as rewritten_tokens,
    coalesce(cost_usd, 0.0) as cost_usd,
    message_key, usage_key
from unique_responses
