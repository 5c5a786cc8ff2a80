-- One row per phrase that was counted, and log that holds it.
-- Hits from an older phrase list or a dropped copy have no owner any more, and fall away.
with owners as (
    select message_key as counted_key, context_key as counted_context, 'reply' as place_kind
    from unique_responses
    where phrases_found > 0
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
)

select context_key, timestamp, day, list, phrase_key, source_key, line, byte_offset, hit_key, owner_key
from hits
inner join owners
    on hits.owner_key = owners.counted_key
    and hits.context_key = owners.counted_context
    and hits.hit_kind = owners.place_kind
