-- One row per event that is no reading of a limit, with the counts that follow from its columns.
-- extends: unique_events
select
    row_id,
    cast(kind = 'interrupt' as int) as interrupts,
    cast(kind = 'api_error' as int) as api_errors,
    cast(kind = 'plan' as int) as accepted_plans,
    cast(kind = 'model_choice' as int) as model_choices,
    cast(kind = 'effort_choice' as int) as effort_choices,
    cast(kind = 'speed_choice' as int) as speed_choices,
    cast(kind = 'instructions_edit' as int) as instruction_edits,
    effort_level as chosen_effort_levels,
    cast(kind = 'failed_request' as int) as failed_requests,
    cast(kind = 'retried_request' as int) as retried_requests
from unique_events
where kind <> 'limit_reading'
