-- One row per day, week, month, model, project or member, and one of totals. It covers everything.
with summed as (
    select
        day, model, project, member,
        sum(responses) as responses,
        sum(tool_calls) as tool_calls,
        sum(prompts) as prompts,
        sum(input_tokens) as input_tokens,
        sum(output_tokens) as output_tokens,
        sum(cache_write_tokens) as cache_write_tokens,
        sum(cache_read_tokens) as cache_read_tokens,
        sum(cost_usd) as cost_usd,
        sum(unpriced_responses) as unpriced_responses
    from windowed
    group by day, model, project, member
),

dated as (
    select * from summed inner join calendar on summed.day = calendar.calendar_day
),

groupings as (
    select *, 'total' as grain, 'total' as label from dated
    union all select *, 'day' as grain, cast(day as string) as label from dated
    union all select *, 'week' as grain, cast(week as string) as label from dated
    union all select *, 'month' as grain, month as label from dated
    union all select *, 'model' as grain, model as label from dated
    union all select *, 'project' as grain, project as label from dated
    union all select *, 'member' as grain, member as label from dated
)

select
    grain,
    label,
    sum(responses) as responses,
    sum(tool_calls) as tool_calls,
    sum(prompts) as prompts,
    sum(input_tokens) as input_tokens,
    sum(output_tokens) as output_tokens,
    sum(cache_write_tokens) as cache_write_tokens,
    sum(cache_read_tokens) as cache_read_tokens,
    round(sum(cost_usd), 9) as cost_usd,
    sum(unpriced_responses) = 0 as cost_complete
from groupings
group by grain, label
order by grain, label
