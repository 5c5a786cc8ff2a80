-- One row per cell and count that was counted in it.
with described as (
    select
        cell as described_cell, day, agent, member, project, task, model, cli_version, effort, is_english, counted_by,
        provider, context_band, follows_tool_search
    from cells
)

select
    day, agent, member, project, task, model, cli_version, effort, is_english, counted_by, count, version, value,
    provider, context_band, follows_tool_search
from counts
inner join described on counts.cell = described.described_cell
order by cell, count
