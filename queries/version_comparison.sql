-- One row per pair of versions, scored metric, day and kind of work, marked as the older or the
-- newer of the pair. Only work that was done on both is kept.
with labels as (
    select cell as labelled_cell, day as labelled_day, 'model' as kind, model as label from cells
    union all
    select cell as labelled_cell, day as labelled_day, 'cli_version' as kind, cli_version as label from cells
    union all
    select cell as labelled_cell, day as labelled_day, 'effort' as kind, effort as label from cells
),

sided as (
    select comparison, labelled_cell, is_after
    from labels
    inner join version_pairs on labels.kind = version_pairs.pair_kind and labels.label = version_pairs.pair_version
    where labelled_day >= pair_first_day and labelled_day <= pair_last_day
),

scored as (
    select * from observations where is_scored
),

by_day as (
    select
        comparison, metric, version, model, unit, fraction, work, day, is_after,
        sum(numerator) as numerator,
        sum(denominator) as denominator
    from scored
    inner join sided on scored.cell = sided.labelled_cell
    group by comparison, metric, version, model, unit, fraction, work, day, is_after
),

cell_sides as (
    select distinct comparison, work, is_after from sided inner join cells on sided.labelled_cell = cells.cell
),

shared as (
    select comparison as shared_comparison, work as shared_work
    from cell_sides
    group by comparison, work
    having count(*) = 2
)

select comparison, metric, version, model, unit, fraction, work, day, is_after, numerator, denominator
from by_day
inner join shared on by_day.comparison = shared.shared_comparison and by_day.work = shared.shared_work
