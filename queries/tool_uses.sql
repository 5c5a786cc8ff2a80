-- One row per tool, with its calls in the window from every thread and session.
select tool, cast(count(*) as bigint) as calls
from unique_tool_calls
inner join descriptions
    on unique_tool_calls.context_key = descriptions.described_key and unique_tool_calls.day = descriptions.described_day
group by tool
order by tool
