-- One row per day and whatever can explain its cost. It covers every response that has a price.
with priced as (
    select
        *,
        least(coalesce(missed_tokens, 0), cache_write_tokens + input_tokens) as rewritten_tokens,
        case
            when coalesce(missed_tokens, 0) = 0 then ''
            when is_cache_expired then 'expired'
            else coalesce(cache_miss_reason, 'not_logged')
        end as miss
    from unique_responses
    where cost_usd is not null
),

described as (
    select
        day, project, model, is_subagent, is_fast, miss,
        coalesce(skill, '') as skill,
        coalesce(subagent, '') as subagent,
        missed_tokens is not null as knows_misses,
        is_advisor, input_tokens, cache_write_tokens, cache_write_1h_tokens, cache_read_tokens, output_tokens,
        rewritten_tokens, cost_usd
    from priced
    inner join descriptions
        on priced.context_key = descriptions.described_key and priced.day = descriptions.described_day
)

select
    day, project, model, is_subagent, is_fast, miss, skill, subagent, knows_misses,
    cast(sum(cast(not is_advisor as int)) as bigint) as responses,
    sum(input_tokens) as input_tokens,
    sum(cache_write_tokens) as cache_write_tokens,
    sum(cache_write_1h_tokens) as cache_write_1h_tokens,
    sum(cache_read_tokens) as cache_read_tokens,
    sum(output_tokens) as output_tokens,
    sum(rewritten_tokens) as rewritten_tokens,
    round(sum(cost_usd), 9) as cost_usd
from described
group by day, project, model, is_subagent, is_fast, miss, skill, subagent, knows_misses
order by day, project, model, is_subagent, is_fast, miss, skill, subagent, knows_misses
