-- One row per week, which starts on Monday, and metric that can be measured in it.
select week, metric, cast(sum(numerator) as double) / sum(denominator) as rate
from daily_metrics
inner join calendar on daily_metrics.day = calendar.calendar_day
-- A signal that has several units must not be added up.
where unit = ''
group by week, metric
having sum(denominator) > 0
order by metric, week
