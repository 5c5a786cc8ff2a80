-- One row per tool call, with the counts that follow from its columns.
-- extends: unique_tool_calls
-- An edit that was refused for being blind is counted as blind alone.
-- A shell command can fail for many reasons, so only the edit tools' failures are counted.
with calls as (
    select *, edits > 0 and tool_kind <> 'shell' as is_edit_tool from unique_tool_calls
)

select
    row_id,
    1 as tool_calls,
    case when tool_kind = 'shell' then reads else 0 end as shell_reads,
    cast(tool_kind = 'search' as int) as search_calls,
    cast(tool_kind = 'old_delegate' as int) as task_calls,
    cast(tool_kind = 'delegate' as int) as agent_calls,
    cast(is_edit_tool and (outcome = 'ok' or outcome = 'failed') as int) as settled_edits,
    cast(is_edit_tool and outcome = 'failed' and not (coalesce(is_refused_as_unread, false) and blind_edits > 0) as int) as failed_edits,
    cast(outcome = 'rejected' as int) as rejections,
    cast(tool_kind = 'unknown' as int) as unknown_calls,
    cast(outcome = 'unknown' as int) as unanswered_calls,
    cast(outcome = 'denied' as int) as denied_calls,
    cast(outcome <> 'unknown' as int) as answered_calls,
    cast(is_refused as int) as refused_calls,
    cast(is_lookup as int) as lookups,
    cast(is_repeat as int) as repeated_lookups
from calls
