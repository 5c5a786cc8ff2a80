-- One row per probe, release and day with a check that passed.
select probe, release, day, median(response_ms) as median_ms
from unique_cycles
where ok and release is not null and response_ms is not null
group by probe, release, day
order by probe, day, release
