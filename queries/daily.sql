-- One row per agent and local day in the window. It covers everything; the score is of measured sessions.
with scores as (
    select series, day as scored_day, score from health
)

select
    day,
    cast(count(distinct session_id) as bigint) as sessions,
    sum(responses) as responses,
    sum(tool_calls) as tool_calls,
    sum(prompts) as prompts,
    sum(input_tokens) as input_tokens,
    sum(output_tokens) as output_tokens,
    sum(cache_write_tokens) as cache_write_tokens,
    sum(cache_read_tokens) as cache_read_tokens,
    round(sum(cost_usd), 9) as cost_usd,
    sum(unpriced_responses) = 0 as cost_complete,
    sum(reads) as reads,
    sum(edits) as edits,
    sum(writes) as writes,
    max(score) as health_score,
    agent
from windowed
left join scores on windowed.day = scores.scored_day and windowed.agent = scores.series
group by day, agent
order by day, agent
