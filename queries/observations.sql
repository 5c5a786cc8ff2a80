-- One row per cell and signal: a sum of counts over a sum of counts. Rows are only ever compared
-- with rows of the same basis, which is their era, model and unit.
-- extends: fractions
with checked_projects as (
    -- One stray run does not show that a project has checks.
    select member as checking_member, project as checked_project
    from cells
    group by member, project
    having sum(checks) >= 5
),

-- The phrase lists are English.
languages as (
    select coalesce(sum(case when is_english then prompts else 0 - prompts end), 0) >= 0 as is_mostly_english
    from cells
    where is_measured
),

places as (
    select
        cell as place,
        is_measured,
        checked_project is not null as has_checks,
        is_english and is_mostly_english as has_english
    from cells
    left join checked_projects
        on cells.member = checked_projects.checking_member and cells.project = checked_projects.checked_project
    cross join languages
)

select row_id
from fractions
inner join signals on fractions.fraction = signals.signal_fraction
inner join places on fractions.cell = places.place
where (is_measured or includes_subagents) and (has_checks or not needs_checks) and (has_english or not needs_english)
