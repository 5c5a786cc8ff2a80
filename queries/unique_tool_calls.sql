-- One row per tool call. An edit is not blind if another log shows that its file had been seen.
-- extends: merged_tool_calls
-- Another log of the session, such as a subagent's, may have read the file first.
with first_touches as (
    select file_key, min(timestamp) as touched from logged_file_touches group by file_key
),

-- So may the session that this one continues.
carrying as (
    select row_id as carried_row, timestamp as edited, carried_path_key, carried_since
    from merged_tool_calls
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
    from merged_tool_calls
    left join first_touches on merged_tool_calls.blind_file_key = first_touches.file_key
    left join carried on merged_tool_calls.row_id = carried.carried_row
)

select
    row_id,
    case when was_seen and blind_edits > 0 then blind_edits - 1 else blind_edits end as blind_edits,
    case when not was_seen and blind_edits > 0 then blind_file_key end as blind_file_key
from checked
