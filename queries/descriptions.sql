-- One row per context and day in the window, with the columns that describe a row to a reader.
select
    context_key as described_key, day as described_day,
    agent, member, session_id, project, model, cli_version, effort, task, is_subagent, scope, provider
from windowed
