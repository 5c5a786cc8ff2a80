-- One row per probe and local day with a measurement.
with time_known as (
    select probe as span_probe, day as span_day, sum(up_ms) as up_ms, sum(known_ms) as known_ms
    from probe_spans
    group by probe, day
)

select
    probe,
    day,
    records,
    median_ms,
    case when known_ms > 0 then cast(up_ms as double) / known_ms end as uptime
from probe_medians
left join time_known on probe_medians.probe = time_known.span_probe and probe_medians.day = time_known.span_day
order by probe, day
