-- One row per day, person, project, kind of task and set of versions, over the measured sessions.
-- The verdict needs nothing else. Subagents are always here, under the task 'subagent'.
with placed as (
    select
        *,
        row_number() over (partition by session_id order by is_subagent, day, context_key) as place
    from windowed
    where scope = 'measured'
),

counted as (
    select *, case when place = 1 and not is_subagent then 1 else 0 end as sessions from placed
)

select
    day, member, project, task, model, cli_version, effort, is_english, counted_by,
    cast(sum(sessions) as bigint) as sessions,
    cast(sum(responses) as bigint) as responses,
    cast(sum(unfinished_responses) as bigint) as unfinished_responses,
    cast(sum(input_tokens) as bigint) as input_tokens,
    cast(sum(output_tokens) as bigint) as output_tokens,
    cast(sum(cache_write_tokens) as bigint) as cache_write_tokens,
    cast(sum(cache_write_1h_tokens) as bigint) as cache_write_1h_tokens,
    cast(sum(cache_read_tokens) as bigint) as cache_read_tokens,
    cast(sum(thinking_blocks) as bigint) as thinking_blocks,
    cast(sum(hidden_thinking_blocks) as bigint) as hidden_thinking_blocks,
    cast(sum(token_counted_thoughts) as bigint) as token_counted_thoughts,
    cast(sum(thinking_tokens) as bigint) as thinking_tokens,
    cast(sum(signed_thoughts) as bigint) as signed_thoughts,
    cast(sum(signature_chars) as bigint) as signature_chars,
    cast(sum(reasoning_loops) as bigint) as reasoning_loops,
    cast(sum(admitted_errors) as bigint) as admitted_errors,
    cast(sum(shortcut_words) as bigint) as shortcut_words,
    cast(sum(premature_stops) as bigint) as premature_stops,
    cast(sum(tool_calls) as bigint) as tool_calls,
    cast(sum(reads) as bigint) as reads,
    cast(sum(edits) as bigint) as edits,
    cast(sum(writes) as bigint) as writes,
    cast(sum(blind_edits) as bigint) as blind_edits,
    cast(sum(shell_reads) as bigint) as shell_reads,
    cast(sum(search_calls) as bigint) as search_calls,
    cast(sum(task_calls) as bigint) as task_calls,
    cast(sum(agent_calls) as bigint) as agent_calls,
    cast(sum(settled_edits) as bigint) as settled_edits,
    cast(sum(failed_edits) as bigint) as failed_edits,
    cast(sum(rejections) as bigint) as rejections,
    cast(sum(prompts) as bigint) as prompts,
    cast(sum(prompt_words) as bigint) as prompt_words,
    cast(sum(frustrated_prompts) as bigint) as frustrated_prompts,
    cast(sum(interrupts) as bigint) as interrupts,
    cast(sum(api_errors) as bigint) as api_errors
from counted
group by day, member, project, task, model, cli_version, effort, is_english, counted_by
order by day, member, project, task, model, cli_version, effort, is_english, counted_by
