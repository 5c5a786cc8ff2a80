-- One row per API response, however many logs hold a copy of it.
-- extends: logged_responses
-- Few ids are repeated, so only those go through the window function.
with repeated as (
    select message_key as repeated_key
    from logged_responses
    group by message_key
    having count(*) > 1
),

marked as (
    select *
    from logged_responses
    left join repeated on logged_responses.message_key = repeated.repeated_key
),

found_twice as (
    select * from marked where repeated_key is not null
),

copies as (
    select * from found_twice inner join threads on found_twice.context_key = threads.thread_key
),

requests as (
    select
        message_key as requested_key,
        min(case when not is_aside then request_key end) as main_request_key,
        min(request_key) as any_request_key
    from copies
    group by message_key
),

-- A copy without a request id is the same call as one that has it. A sidechain's replay of a
-- main-thread id is dropped.
named as (
    select
        *,
        coalesce(request_key, main_request_key, any_request_key, usage_key) as call_key,
        is_output_final and input_tokens + cache_write_tokens + cache_read_tokens > 0 as has_final_input,
        0 - phrases_found as text_missing,
        not coalesce(is_traced, false) as is_untraced
    from copies
    inner join requests on copies.message_key = requests.requested_key
    where not is_aside or main_request_key is null
),

-- With no request id at all, different input usage means different calls. So does a different
-- answer, unless it has the same time or was left unfinished.
timed as (
    select
        *,
        min(case when is_output_final and any_request_key is null then answer_key end)
            over (partition by message_key, call_key, timestamp) as finished_answer,
        max(case when is_output_final and any_request_key is null and answer_key is not null then output_tokens end)
            over (partition by message_key, call_key, timestamp) as finished_length
    from named
),

calls as (
    select
        *,
        coalesce(finished_answer, min(finished_answer) over (partition by message_key, call_key), 0) as answer,
        coalesce(finished_length, max(finished_length) over (partition by message_key, call_key), 0) as answer_length
    from timed
),

ordered as (
    select
        *,
        row_number() over (
            partition by message_key, call_key, answer, answer_length
            order by is_aside, timestamp, thread_ended, thread_id, text_missing, is_untraced, context_key
        ) as place
    from calls
),

-- The first copy says when and where. Any copy may be the one that was written out in full, and
-- an unfinished one may hold only a guess at the input.
merged as (
    select
        max(case when place = 1 then row_id end) as row_id,
        min(request_key) as request_key,
        max(cast(is_advisor as int)) = 1 as is_advisor,
        max(cast(is_output_final as int)) = 1 as is_output_final,
        coalesce(max(case when has_final_input then input_tokens end), max(input_tokens)) as input_tokens,
        max(output_tokens) as output_tokens,
        coalesce(max(case when has_final_input then cache_write_tokens end), max(cache_write_tokens)) as cache_write_tokens,
        coalesce(max(case when has_final_input then cache_write_1h_tokens end), max(cache_write_1h_tokens)) as cache_write_1h_tokens,
        coalesce(max(case when has_final_input then cache_read_tokens end), max(cache_read_tokens)) as cache_read_tokens,
        coalesce(
            -- A copy that was stamped again may fall under a later price.
            case when min(price_since) < max(price_since) then max(case when place = 1 and has_final_input then cost_usd end) end,
            max(case when has_final_input then cost_usd end),
            max(cost_usd)
        ) as cost_usd,
        coalesce(max(case when has_final_input then cast(is_long_context as int) end), max(cast(is_long_context as int))) = 1 as is_long_context,
        max(thinking_blocks) as thinking_blocks,
        max(hidden_thinking_blocks) as hidden_thinking_blocks,
        max(signed_thinking_blocks) as signed_thinking_blocks,
        max(signature_chars) as signature_chars,
        max(thinking_tokens) as thinking_tokens
    from ordered
    group by message_key, call_key, answer, answer_length
)

select
    row_id, request_key, is_advisor, is_output_final,
    input_tokens, output_tokens, cache_write_tokens, cache_write_1h_tokens, cache_read_tokens, cost_usd, is_long_context,
    thinking_blocks, hidden_thinking_blocks, signed_thinking_blocks, signature_chars, thinking_tokens
from marked
where repeated_key is null
union all
select * from merged
