-- One row per context and local day, with every count that the metrics are made of.
with answered_rows as (
    select
        context_key,
        day,
        case when not is_advisor then 1 else 0 end as responses,
        case when not is_advisor and not is_output_final then 1 else 0 end as unfinished_responses,
        case when cost_usd is null then 1 else 0 end as unpriced_responses,
        input_tokens,
        output_tokens,
        cache_write_tokens,
        cache_write_1h_tokens,
        cache_read_tokens,
        thinking_blocks,
        hidden_thinking_blocks,
        case when thinking_tokens > 0 then 1 else 0 end as token_counted_thoughts,
        thinking_tokens,
        case when thinking_tokens > 0 then 0 else signed_thinking_blocks end as signed_thoughts,
        case when thinking_tokens > 0 then 0 else signature_chars end as signature_chars,
        reasoning_loops,
        admitted_errors,
        shortcut_words,
        case when is_premature_stop then 1 else 0 end as premature_stops,
        cost_usd
    from unique_responses
),

answered as (
    select
        context_key as answered_key,
        day as answered_day,
        sum(responses) as responses,
        sum(unfinished_responses) as unfinished_responses,
        sum(unpriced_responses) as unpriced_responses,
        sum(input_tokens) as input_tokens,
        sum(output_tokens) as output_tokens,
        sum(cache_write_tokens) as cache_write_tokens,
        sum(cache_write_1h_tokens) as cache_write_1h_tokens,
        sum(cache_read_tokens) as cache_read_tokens,
        sum(thinking_blocks) as thinking_blocks,
        sum(hidden_thinking_blocks) as hidden_thinking_blocks,
        sum(token_counted_thoughts) as token_counted_thoughts,
        sum(thinking_tokens) as thinking_tokens,
        sum(signed_thoughts) as signed_thoughts,
        sum(signature_chars) as signature_chars,
        sum(reasoning_loops) as reasoning_loops,
        sum(admitted_errors) as admitted_errors,
        sum(shortcut_words) as shortcut_words,
        sum(premature_stops) as premature_stops,
        sum(cost_usd) as cost_usd
    from answered_rows
    group by context_key, day
),

-- A shell command can fail for many reasons, so only the edit tools' failures are counted.
calls as (
    select *, edits > 0 and tool <> 'Bash' as is_edit_tool from unique_tool_calls
),

called_rows as (
    select
        context_key,
        day,
        reads,
        edits,
        writes,
        blind_edits,
        case when tool = 'Bash' then reads else 0 end as shell_reads,
        case when tool = 'Grep' or tool = 'Glob' then 1 else 0 end as search_calls,
        case when tool = 'Task' then 1 else 0 end as task_calls,
        case when tool = 'Agent' then 1 else 0 end as agent_calls,
        case when is_edit_tool and (outcome = 'ok' or outcome = 'failed') then 1 else 0 end as settled_edits,
        case when is_edit_tool and outcome = 'failed' then 1 else 0 end as failed_edits,
        case when outcome = 'rejected' then 1 else 0 end as rejections
    from calls
),

called as (
    select
        context_key as called_key,
        day as called_day,
        count(*) as tool_calls,
        sum(reads) as reads,
        sum(edits) as edits,
        sum(writes) as writes,
        sum(blind_edits) as blind_edits,
        sum(shell_reads) as shell_reads,
        sum(search_calls) as search_calls,
        sum(task_calls) as task_calls,
        sum(agent_calls) as agent_calls,
        sum(settled_edits) as settled_edits,
        sum(failed_edits) as failed_edits,
        sum(rejections) as rejections
    from called_rows
    group by context_key, day
),

prompted_rows as (
    select
        context_key,
        day,
        words as prompt_words,
        case when is_frustrated then 1 else 0 end as frustrated_prompts
    from unique_prompts
),

prompted as (
    select
        context_key as prompted_key,
        day as prompted_day,
        count(*) as prompts,
        sum(prompt_words) as prompt_words,
        sum(frustrated_prompts) as frustrated_prompts
    from prompted_rows
    group by context_key, day
),

