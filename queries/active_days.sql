-- One row per day on which the model answered in a measured session.
select 'sessions' as series, day, sum(responses) as weight
from cells
where is_measured and responses > 0
group by day
