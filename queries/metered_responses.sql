-- One row per response in the window, with what it cost and whose it was.
select
    timestamp, day, agent, member, session_id, project, model, is_subagent, opens_turn, responses, service_tier,
    input_tokens, output_tokens, cache_write_tokens, cache_write_1h_tokens, cache_read_tokens,
    rewritten_tokens, rewritten_1h_tokens, resent_tokens, cost_usd, price_since, is_long_context, region_multiplier
from context_responses
inner join descriptions
    on context_responses.context_key = descriptions.described_key
    and context_responses.day = descriptions.described_day
order by timestamp, message_key, usage_key, output_tokens
