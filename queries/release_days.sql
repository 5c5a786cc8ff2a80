-- One row per probe, release and day with a check that passed.
with released as (
    select labelled_key, probe, release from cycle_labels where release is not null
),

timed as (
    select probe, release, day, case when ok then response_ms end as passed_ms
    from unique_cycles
    inner join released on unique_cycles.label_key = released.labelled_key
),

medians as (
    select probe, release, day, median(passed_ms) as median_ms from timed group by probe, release, day
)

select probe, release, day, median_ms
from medians
where median_ms is not null
order by probe, day, release
