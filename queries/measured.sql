-- One row per context and day whose behaviour is measured.
select context_key as measured_key, day as measured_day, model as measured_model
from windowed
cross join focus
where scope = 'measured' and (include_agents or not is_subagent)
    and (focus_model is null or model = focus_model)
