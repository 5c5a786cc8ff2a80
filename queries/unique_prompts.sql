-- One row per prompt that a person typed, at its earliest copy.
-- extends: logged_prompts
with repeated as (
    select prompt_key as repeated_key from logged_prompts group by prompt_key having count(*) > 1
),

marked as (
    select * from logged_prompts left join repeated on logged_prompts.prompt_key = repeated.repeated_key
),

found_twice as (
    select * from marked where repeated_key is not null
),

ordered as (
    select
        *,
        row_number() over (
            partition by prompt_key order by timestamp, thread_ended, thread_id, context_key
        ) as place
    from found_twice
    inner join threads on found_twice.context_key = threads.thread_key
)

select row_id from marked where repeated_key is null
union all
select row_id from ordered where place = 1
