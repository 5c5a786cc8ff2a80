-- One row per context, local hour and unit of thinking depth.
with thoughts as (
    select
        context_key,
        day,
        hour,
        coalesce(thinking_tokens, 0) > 0 as is_in_tokens,
        case when thinking_tokens > 0 then thinking_tokens else signature_chars end as depth,
        case when thinking_tokens > 0 then 1 else signed_thinking_blocks end as blocks
    from unique_responses
    where thinking_tokens > 0 or signed_thinking_blocks > 0
)

select context_key, day, hour, is_in_tokens, sum(depth) as depth, cast(sum(blocks) as bigint) as blocks
from thoughts
group by context_key, day, hour, is_in_tokens
