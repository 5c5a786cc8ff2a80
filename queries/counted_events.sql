-- One row per event, with the counts that follow from its columns.
-- extends: unique_events
select
    row_id,
    cast(kind = 'interrupt' as int) as interrupts,
    cast(kind = 'api_error' as int) as api_errors
from unique_events
