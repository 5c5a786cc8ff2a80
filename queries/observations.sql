-- One row per cell and metric: each metric's definition, as a sum over a sum.
-- Rows are only ever compared with rows of the same basis, which says how they were counted.
with own as (
    select *, input_tokens + cache_write_tokens + cache_read_tokens as input_side_tokens
    from cells
    where is_measured
),

-- The phrase lists are English.
english as (
    select * from own where is_english
),

fractions as (
    select cell, 'read_edit_ratio' as metric, parser as basis,
        reads as numerator, edits as denominator from own
    union all
    select cell, 'write_share' as metric, parser as basis,
        writes as numerator, edits + writes as denominator from own
    union all
    select cell, 'reasoning_loops' as metric, counted_by as basis,
        reasoning_loops as numerator, tool_calls as denominator from english
    union all
    select cell, 'frustration_rate' as metric, counted_by as basis,
        frustrated_prompts as numerator, prompts as denominator from english
    union all
    select cell, 'thinking_redaction_rate' as metric, parser as basis,
        hidden_thinking_blocks as numerator, thinking_blocks as denominator from own
    union all
    select cell, 'thinking_length' as metric, concat(model, ', in thinking tokens') as basis,
        thinking_tokens as numerator, token_counted_thoughts as denominator from own
    union all
    select cell, 'thinking_length' as metric, concat(model, ', in signature characters') as basis,
        signature_chars as numerator, signed_thoughts as denominator from own
    union all
    select cell, 'api_turns_per_prompt' as metric, parser as basis,
        responses as numerator, prompts as denominator from own
    union all
    select cell, 'tokens_per_prompt' as metric, parser as basis,
        input_side_tokens + output_tokens as numerator, prompts as denominator from own
    union all
    select cell, 'blind_edit_rate' as metric, parser as basis,
        blind_edits as numerator, edits as denominator from own
    union all
    select cell, 'edit_failure_rate' as metric, parser as basis,
        failed_edits as numerator, settled_edits as denominator from own
    union all
    select cell, 'interrupts' as metric, parser as basis,
        interrupts + rejections as numerator, tool_calls as denominator from own
    union all
    select cell, 'admitted_errors' as metric, counted_by as basis,
        admitted_errors as numerator, tool_calls as denominator from english
    union all
    select cell, 'premature_stops' as metric, counted_by as basis,
        premature_stops as numerator, prompts as denominator from english
    union all
    select cell, 'shortcut_words' as metric, counted_by as basis,
        shortcut_words as numerator, tool_calls as denominator from english
    union all
    select cell, 'cache_hit_rate' as metric, parser as basis,
        cache_read_tokens as numerator, input_side_tokens as denominator from own
    -- The rest only help to explain the metrics above.
    union all
    select cell, 'one_hour_cache_share' as metric, '' as basis,
        cache_write_1h_tokens as numerator, cache_write_tokens as denominator from own
    union all
    select cell, 'tool_calls_per_prompt' as metric, '' as basis,
        tool_calls as numerator, prompts as denominator from own
    union all
    select cell, 'words_per_prompt' as metric, '' as basis,
        prompt_words as numerator, prompts as denominator from own
    union all
    select cell, 'unfinished_output_share' as metric, '' as basis,
        unfinished_responses as numerator, responses as denominator from own
    union all
    select cell, 'shell_read_share' as metric, '' as basis,
        shell_reads as numerator, reads as denominator from own
    union all
    select cell, 'search_tool_share' as metric, '' as basis,
        search_calls as numerator, tool_calls as denominator from own
    union all
    select cell, 'agent_tool_share' as metric, '' as basis,
        agent_calls as numerator, task_calls + agent_calls as denominator from own
    union all
    select cell, 'subagent_read_share' as metric, '' as basis,
        case when task = 'subagent' then reads else 0 end as numerator, reads as denominator from cells
    union all
    select cell, 'all_threads_read_edit_ratio' as metric, parser as basis,
        reads as numerator, edits as denominator from cells
),

places as (
    select cell as place, day, member, work from cells
)

select cell, day, member, work, metric, basis, numerator, denominator
from fractions
inner join places on fractions.cell = places.place
where numerator > 0 or denominator > 0
