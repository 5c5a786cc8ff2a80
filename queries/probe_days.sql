-- One row per probe and local day with a measurement. A failure's response time says nothing
-- about speed, so latency is of the checks that passed.
with measurements as (
    select
        probe,
        day,
        cast(count(*) as bigint) as records,
        median(case when ok then response_ms end) as median_ms
    from cycles
    group by probe, day
),

time_known as (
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
from measurements
left join time_known on measurements.probe = time_known.span_probe and measurements.day = time_known.span_day
order by probe, day
