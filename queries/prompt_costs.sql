-- One row per cell, with what it cost. Cost has no version, so it is no count.
with numbers as (
    select cell, row_id as numbered_row from cells
)

select cell, round(sum(cost_usd), 9) as cost_usd, sum(unpriced_responses) = 0 as cost_complete
from placed_activity
inner join numbers on placed_activity.sums_row = numbers.numbered_row
group by cell
order by cell
