-- One row per probe measurement in the window, however many files hold a copy of it.
with ordered as (
    select
        *,
        row_number() over (
            partition by arm, probe, timestamp order by ok, is_bare, response_ms, http_status, release
        ) as place
    from logged_cycles
    cross join settings
    where day >= first_day and day <= last_day
)

select timestamp, day, arm, probe, ok, http_status, response_ms, source, release, score, status
from ordered
where place = 1
order by arm, probe, timestamp
