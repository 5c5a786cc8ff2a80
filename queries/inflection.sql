-- One row per series: the date that best splits its health scores if the gap reaches 0.75 sigma,
-- else the median. This is a candidate only. Whether it is more than noise is tested afterwards.
with running as (
    select
        series,
        day,
        cast(row_number() over (partition by series order by day) as bigint) - 1 as days_before,
        sum(score) over (partition by series order by day) - score as score_before,
        sum(weight) over (partition by series order by day) - weight as weight_before
    from health
),

totals as (
    select
        series as total_series,
        cast(count(*) as bigint) as days,
        sum(score) as total_score,
        sum(weight) as total_weight
    from health
    group by series
),

splits as (
    select
        series,
        day,
        days_before,
        days - days_before as days_after,
        (total_score - score_before) / (days - days_before) - score_before / days_before as gap_sigma,
        abs(2 * weight_before - total_weight) as imbalance,
        least(greatest(floor(days * 0.15), 3), 5) as shortest_side
    from running
    inner join totals on running.series = totals.total_series
    where days_before > 0
),

-- A mean of few days is noisy, so an unweighted gap would favour the ends of the window.
weighed as (
    select
        *,
        case
            when least(days_before, days_after) >= shortest_side
                then 0 - round(gap_sigma * gap_sigma * days_before * days_after, 6)
            else 1.0
        end as misfit
    from splits
),

ranked as (
    select
        *,
        row_number() over (partition by series order by misfit, day) as by_fit,
        row_number() over (partition by series order by imbalance, day) as by_balance
    from weighed
),

candidates as (
    select series, day, gap_sigma, 'argmax' as method
    from ranked
    where by_fit = 1 and misfit < 0 and abs(gap_sigma) >= 0.75
    union all
    select series, day, gap_sigma, 'median_split' as method from ranked where by_balance = 1
),

preferred as (
    select *, row_number() over (partition by series order by method) as place from candidates
)

select series, day, round(gap_sigma, 6) as gap_sigma, method
from preferred
where place = 1
