-- One row per series and active day: its signals standardised and combined. The score is in
-- standard deviations of the window's scores, and lower is worse.
with stepped as (
    select *, signal - lag(signal) over (partition by series, metric order by day) as step
    from deviations
),

-- Noise is measured from one day to the next, since the spread of the whole window would count
-- a real change as noise.
spreads as (
    select
        series as spread_series,
        metric as spread_metric,
        sum(signal) / sum(information) as centre,
        avg(information) as usual_information,
        greatest(sqrt(coalesce(avg(step * step), 0) / 2), max(min_spread)) as spread,
        3 * greatest(coalesce(stddev_samp(signal), 0), max(min_spread)) as cap
    from stepped
    group by series, metric
),

-- A day is centred only as far as it has information, or quiet days would all look alike and bad.
-- It is capped, so that one wild day of one metric cannot make a break. A metric that is noisy or
-- rare would show less of the same change, so it counts for less.
standardised as (
    select
        series,
        day,
        least(greatest(signal - centre * information, 0 - cap), cap) / spread
            * usual_information * least(full_weight_spread / spread, 1.0) as z
    from deviations
    inner join spreads on deviations.series = spreads.spread_series and deviations.metric = spreads.spread_metric
),

totals as (
    select series as total_series, day as total_day, sum(z) as z from standardised group by series, day
),

-- Rounded here and below, so that the order in which an engine adds cannot change the result.
combined as (
    select series, day, weight, round(coalesce(z, 0), 6) as z
    from active_days
    left join totals on active_days.series = totals.total_series and active_days.day = totals.total_day
),

scales as (
    select series as scale_series, avg(z) as centre, stddev_samp(z) as spread from combined group by series
)

select
    series,
    day,
    weight,
    case when spread > 0.000001 then round((z - centre) / spread, 6) else 0.0 end as score
from combined
inner join scales on combined.series = scales.scale_series
