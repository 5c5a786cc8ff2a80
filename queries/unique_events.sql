-- One row per event or note, at its earliest copy.
-- extends: logged_events
with ordered as (
    select
        *,
        row_number() over (
            partition by event_key order by timestamp, thread_ended, thread_id, context_key
        ) as place
    from logged_events
    inner join threads on logged_events.context_key = threads.thread_key
)

select row_id from ordered where place = 1
