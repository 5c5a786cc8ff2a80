//! What a log says of the set-up and of the account, beside the conversation. Only names and sizes are kept.

use crate::base::columns::{Name, named_enum};

named_enum! {
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub enum NoteKind {
        /// The names of a server's tools were listed for the model.
        ServerTools = "server_tools",
        ServerInstructions = "server_instructions",
        SkillOffer = "skill_offer",
        SkillUse = "skill_use",
        SubagentOffer = "subagent_offer",
        HookRun = "hook_run",
        /// A run in a summary of several, which may also have a line of its own.
        HookSummary = "hook_summary",
        /// What a hook added to the context. It is named after the hook's event alone.
        HookContext = "hook_context",
        InstructionsLoad = "instructions_load",
        InstructionsEdit = "instructions_edit",
        /// A request was refused for a usage limit.
        LimitHit = "limit_hit",
        /// How much of a limit is used.
        LimitReading = "limit_reading",
    }
}

impl NoteKind {
    pub fn is_of_limit(self) -> bool {
        matches!(self, Self::LimitHit | Self::LimitReading)
    }

    /// Whether it puts a list of what can be used into the context.
    pub fn is_listing(self) -> bool {
        matches!(
            self,
            Self::ServerTools | Self::ServerInstructions | Self::SkillOffer | Self::SubagentOffer
        )
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct LogNote {
    pub kind: NoteKind,
    pub name: Name,
    /// The characters that it put into the context, or a limit's hundredths of a percent.
    pub size: i64,
    /// How long a hook ran, or how long a limit has until it resets.
    pub duration_ms: Option<i64>,
    /// Only for a reading of a limit.
    pub plan: Option<Name>,
}

impl LogNote {
    pub fn new(kind: NoteKind, name: Name, size: usize) -> Self {
        Self {
            kind,
            name,
            size: size as i64,
            duration_ms: None,
            plan: None,
        }
    }

    pub fn reading(limit: &str, used_percent: f64, plan: Name) -> Self {
        Self {
            size: (used_percent.clamp(0.0, 100.0) * 100.0).round() as i64,
            plan: Some(plan),
            ..Self::new(NoteKind::LimitReading, limit.into(), 0)
        }
    }

    /// A reset that has passed, or is years away, is a damaged number.
    pub fn resetting_in(self, seconds: Option<f64>) -> Self {
        let seconds = seconds.filter(|seconds| (0.0..1e8).contains(seconds));
        Self {
            duration_ms: seconds.map(|seconds| (seconds * 1e3).round() as i64),
            ..self
        }
    }
}

/// Logs give the size of a listing only in characters.
pub const CHARS_A_TOKEN: f64 = 4.0;
pub const FIVE_HOUR_LIMIT: &str = "five_hour";
pub const WEEKLY_LIMIT: &str = "weekly";
pub const MONTHLY_LIMIT: &str = "monthly";
/// One model's own, which is no part of the account's.
pub const MODEL_LIMIT: &str = "model";
pub const SPEND_LIMIT: &str = "spend";
/// A refusal that does not say which.
pub const UNNAMED_LIMIT: &str = "usage";
pub const HOUR_MS: i64 = 3_600_000;
/// The kinds of window, each with its length.
pub const LIMITS: [(&str, i64); 3] = [
    (FIVE_HOUR_LIMIT, 5 * HOUR_MS),
    (WEEKLY_LIMIT, 7 * 24 * HOUR_MS),
    (MONTHLY_LIMIT, 30 * 24 * HOUR_MS),
];
/// A reading's size when all of a limit is used.
pub const ALL_USED: i64 = 10_000;

/// The MCP server of a tool, by the name that agents give such tools.
pub fn server_of(tool: &str) -> Option<&str> {
    tool.strip_prefix("mcp__")?.split("__").next()
}
