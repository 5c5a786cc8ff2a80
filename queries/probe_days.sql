-- One row per probe and local day that has a measurement, or that the state of one lasted into.
with measured as (
    select probe as measured_probe, day as measured_day, records, median_ms from probe_medians
)

select
    probe,
    day,
    cast(coalesce(records, 0) as bigint) as records,
    median_ms,
    case when known_ms > 0 then cast(up_ms as double) / known_ms end as uptime
from probe_spans
left join measured on probe_spans.probe = measured.measured_probe and probe_spans.day = measured.measured_day
order by probe, day
