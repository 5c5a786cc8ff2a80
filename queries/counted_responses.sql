-- One row per response, with the counts that follow from its columns.
-- extends: unique_responses
with described as (
    select
        *,
        thinking_blocks > 0 or coalesce(thinking_tokens, 0) > 0 as has_thought,
        is_traced and not is_to_prompt as is_in_loop,
        input_tokens + cache_write_tokens + cache_read_tokens as context,
        -- Speeds are averaged, and not times, so that one stalled response cannot make a slow day.
        -- Engines differ in which way `round` takes a half.
        cast(floor(1000 * cast(output_tokens as double) * output_tokens / greatest(duration_ms, output_tokens, 1) + 0.5) as bigint) as pace,
        -- Speed depends on size. Outside these bounds the clock ran on a copied line, or a machine slept.
        case
            when not coalesce(
                is_output_final and output_tokens >= 50
                and duration_ms >= output_tokens and duration_ms <= 30000 + 200 * output_tokens,
                false
            ) then 'untimed'
            when service_tier in ('flex', 'ultrafast') then 'untimed'
            when is_fast then 'fast'
            when output_tokens < 200 then 'short'
            when output_tokens < 500 then 'medium'
            when output_tokens < 1500 then 'long'
            else 'longest'
        end as size
    from unique_responses
)

select
    row_id,
    case when not is_advisor then 1 else 0 end as responses,
    case when not is_advisor and not is_output_final then 1 else 0 end as unfinished_responses,
    case when cost_usd is null then 1 else 0 end as unpriced_responses,
    case when thinking_tokens > 0 then 1 else 0 end as token_counted_thoughts,
    case when thinking_tokens > 0 then 0 else signed_thinking_blocks end as signed_thoughts,
    case when thinking_tokens > 0 then 0 else signature_chars end as signature_chars,
    cast(is_premature_stop as int) as premature_stops,
    cast(context = 0 and not is_advisor as int) as unmetered_responses,
    case when thinking_tokens > 0 then 0 else thinking_blocks - signed_thinking_blocks end as unmeasured_thoughts,
    cast(is_to_prompt and makes_call as int) as opening_responses,
    cast(is_to_prompt and makes_call and has_thought as int) as opening_thoughts,
    cast(is_to_prompt and not makes_call as int) as direct_responses,
    cast(is_to_prompt and not makes_call and has_thought as int) as direct_thoughts,
    cast(is_in_loop and makes_call as int) as loop_responses,
    cast(is_in_loop and makes_call and has_thought as int) as loop_thoughts,
    cast(is_in_loop and not makes_call as int) as closing_responses,
    cast(is_in_loop and not makes_call and has_thought as int) as closing_thoughts,
    cast(is_to_prompt and is_warm as int) as warm_prompt_requests,
    cast(is_to_prompt and is_cache_miss as int) as prompt_cache_misses,
    cast(is_in_loop and is_warm as int) as warm_loop_requests,
    cast(is_in_loop and is_cache_miss as int) as loop_cache_misses,
    case when has_cache_lifetimes then cache_write_tokens else 0 end as known_lifetime_tokens,
    cast(is_session_start and context > 0 as int) as session_starts,
    case when is_session_start then coalesce(first_pass_tokens, context) else 0 end as start_tokens,
    cast(listed_chars is not null as int) as listed_starts,
    coalesce(listed_chars, 0) as listed_chars,
    case when context > 0 and not is_advisor then coalesce(passes, 1) else 0 end as metered_responses,
    cast(reply_words > 0 as int) as replies,
    cast(is_cut_off as int) as cut_off_responses,
    cast(is_substituted as int) as substituted_responses,
    cast(is_fast as int) as fast_responses,
    coalesce(output_style_tag, 0) as output_style_tags,
    cast(context_window is not null as int) as windowed_responses,
    coalesce(context_window, 0) as window_tokens,
    -- Reasoning stops at these lengths far more often than at any near them (openai/codex issue 30364).
    case when thinking_tokens >= 516 then 1 else 0 end as long_thoughts,
    case when thinking_tokens in (516, 1034, 1552) then 1 else 0 end as stopped_thoughts,
    case when size = 'short' then output_tokens else 0 end as short_output_tokens,
    case when size = 'short' then pace else 0 end as short_output_pace,
    case when size = 'medium' then output_tokens else 0 end as medium_output_tokens,
    case when size = 'medium' then pace else 0 end as medium_output_pace,
    case when size = 'long' then output_tokens else 0 end as long_output_tokens,
    case when size = 'long' then pace else 0 end as long_output_pace,
    case when size = 'longest' then output_tokens else 0 end as longest_output_tokens,
    case when size = 'longest' then pace else 0 end as longest_output_pace,
    case when size = 'fast' then output_tokens else 0 end as fast_output_tokens,
    case when size = 'fast' then pace else 0 end as fast_output_pace
from described
