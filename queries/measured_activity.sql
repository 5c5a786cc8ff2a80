-- One row per context and day of the measured sessions. Each session is counted in its first.
-- Subagents are always here, under the task 'subagent'.
with placed as (
    select
        *,
        row_number() over (partition by session_id order by is_subagent, day, context_key) as place
    from windowed
    where scope = 'measured'
)

select
    activity_row, session_id,
    day, agent, member, project, task, model, cli_version, effort, is_english, counted_by,
    provider, context_band, follows_tool_search,
    cost_usd, unpriced_responses,
    case when place = 1 and not is_subagent then 1 else 0 end as sessions
from placed
