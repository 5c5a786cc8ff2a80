-- One row per response, with what it cost.
select
    context_key, timestamp, day, responses, service_tier, price_since, is_long_context, region_multiplier,
    input_tokens, output_tokens, cache_write_tokens, cache_write_1h_tokens, cache_read_tokens,
    rewritten_tokens, rewritten_1h_tokens, resent_tokens,
    coalesce(cost_usd, 0.0) as cost_usd,
    coalesce(opens_turn, false) as opens_turn,
    message_key, usage_key
from billed_responses
