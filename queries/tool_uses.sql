-- One row per tool, with its calls in the window from every thread and session.
select tool, sum(calls) as calls
from context_tools
inner join descriptions
    on context_tools.context_key = descriptions.described_key and context_tools.day = descriptions.described_day
group by tool
order by tool
