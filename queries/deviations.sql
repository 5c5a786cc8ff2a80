-- One row per day and scored metric: the log of what was seen over what is usual for that person,
-- turned so that lower is worse.
with scored as (
    select * from described_observations where is_scored
),

usual as (
    select
        agent as usual_agent,
        member as usual_member,
        metric as usual_metric,
        era as usual_era,
        model as usual_model,
        fraction as usual_fraction,
        cast(sum(numerator) as double) / sum(denominator) as rate
    from scored
    group by agent, member, metric, era, model, fraction
    -- With fewer events than this, a single one would make a day look extreme.
    having sum(numerator) >= 10 and sum(denominator) >= 10
),

expectations as (
    select agent, day, metric, direction, numerator, rate, rate * denominator as expected
    from scored
    inner join usual
        on scored.metric = usual.usual_metric
        and scored.agent = usual.usual_agent
        and scored.era = usual.usual_era
        and scored.model = usual.usual_model
        and scored.fraction = usual.usual_fraction
        and scored.member = usual.usual_member
),

by_day as (
    select
        agent,
        day,
        metric,
        max(direction) as direction,
        sum(numerator) as seen,
        sum(expected) as expected,
        -- Added to both sides, so that a day with little in it says little.
        greatest(2 * max(rate), 1.0) as padding
    from expectations
    group by agent, day, metric
)

select
    agent as series,
    day,
    metric,
    direction * ln((seen + padding) / (expected + padding)) as signal,
    -- From 0 for a day with nothing in it to 1 for a full one.
    expected / (expected + padding) as information,
    -- The steadiest real metrics vary about this much, so none may count as steadier.
    cast(0.35 as double) as min_spread,
    cast(0.35 as double) as full_weight_spread
from by_day
