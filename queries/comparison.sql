-- One row per break, metric, day and kind of work, marked as before or after that break.
select
    comparison, metric, version, model, unit, fraction, work, day, is_after,
    sum(numerator) as numerator,
    sum(denominator) as denominator
from observations
inner join periods on observations.day = periods.period_day
group by comparison, metric, version, model, unit, fraction, work, day, is_after
