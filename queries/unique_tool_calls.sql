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
            order by is_aside, timestamp, thread_ended, thread_id, context_key, carried_since, row_id
        ) as place
    from found_twice
    inner join threads on found_twice.context_key = threads.thread_key
),

-- Any copy may be the one that saw the result, the earlier read, or the second try.
merged as (
    select
        max(case when place = 1 then row_id end) as row_id,
        max(case when place = 1 then timestamp end) as timestamp,
        coalesce(min(nullif(outcome, 'unknown')), 'unknown') as outcome,
        max(cast(is_refused as int)) = 1 as is_refused,
        max(cast(is_lookup as int)) = 1 as is_lookup,
        max(cast(is_repeat as int)) = 1 as is_repeat,
        min(check_result) as check_result,
        max(cast(is_first_check as int)) = 1 as is_first_check,
        max(source_edits) as source_edits,
        max(edited_files) as edited_files,
        max(reads) as reads,
        min(edits) as edits,
        min(writes) as writes,
        min(blind_edits) as blind_edits,
        max(case when place = 1 then blind_file_key end) as blind_file_key,
        max(case when place = 1 then carried_path_key end) as carried_path_key,
        max(case when place = 1 then carried_since end) as carried_since
    from ordered
    group by tool_call_key
),

calls as (
    select
        row_id, timestamp, outcome, is_refused, is_lookup, is_repeat,
        check_result, is_first_check, source_edits, edited_files,
        reads, edits, writes, blind_edits, blind_file_key, carried_path_key, carried_since
    from marked
    where repeated_key is null
    union all
    select * from merged
),

-- Another log of the session, such as a subagent's, may have read the file first.
first_touches as (
    select file_key, min(timestamp) as touched from logged_file_touches group by file_key
),

-- So may the session that this one continues.
carrying as (
    select row_id as carried_row, timestamp as edited, carried_path_key, carried_since
    from calls
    where carried_path_key is not null
),

touches as (
    select path_key, timestamp as touched from logged_file_touches
),

carried as (
    select distinct carried_row
    from carrying
    inner join touches on carrying.carried_path_key = touches.path_key
    where touched >= carried_since and touched < edited
),

checked as (
    select *, carried_row is not null or coalesce(touched < timestamp, false) as was_seen
    from calls
    left join first_touches on calls.blind_file_key = first_touches.file_key
    left join carried on calls.row_id = carried.carried_row
)

select
    row_id, outcome, is_refused, is_lookup, is_repeat, reads, edits, writes,
    check_result, is_first_check, source_edits, edited_files,
    case when was_seen and blind_edits > 0 then blind_edits - 1 else blind_edits end as blind_edits,
    case when not was_seen and blind_edits > 0 then blind_file_key end as blind_file_key
from checked
