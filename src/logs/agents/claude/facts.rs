//! What is so of Claude Code, and is in none of its logs.

use crate::logs::agents::agent::PublicNames;
use crate::logs::records::{CacheRules, Conventions};

pub(super) const CONVENTIONS: Conventions = Conventions {
    cache: CacheRules {
        lifetime_ms: 5 * 60_000,
        long_lifetime_ms: 60 * 60_000,
        fewest_tokens: 1024,
    },
    inner_worktrees: Some("/.claude/worktrees/"),
    outer_worktrees: None,
    infers_windows: true,
    is_fast_on_credits: true,
};

/// The files of instructions that this version of the CLI loads unasked. It loads `AGENTS.md` only
/// where there is no `CLAUDE.md`, which a log does not say, but a `CLAUDE.md` beside it often imports it.
pub(super) fn instruction_files(version: &str) -> &'static [&'static str] {
    const FILES: [&str; 3] = ["CLAUDE.md", "CLAUDE.local.md", "AGENTS.md"];
    let numbers = version
        .split('.')
        .map_while(|part| part.parse::<u32>().ok());
    &FILES[..if numbers.ge([2, 1, 277]) { 3 } else { 2 }]
}

pub(super) const PUBLIC_NAMES: PublicNames = PublicNames {
    tools: TOOLS,
    plans: "",
    efforts: "low medium high xhigh max auto",
    cache_miss_reasons: "tools_changed system_changed model_changed messages_changed \
        previous_message_not_found unavailable",
    hook_events: "Notification PermissionRequest PostCompact PostToolUse PostToolUseFailure PreCompact \
        PreToolUse SessionEnd SessionStart Stop SubagentStart SubagentStop UserPromptSubmit",
    commands: "clear compact model effort fast context cost usage status help exit resume rename config \
        login logout mcp plugin hooks agents memory permissions add-dir doctor ide rewind",
};

const TOOLS: &str = "\
    Agent Artifact AskUserQuestion Bash BashOutput CronCreate CronDelete CronList Edit \
    EnterPlanMode EnterWorktree ExitPlanMode ExitWorktree Glob Grep KillBash KillShell LS LSP \
    ListAgents ListMcpResourcesTool Monitor MultiEdit NotebookEdit NotebookRead PowerShell \
    PushNotification Read ReadMcpResourceTool RemoteTrigger ReportFindings ScheduleWakeup \
    SendMessage SendUserFile Skill SlashCommand StructuredOutput Task TaskCreate TaskGet TaskList \
    TaskOutput TaskStop TaskUpdate TeamCreate TeamDelete TodoRead TodoWrite ToolSearch View \
    WebFetch WebSearch Workflow Write";

pub(super) const COUNTS: &str = "\
    model_choices cache_write_1h_tokens signed_thoughts signature_chars denied_calls \
    unmeasured_thoughts accepted_plans effort_choices speed_choices chosen_effort_levels \
    retried_requests known_lifetime_tokens cut_off_responses substituted_responses \
    fast_responses fast_output_tokens fast_output_pace scripted_calls listed_starts listed_chars \
    listed_kinds instruction_edits output_style_tags";
