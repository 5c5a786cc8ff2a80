-- One row per reason why work in the window is not measured, and one for that which is.
with sorted as (
    select
        session_id,
        edits + writes as changes,
        case when scope = 'measured' and is_subagent and not include_agents then 'subagent' else scope end as reason
    from windowed
)

select reason, cast(count(distinct session_id) as bigint) as sessions, cast(sum(changes) as bigint) as edits
from sorted
group by reason
order by reason
