-- One row per reading of a usage limit, or request that one refused, up to the window's last day.
with owners as (
    select context_key as owner_key, agent, member, session_id from unique_contexts
)

select
    timestamp, day, agent, member, session_id, kind = 'limit_hit' as is_refusal,
    note_name as name, note_size as size, note_ms as wait_ms, note_plan as plan
from context_notes
inner join owners on context_notes.context_key = owners.owner_key
cross join settings
where (kind = 'limit_hit' or kind = 'limit_reading') and coalesce(day <= last_day, false)
order by timestamp, kind desc, note_name, event_key
