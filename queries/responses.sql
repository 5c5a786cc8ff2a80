-- One row per API response in the window.
-- extends: unique_responses
select
    timestamp, day, member, session_id, project, model, cli_version, effort, task, is_subagent, scope,
    input_tokens, output_tokens, cache_write_tokens, cache_write_1h_tokens, cache_read_tokens, cost_usd,
    thinking_blocks, hidden_thinking_blocks, signed_thinking_blocks, signature_chars, thinking_tokens,
    reasoning_loops, admitted_errors, shortcut_words, is_premature_stop, is_advisor, is_output_final,
    hour, message_key, request_key, usage_key, context_key, agent, provider, row_id
from unique_responses
inner join descriptions
    on unique_responses.context_key = descriptions.described_key and unique_responses.day = descriptions.described_day
order by timestamp, message_key, request_key, usage_key
