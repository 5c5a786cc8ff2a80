-- One row per tool call in the window.
select
    timestamp, day, member, session_id, project, model, cli_version, effort, task, is_subagent, scope,
    tool, outcome, reads, edits, writes, blind_edits, blind_file_key, tool_call_key, context_key
from unique_tool_calls
inner join slots on unique_tool_calls.context_key = slots.slot_key and unique_tool_calls.day = slots.slot_day
order by timestamp, tool_call_key
