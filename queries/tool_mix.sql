-- One row per day and tool, over the measured sessions.
select day, tool, cast(count(*) as bigint) as calls
from unique_tool_calls
inner join measured
    on unique_tool_calls.context_key = measured.measured_key and unique_tool_calls.day = measured.measured_day
group by day, tool
order by day, tool
