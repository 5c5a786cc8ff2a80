-- One row per day, metric and basis.
select day, metric, era, model, unit, sum(numerator) as numerator, sum(denominator) as denominator
from described_observations
group by day, metric, era, model, unit
order by metric, day, model, unit, era
