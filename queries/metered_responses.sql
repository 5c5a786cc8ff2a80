-- One row per response in the window, with what it cost and whose it was.
select
    timestamp, day, agent, member, session_id, project, model, is_subagent, is_advisor, service_tier,
    input_tokens, output_tokens, cache_write_tokens, cache_write_1h_tokens, cache_read_tokens,
    least(coalesce(missed_tokens, 0), cache_write_tokens + input_tokens) as rewritten_tokens,
    coalesce(cost_usd, 0.0) as cost_usd
from unique_responses
inner join descriptions
    on unique_responses.context_key = descriptions.described_key and unique_responses.day = descriptions.described_day
order by timestamp, message_key, request_key, usage_key
