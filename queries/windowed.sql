-- One row per context and day in the window, with its scope: whether it counts for behaviour.
-- It has only the counts that other queries name. The rest stay in the row of activity that it points to.
-- A session's words are counted over all of it, so moving the window does not change its scope.
with counted as (
    select
        row_id as activity_row, context_key, day,
        responses, tool_calls, prompts, prompt_words, accepted_plans, model_choices,
        input_tokens, output_tokens, cache_write_tokens, cache_read_tokens, cost_usd, unpriced_responses,
        reads, edits, writes, reasoning_loops, interrupts, rejections
    from activity
),

described as (
    select
        context_key as own_key, agent, member, session_id, project, model, cli_version, effort, task,
        counted_by, is_english, is_subagent, is_automated, provider, context_band, follows_tool_search
    from unique_contexts
),

joined as (
    select * from counted inner join described on counted.context_key = described.own_key
),

whole_sessions as (
    select
        session_id as whole_id,
        sum(prompts) as session_prompts,
        sum(prompt_words) as session_words,
        sum(accepted_plans) as session_plans,
        max(cast(is_automated as int)) as has_automation
    from joined
    group by session_id
)

select
    *,
    case
        when not include_automated and (is_automated or (has_automation = 1 and session_prompts + session_plans = 0))
            then 'automated'
        when session_words < min_user_words and session_plans = 0 and not (include_automated and has_automation = 1)
            then 'too_short'
        else 'measured'
    end as scope
from joined
inner join whole_sessions on joined.session_id = whole_sessions.whole_id
left join left_out on joined.context_key = left_out.left_out_key
cross join settings
where left_out_key is null and day >= first_day and day <= last_day
