-- One row per context, day and tool.
select context_key, day, tool, cast(count(*) as bigint) as calls
from unique_tool_calls
group by context_key, day, tool
