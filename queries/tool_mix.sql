-- One row per day and tool, over the measured sessions.
select day, tool, sum(calls) as calls
from context_tools
inner join measured
    on context_tools.context_key = measured.measured_key and context_tools.day = measured.measured_day
group by day, tool
order by day, tool
