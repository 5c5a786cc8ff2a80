-- One row per prompt that a person typed, at its earliest copy.
with ordered as (
    select
        *,
        row_number() over (
            partition by prompt_key order by timestamp, thread_ended, thread_id, context_key
        ) as place
    from logged_prompts
    inner join threads on logged_prompts.context_key = threads.thread_key
)

select prompt_key, context_key, timestamp, day, words, is_frustrated
from ordered
where place = 1
