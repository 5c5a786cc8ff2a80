-- One row per phrase that was counted in a measured session, with where to find it.
with counted as (
    select timestamp, day, list, phrase_key, source_key, line, byte_offset, hit_key, owner_key
    from context_hits
    inner join measured on context_hits.context_key = measured.measured_key and context_hits.day = measured.measured_day
),

-- Any one log that holds it will do.
chosen as (
    select hit_key as chosen_key, min(source_key) as chosen_source from counted group by hit_key
)

select
    min(timestamp) as timestamp,
    min(day) as day,
    list,
    phrase_key,
    source_key,
    min(line) as line,
    min(byte_offset) as byte_offset,
    hit_key,
    owner_key
from counted
inner join chosen on counted.hit_key = chosen.chosen_key and counted.source_key = chosen.chosen_source
group by list, phrase_key, source_key, hit_key, owner_key
order by timestamp, line, hit_key
