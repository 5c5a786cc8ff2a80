-- One row per note on the set-up or on a usage limit in the window.
select
    timestamp, day, agent, member, session_id, project, is_subagent, kind,
    note_name as name, note_size as size, note_ms as duration_ms
from context_notes
inner join descriptions
    on context_notes.context_key = descriptions.described_key and context_notes.day = descriptions.described_day
order by timestamp, kind, note_name, event_key
