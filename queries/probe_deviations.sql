-- One row per probe, day and signal, turned so that lower is worse. It stands in for `deviations`.
-- Most sites are up all day, so without a least spread a blip of minutes would look extreme.
-- The two signals are in different units, so neither is weighted down for its noise.
select
    probe as series,
    day,
    'uptime' as metric,
    uptime as signal,
    cast(1 as double) as information,
    cast(0.02 as double) as min_spread,
    cast(100 as double) as full_weight_spread
from probe_days
where uptime is not null and records > 0
union all
select
    probe as series,
    day,
    'latency' as metric,
    0 - ln(median_ms + 1) as signal,
    cast(1 as double) as information,
    cast(0.02 as double) as min_spread,
    cast(100 as double) as full_weight_spread
from probe_days
where median_ms is not null
