-- One row per context that has activity in the window.
with used as (
    select distinct context_key as used_key from windowed
)

select
    context_key, member, session_id, project, model, cli_version, effort, task, counted_by,
    is_english, is_subagent, is_automated, session_started, session_ended, agent,
    provider, context_band, follows_tool_search
from unique_contexts
inner join used on unique_contexts.context_key = used.used_key
order by session_started, context_key
