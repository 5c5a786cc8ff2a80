-- One row per context: the session, kind of task and versions that a run of rows shares.
with merged as (
    select
        context_key,
        min(agent) as agent,
        min(member) as member,
        min(session_id) as session_id,
        min(project) as project,
        min(model) as model,
        min(cli_version) as cli_version,
        min(effort) as effort,
        min(task) as task,
        coalesce(min(provider), 'unknown') as provider,
        coalesce(min(context_band), 'unknown') as context_band,
        coalesce(max(cast(follows_tool_search as int)), 0) = 1 as follows_tool_search,
        min(counted_by) as counted_by,
        max(cast(is_english as int)) = 1 as is_english,
        max(cast(is_subagent as int)) = 1 as is_subagent,
        max(cast(is_automated as int)) = 1 as is_automated,
        min(session_started) as session_started,
        max(session_ended) as session_ended
    from logged_contexts
    group by context_key
),

-- A session's project is where its main thread started.
ordered as (
    select
        session_id,
        project,
        row_number() over (
            partition by session_id order by is_subagent, session_started, project, context_key
        ) as place
    from merged
),

starts as (
    select session_id as start_id, project as start_project from ordered where place = 1
),

spans as (
    select
        session_id as span_id,
        min(member) as first_member,
        min(session_started) as started,
        max(session_ended) as ended
    from merged
    group by session_id
)

select
    context_key, agent, first_member as member, session_id, start_project as project,
    model, cli_version, effort, task, counted_by, is_english, is_subagent, is_automated,
    started as session_started, ended as session_ended, provider, context_band, follows_tool_search
from merged
inner join starts on merged.session_id = starts.start_id
inner join spans on merged.session_id = spans.span_id
