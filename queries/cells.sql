-- The sums, numbered, with what has to match for two cells to be compared.
select
    *,
    cast(row_number() over (
        order by day, member, project, task, model, cli_version, effort, is_english, counted_by
    ) as bigint) as cell,
    concat_ws('|', member, project, task) as work,
    split_part(counted_by, '-', 1) as parser,
    include_agents or task <> 'subagent' as is_measured
from sums
cross join settings
