-- One row per context and day of the measured sessions. Each session is counted in its first.
-- Subagents are always here, under the task 'subagent'.
with kept as (
    select * from windowed where scope = 'measured'
),

first_days as (
    select session_id as first_id, min(day) as first_on from kept where not is_subagent group by session_id
),

openings as (
    select min(context_key) as opening_key, min(day) as opening_day
    from kept
    inner join first_days on kept.session_id = first_days.first_id and kept.day = first_days.first_on
    where not is_subagent
    group by session_id
)

select *, case when opening_key is not null then 1 else 0 end as sessions
from kept
left join openings on kept.context_key = openings.opening_key and kept.day = openings.opening_day
