-- One row per pair of versions and cell, marked as the older or the newer of the pair. Only work
-- that was done on both is kept.
with labels as (
    select cell as labelled_cell, day as labelled_day, 'model' as kind, model as label from cells
    union all
    select cell as labelled_cell, day as labelled_day, 'cli_version' as kind, cli_version as label from cells
    union all
    select cell as labelled_cell, day as labelled_day, 'effort' as kind, effort as label from cells
    union all
    select cell as labelled_cell, day as labelled_day, 'provider' as kind, provider as label from cells
),

sided as (
    select comparison, labelled_cell, is_after
    from labels
    inner join version_pairs on labels.kind = version_pairs.pair_kind and labels.label = version_pairs.pair_version
    where labelled_day >= pair_first_day and labelled_day <= pair_last_day
),

cell_sides as (
    select distinct comparison, cell, work, is_after from sided inner join cells on sided.labelled_cell = cells.cell
),

shared as (
    select comparison as shared_comparison, work as shared_work
    from cell_sides
    group by comparison, work
    having count(distinct is_after) = 2
)

select comparison, cell, is_after
from cell_sides
inner join shared on cell_sides.comparison = shared.shared_comparison and cell_sides.work = shared.shared_work
