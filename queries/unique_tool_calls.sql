-- One row per tool call, at its earliest copy.
-- extends: logged_tool_calls
with repeated as (
    select tool_call_key as repeated_key
    from logged_tool_calls
    group by tool_call_key
    having count(*) > 1
),

marked as (
    select *
    from logged_tool_calls
    left join repeated on logged_tool_calls.tool_call_key = repeated.repeated_key
),

found_twice as (
    select * from marked where repeated_key is not null
),

ordered as (
    select
        *,
        row_number() over (
            partition by tool_call_key
            order by is_aside, timestamp, thread_ended, thread_id, context_key
        ) as place
    from found_twice
    inner join threads on found_twice.context_key = threads.thread_key
),

-- Any copy may be the one that saw the result, or the earlier read.
merged as (
    select
        max(case when place = 1 then row_id end) as row_id,
        max(case when place = 1 then timestamp end) as timestamp,
        coalesce(min(nullif(outcome, 'unknown')), 'unknown') as outcome,
        max(reads) as reads,
        max(edits) as edits,
        max(writes) as writes,
        min(blind_edits) as blind_edits,
        max(case when place = 1 then blind_file_key end) as blind_file_key
    from ordered
    group by tool_call_key
),

calls as (
    select row_id, timestamp, outcome, reads, edits, writes, blind_edits, blind_file_key
    from marked
    where repeated_key is null
    union all
    select * from merged
),

-- Another log of the session, such as a subagent's, may have read the file first.
first_touches as (
    select file_key, min(timestamp) as touched from logged_file_touches group by file_key
)

select
    row_id, outcome, reads, edits, writes,
    case when touched < timestamp and blind_edits > 0 then blind_edits - 1 else blind_edits end as blind_edits,
    case when touched is null or touched >= timestamp then blind_file_key end as blind_file_key
from calls
left join first_touches on calls.blind_file_key = first_touches.file_key
