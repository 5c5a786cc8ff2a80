-- One row per context: the session, kind of task and versions that a run of rows shares.
-- extends: logged_contexts
-- Copies of a context differ only in what is worked out for the session here, so any one will do.
with spans as (
    select
        session_id as span_id,
        min(member) as first_member,
        min(case when not is_subagent then session_started end) as main_started,
        min(session_started) as started,
        max(session_ended) as ended
    from logged_contexts
    group by session_id
),

spanned as (
    select * from logged_contexts inner join spans on logged_contexts.session_id = spans.span_id
),

-- A session's project is where its main thread started.
starts as (
    select session_id as start_id, min(project) as start_project
    from spanned
    where session_started = coalesce(main_started, started) and (main_started is null or not is_subagent)
    group by session_id
),

chosen as (
    select min(row_id) as chosen_id from logged_contexts group by context_key
)

select
    row_id,
    first_member as member,
    start_project as project,
    project as folder,
    started as session_started,
    ended as session_ended,
    coalesce(provider, 'unknown') as provider,
    coalesce(context_band, 'unknown') as context_band,
    coalesce(follows_tool_search, false) as follows_tool_search
from spanned
inner join chosen on spanned.row_id = chosen.chosen_id
inner join starts on spanned.session_id = starts.start_id
