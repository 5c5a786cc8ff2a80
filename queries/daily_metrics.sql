-- One row per day, metric and basis.
select day, metric, basis, sum(numerator) as numerator, sum(denominator) as denominator
from observations
group by day, metric, basis
order by metric, day, basis
