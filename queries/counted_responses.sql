-- One row per response, with the counts that follow from its columns.
-- extends: unique_responses
select
    row_id,
    case when not is_advisor then 1 else 0 end as responses,
    case when not is_advisor and not is_output_final then 1 else 0 end as unfinished_responses,
    case when cost_usd is null then 1 else 0 end as unpriced_responses,
    case when thinking_tokens > 0 then 1 else 0 end as token_counted_thoughts,
    case when thinking_tokens > 0 then 0 else signed_thinking_blocks end as signed_thoughts,
    case when thinking_tokens > 0 then 0 else signature_chars end as signature_chars,
    cast(is_premature_stop as int) as premature_stops,
    cast(input_tokens + cache_write_tokens + cache_read_tokens = 0 and not is_advisor as int) as unmetered_responses,
    case when thinking_tokens > 0 then 0 else thinking_blocks - signed_thinking_blocks end as unmeasured_thoughts
from unique_responses
