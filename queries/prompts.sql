-- One row per prompt that a person typed in the window.
select
    timestamp, day, member, session_id, project, model, cli_version, effort, task, is_subagent, scope,
    words, is_frustrated, prompt_key, context_key
from unique_prompts
inner join slots on unique_prompts.context_key = slots.slot_key and unique_prompts.day = slots.slot_day
order by timestamp, prompt_key
