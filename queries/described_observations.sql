-- One row per observation, with the names of its cell and its signal.
with places as (
    select cell as place, day, agent, member, model as place_model from cells
)

select
    day, agent, member, metric, is_scored, direction,
    era, case when is_by_model then place_model else '' end as model, unit, fraction,
    numerator, denominator
from observations
inner join signals on observations.fraction = signals.signal_fraction
inner join places on observations.cell = places.place
