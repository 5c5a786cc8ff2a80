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
    infers_windows: false,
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
    model_choices denied_calls accepted_plans effort_choices speed_choices chosen_effort_levels \
    retried_requests cut_off_responses fast_responses fast_output_tokens fast_output_pace \
    scripted_calls windowed_responses window_tokens long_thoughts stopped_thoughts";
