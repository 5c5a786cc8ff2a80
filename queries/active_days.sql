-- One row per agent and day on which the model answered in a measured session.
select agent as series, day, sum(responses) as weight
from cells
where is_measured and responses > 0
group by agent, day
