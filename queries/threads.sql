-- One row per context, with what decides between copies of a row: the main thread comes first,
-- then the session that ended first, which a resumed one copied from.
select
    context_key as thread_key,
    is_subagent as is_aside,
    session_ended as thread_ended,
    session_id as thread_id
from unique_contexts
