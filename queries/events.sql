-- One row per interrupt or API error in the window.
select
    timestamp, day, member, session_id, project, model, cli_version, effort, task, is_subagent, scope,
    kind, event_key, context_key
from unique_events
inner join slots on unique_events.context_key = slots.slot_key and unique_events.day = slots.slot_day
order by timestamp, event_key
