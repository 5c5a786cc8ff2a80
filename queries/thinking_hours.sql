-- One row per local hour and basis: a model with one unit of thinking depth.
with thoughts as (
    select
        context_key,
        day,
        hour,
        coalesce(thinking_tokens, 0) > 0 as is_in_tokens,
        case when thinking_tokens > 0 then thinking_tokens else signature_chars end as depth,
        case when thinking_tokens > 0 then 1 else signed_thinking_blocks end as blocks
    from unique_responses
    where thinking_tokens > 0 or signed_thinking_blocks > 0
),

by_model as (
    select measured_model, is_in_tokens, hour, sum(depth) as depth, cast(sum(blocks) as bigint) as blocks
    from thoughts
    inner join measured on thoughts.context_key = measured.measured_key and thoughts.day = measured.measured_day
    group by measured_model, is_in_tokens, hour
)

select
    measured_model as model,
    case when is_in_tokens then 'thinking tokens' else 'signature characters' end as unit,
    hour,
    cast(depth as double) / blocks as mean_depth,
    blocks
from by_model
order by model, unit, hour
