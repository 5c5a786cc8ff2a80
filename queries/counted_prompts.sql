-- One row per prompt, with the counts that follow from its columns.
-- extends: unique_prompts
select
    row_id,
    1 as prompts,
    words as prompt_words,
    cast(is_frustrated as int) as frustrated_prompts,
    cast(is_pushback as int) as pushback_prompts
from unique_prompts
