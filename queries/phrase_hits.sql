-- One row per phrase that was counted in a measured session, with where to find it.
-- Hits from an older phrase list or a dropped copy have no owner any more, and fall away.
with owners as (
    select message_key as counted_key, context_key as counted_context, 'reply' as place_kind
    from unique_responses
    where reasoning_loops + admitted_errors + shortcut_words > 0
    union all
    select message_key as counted_key, context_key as counted_context, 'ending' as place_kind
    from unique_responses
    where is_premature_stop
    union all
    select prompt_key as counted_key, context_key as counted_context, 'prompt' as place_kind
    from unique_prompts
),

hits as (
    select
        *,
        case
            when list = 'premature_stops' then 'ending'
            when list = 'frustration' or list = 'words' then 'prompt'
            else 'reply'
        end as hit_kind
    from logged_phrase_hits
),

ordered as (
    select
        *,
        row_number() over (partition by hit_key order by timestamp, source_key, line) as place
    from hits
    inner join owners
        on hits.owner_key = owners.counted_key
        and hits.context_key = owners.counted_context
        and hits.hit_kind = owners.place_kind
    inner join measured on hits.context_key = measured.measured_key and hits.day = measured.measured_day
)

select timestamp, day, list, phrase_key, source_key, line, byte_offset, hit_key, owner_key
from ordered
where place = 1
order by timestamp, line, hit_key
