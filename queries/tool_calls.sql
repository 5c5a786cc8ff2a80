-- One row per tool call in the window.
-- extends: unique_tool_calls
select
    timestamp, day, member, session_id, project, model, cli_version, effort, task, is_subagent, scope,
    tool, outcome, reads, edits, writes, blind_edits, blind_file_key, tool_call_key, context_key, agent, provider, row_id
from unique_tool_calls
inner join descriptions
    on unique_tool_calls.context_key = descriptions.described_key and unique_tool_calls.day = descriptions.described_day
order by timestamp, tool_call_key
