-- One row per prompt that a person typed in the window.
-- extends: unique_prompts
select
    timestamp, day, member, session_id, project, model, cli_version, effort, task, is_subagent, scope,
    words, is_frustrated, prompt_key, context_key, agent, provider, row_id
from unique_prompts
inner join descriptions
    on unique_prompts.context_key = descriptions.described_key and unique_prompts.day = descriptions.described_day
order by timestamp, prompt_key
