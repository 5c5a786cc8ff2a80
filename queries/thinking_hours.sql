-- One row per local hour and basis: a model with one unit of thinking depth.
with by_model as (
    select measured_model, is_in_tokens, hour, sum(depth) as depth, sum(blocks) as blocks
    from context_thoughts
    inner join measured
        on context_thoughts.context_key = measured.measured_key and context_thoughts.day = measured.measured_day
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
