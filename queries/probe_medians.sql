-- One row per probe and local day with a measurement. A failure's response time says nothing
-- about speed, so latency is of the checks that passed.
with timed as (
    select probe, day, case when ok then response_ms end as passed_ms
    from unique_cycles
    inner join cycle_labels on unique_cycles.label_key = cycle_labels.labelled_key
)

select probe, day, cast(count(*) as bigint) as records, median(passed_ms) as median_ms
from timed
group by probe, day
