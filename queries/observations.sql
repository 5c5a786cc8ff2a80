-- One row per cell and signal: a sum of counts over a sum of counts. Rows are only ever compared
-- with rows of the same basis, which is their version, model and unit.
with summed as (
    select
        cell,
        term_of,
        cast(count(*) as bigint) as terms_counted,
        cast(sum(version) as bigint) as version,
        cast(sum(value * in_numerator) as bigint) as numerator,
        cast(sum(value * in_denominator) as bigint) as denominator
    from counts
    inner join signal_terms on counts.count = signal_terms.term
    group by cell, term_of
),

seen as (
    select * from summed where numerator > 0 or denominator > 0
),

places as (
    select cell as place, day, agent, member, project, work, model as place_model, is_measured, is_english from cells
),

-- One stray run does not show that a project has checks.
checked_projects as (
    select member as checking_member, project as checked_project
    from counts
    inner join places on counts.cell = places.place
    where counts.count = 'checks'
    group by member, project
    having sum(value) >= 5
),

-- The phrase lists are English.
languages as (
    select coalesce(sum(case when is_english then prompts else 0 - prompts end), 0) >= 0 as is_mostly_english
    from cells
    where is_measured
)

select
    cell, day, agent, member, work, metric, is_scored, direction,
    version, case when is_by_model then place_model else '' end as model, unit, fraction,
    numerator, denominator
from seen
inner join signals on seen.term_of = signals.fraction
inner join places on seen.cell = places.place
left join checked_projects
    on places.member = checked_projects.checking_member and places.project = checked_projects.checked_project
cross join languages
where terms_counted = terms
    and (is_measured or includes_subagents)
    and (not needs_checks or checked_project is not null)
    and (not needs_english or (is_english and is_mostly_english))
