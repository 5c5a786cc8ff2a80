-- One row per event or note in the window.
-- extends: unique_events
select
    timestamp, day, member, session_id, project, model, cli_version, effort, task, is_subagent, scope,
    kind, event_key, context_key, agent, provider, row_id
from unique_events
inner join descriptions
    on unique_events.context_key = descriptions.described_key and unique_events.day = descriptions.described_day
order by timestamp, event_key
