-- One row per note on the set-up or on a usage limit in the window.
select
    timestamp, day, agent, member, session_id, project, is_subagent, kind,
    note_name as name, note_size as size, note_ms as duration_ms
from unique_events
inner join descriptions
    on unique_events.context_key = descriptions.described_key and unique_events.day = descriptions.described_day
where note_name is not null
order by timestamp, kind, note_name, event_key
