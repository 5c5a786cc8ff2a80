-- One row per cell, with what it cost. Cost has no version, so it is no count.
with costs as (
    select
        day as cost_day, agent as cost_agent, member as cost_member, project as cost_project, task as cost_task,
        model as cost_model, cli_version as cost_version, effort as cost_effort, is_english as cost_english,
        counted_by as cost_counted_by, provider as cost_provider, context_band as cost_band,
        follows_tool_search as cost_search,
        round(sum(cost_usd), 9) as cost_usd,
        sum(unpriced_responses) = 0 as cost_complete
    from measured_activity
    group by
        day, agent, member, project, task, model, cli_version, effort, is_english, counted_by,
        provider, context_band, follows_tool_search
)

select cell, cost_usd, cost_complete
from cells
inner join costs
    on cells.day = costs.cost_day and cells.agent = costs.cost_agent and cells.member = costs.cost_member
    and cells.project = costs.cost_project and cells.task = costs.cost_task and cells.model = costs.cost_model
    and cells.cli_version = costs.cost_version and cells.effort = costs.cost_effort
    and cells.is_english = costs.cost_english and cells.counted_by = costs.cost_counted_by
    and cells.provider = costs.cost_provider and cells.context_band = costs.cost_band
    and cells.follows_tool_search = costs.cost_search
order by cell