stopped_rows as (
    select
        context_key,
        day,
        case when kind = 'interrupt' then 1 else 0 end as interrupts,
        case when kind = 'api_error' then 1 else 0 end as api_errors
    from unique_events
),

stopped as (
    select
        context_key as stopped_key,
        day as stopped_day,
        sum(interrupts) as interrupts,
        sum(api_errors) as api_errors
    from stopped_rows
    group by context_key, day
),

any_activity as (
    select answered_key as context_key, answered_day as day from answered
    union all
    select called_key as context_key, called_day as day from called
    union all
    select prompted_key as context_key, prompted_day as day from prompted
    union all
    select stopped_key as context_key, stopped_day as day from stopped
),

context_days as (
    select distinct context_key, day from any_activity
)

select
    context_key,
    day,
    cast(coalesce(responses, 0) as bigint) as responses,
    cast(coalesce(unfinished_responses, 0) as bigint) as unfinished_responses,
    cast(coalesce(unpriced_responses, 0) as bigint) as unpriced_responses,
    cast(coalesce(input_tokens, 0) as bigint) as input_tokens,
    cast(coalesce(output_tokens, 0) as bigint) as output_tokens,
    cast(coalesce(cache_write_tokens, 0) as bigint) as cache_write_tokens,
    cast(coalesce(cache_write_1h_tokens, 0) as bigint) as cache_write_1h_tokens,
    cast(coalesce(cache_read_tokens, 0) as bigint) as cache_read_tokens,
    cast(coalesce(thinking_blocks, 0) as bigint) as thinking_blocks,
    cast(coalesce(hidden_thinking_blocks, 0) as bigint) as hidden_thinking_blocks,
    cast(coalesce(token_counted_thoughts, 0) as bigint) as token_counted_thoughts,
    cast(coalesce(thinking_tokens, 0) as bigint) as thinking_tokens,
    cast(coalesce(signed_thoughts, 0) as bigint) as signed_thoughts,
    cast(coalesce(signature_chars, 0) as bigint) as signature_chars,
    cast(coalesce(reasoning_loops, 0) as bigint) as reasoning_loops,
    cast(coalesce(admitted_errors, 0) as bigint) as admitted_errors,
    cast(coalesce(shortcut_words, 0) as bigint) as shortcut_words,
    cast(coalesce(premature_stops, 0) as bigint) as premature_stops,
    cast(coalesce(tool_calls, 0) as bigint) as tool_calls,
    cast(coalesce(reads, 0) as bigint) as reads,
    cast(coalesce(edits, 0) as bigint) as edits,
    cast(coalesce(writes, 0) as bigint) as writes,
    cast(coalesce(blind_edits, 0) as bigint) as blind_edits,
    cast(coalesce(shell_reads, 0) as bigint) as shell_reads,
    cast(coalesce(search_calls, 0) as bigint) as search_calls,
    cast(coalesce(task_calls, 0) as bigint) as task_calls,
    cast(coalesce(agent_calls, 0) as bigint) as agent_calls,
    cast(coalesce(settled_edits, 0) as bigint) as settled_edits,
    cast(coalesce(failed_edits, 0) as bigint) as failed_edits,
    cast(coalesce(rejections, 0) as bigint) as rejections,
    cast(coalesce(prompts, 0) as bigint) as prompts,
    cast(coalesce(prompt_words, 0) as bigint) as prompt_words,
    cast(coalesce(frustrated_prompts, 0) as bigint) as frustrated_prompts,
    cast(coalesce(interrupts, 0) as bigint) as interrupts,
    cast(coalesce(api_errors, 0) as bigint) as api_errors,
    coalesce(cost_usd, 0) as cost_usd
from context_days
left join answered on context_days.context_key = answered.answered_key and context_days.day = answered.answered_day
left join called on context_days.context_key = called.called_key and context_days.day = called.called_day
left join prompted on context_days.context_key = prompted.prompted_key and context_days.day = prompted.prompted_day
left join stopped on context_days.context_key = stopped.stopped_key and context_days.day = stopped.stopped_day
