//! What is so of Codex, and is in none of its logs.

use crate::logs::agents::agent::PublicNames;
use crate::logs::records::{CacheRules, Conventions};

/// In real logs 2% of requests miss the cache within this pause, and 24% in the five minutes after it.
const CACHE_LIFETIME_MS: i64 = 5 * 60_000;

pub(super) const CONVENTIONS: Conventions = Conventions {
    cache: CacheRules {
        lifetime_ms: CACHE_LIFETIME_MS,
        long_lifetime_ms: CACHE_LIFETIME_MS,
        fewest_tokens: 1024,
    },
    inner_worktrees: None,
    outer_worktrees: Some(".codex"),
    logs_limits: true,
    is_fast_on_credits: false,
};

pub(super) const PUBLIC_NAMES: PublicNames = PublicNames {
    tools: TOOLS,
    plans: "free go plus prolite pro team business enterprise edu",
    efforts: "none minimal low medium high xhigh max ultra persistent",
    cache_miss_reasons: "",
    hook_events: "",
    commands: "",
};

const TOOLS: &str = "\
    apply_patch close_agent container.exec exec exec_command followup_task list_agents \
    list_mcp_resource_templates list_mcp_resources local_shell request_user_input resume_agent \
    send_input send_message shell shell_command spawn_agent tool_search tool_suggest update_plan \
    view_image wait_agent web_search";

pub(super) const COUNTS: &str = "\
    sessions responses unfinished_responses input_tokens output_tokens cache_write_tokens \
    cache_read_tokens thinking_blocks hidden_thinking_blocks token_counted_thoughts \
    thinking_tokens reasoning_loops admitted_errors shortcut_words premature_stops tool_calls \
    reads edits writes blind_edits shell_reads search_calls task_calls agent_calls settled_edits \
    failed_edits rejections prompts prompt_words frustrated_prompts interrupts api_errors \
    subagent_reads unknown_calls unanswered_calls denied_calls unmetered_responses accepted_plans \
    model_choices effort_choices speed_choices answered_changes refused_changes \
    answered_other_calls refused_other_calls read_lookups repeated_reads search_lookups \
    repeated_searches pushback_prompts chosen_effort_levels failed_requests retried_requests \
    opening_responses opening_thoughts direct_responses direct_thoughts closing_responses \
    closing_thoughts loop_responses loop_thoughts warm_prompt_requests prompt_cache_misses \
    warm_loop_requests loop_cache_misses session_starts start_tokens metered_responses replies \
    reply_words cut_off_responses fast_responses short_output_tokens short_output_pace \
    medium_output_tokens medium_output_pace long_output_tokens long_output_pace \
    longest_output_tokens longest_output_pace fast_output_tokens fast_output_pace scripted_calls \
    checks failed_checks first_checks failed_first_checks editing_turns unverified_turns \
    source_edits edited_files shell_searches \
    windowed_responses window_tokens long_thoughts stopped_thoughts";
