-- One row per event or note, at its earliest copy.
-- extends: logged_events
with repeated as (
    select event_key as repeated_key from logged_events group by event_key having count(*) > 1
),

marked as (
    select * from logged_events left join repeated on logged_events.event_key = repeated.repeated_key
),

found_twice as (
    select * from marked where repeated_key is not null
),

ordered as (
    select
        *,
        row_number() over (
            partition by event_key order by timestamp, thread_ended, thread_id, context_key
        ) as place
    from found_twice
    inner join threads on found_twice.context_key = threads.thread_key
)

select row_id from marked where repeated_key is null
union all
select row_id from ordered where place = 1
