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
}

impl LogNote {
    pub fn new(kind: NoteKind, name: Name, size: usize) -> Self {
        Self {
            kind,
            name,
            size: size as i64,
            duration_ms: None,
        }
    }
}

/// Logs give the size of a listing only in characters.
pub const CHARS_A_TOKEN: f64 = 4.0;
pub const FIVE_HOUR_LIMIT: &str = "five_hour";
pub const WEEKLY_LIMIT: &str = "weekly";

/// The MCP server of a tool, by the name that agents give such tools.
pub fn server_of(tool: &str) -> Option<&str> {
    tool.strip_prefix("mcp__")?.split("__").next()
}
