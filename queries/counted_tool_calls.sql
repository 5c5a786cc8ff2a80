-- One row per tool call, with the counts that follow from its columns.
-- extends: unique_tool_calls
-- An edit that was refused for being blind is counted as blind alone.
-- A shell command can fail for many reasons, so only the edit tools' failures are counted.
with calls as (
    select
        *,
        edits > 0 and tool_kind <> 'shell' as is_edit_tool,
        tool_kind = 'edit' or tool_kind = 'write' as is_change,
        is_answered or outcome <> 'unknown' as has_result
    from unique_tool_calls
)

select
    row_id,
    1 as tool_calls,
    case when tool_kind = 'shell' then reads else 0 end as shell_reads,
    cast(tool_kind = 'search' as int) as search_calls,
    cast(tool_kind = 'old_delegate' as int) as task_calls,
    cast(tool_kind = 'delegate' as int) as agent_calls,
    case when is_edit_tool and (outcome = 'ok' or outcome = 'failed') then edits else 0 end as settled_edits,
    case
        when is_edit_tool and outcome = 'failed' and not (coalesce(is_refused_as_unread, false) and blind_edits > 0)
            then edits
        else 0
    end as failed_edits,
    cast(outcome = 'rejected' as int) as rejections,
    cast(tool_kind = 'unknown' as int) as unknown_calls,
    cast(outcome = 'unknown' as int) as unanswered_calls,
    cast(outcome = 'denied' as int) as denied_calls,
    cast(is_scripted as int) as scripted_calls,
    cast(is_change and has_result as int) as answered_changes,
    cast(is_change and is_refused as int) as refused_changes,
    cast(not is_change and has_result as int) as answered_other_calls,
    cast(not is_change and is_refused as int) as refused_other_calls,
    cast(reads > 0 and is_lookup as int) as read_lookups,
    cast(reads > 0 and is_repeat as int) as repeated_reads,
    cast(reads = 0 and is_lookup as int) as search_lookups,
    cast(reads = 0 and is_repeat as int) as repeated_searches,
    cast(check_result is not null as int) as checks,
    cast(check_result = 'failed' as int) as failed_checks,
    cast(is_first_check as int) as first_checks,
    cast(is_first_check and check_result = 'failed' as int) as failed_first_checks,
    cast(turn_end is not null as int) as editing_turns,
    cast(turn_end <> 'passed' as int) as unverified_turns
from calls
