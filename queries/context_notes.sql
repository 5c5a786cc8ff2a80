-- One row per note on the set-up or on a usage limit.
select context_key, timestamp, day, kind, note_name, note_size, note_ms, note_plan, event_key
from unique_events
where note_name is not null
