-- One row per context, with what decides between copies of a row: the main thread comes first,
-- then the session that ended first, which a resumed one copied from.
with spans as (
    select session_id as thread_id, max(session_ended) as thread_ended from logged_contexts group by session_id
)

select distinct context_key as thread_key, is_subagent as is_aside, thread_ended, thread_id
from logged_contexts
inner join spans on logged_contexts.session_id = spans.thread_id
