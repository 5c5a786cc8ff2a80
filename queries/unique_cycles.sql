-- One row per probe measurement in the window, however many files hold a copy of it.
-- extends: logged_cycles
-- Few records are repeated, so only those go through the window function.
with repeated as (
    select * from logged_cycles where is_repeated
),

ordered as (
    select
        row_id as copy_id,
        row_number() over (
            partition by record_key order by ok, is_bare, response_ms, http_status, release, row_id
        ) as place
    from repeated
    inner join cycle_labels on repeated.label_key = cycle_labels.labelled_key
),

copies as (
    select copy_id from ordered where place > 1
)

select row_id
from logged_cycles
left join copies on logged_cycles.row_id = copies.copy_id
cross join settings
-- As two plain comparisons this would become a range join, which sorts every record.
where copy_id is null and coalesce(day >= first_day and day <= last_day, false)
order by row_id
