//! What the lines of a log say, in terms that are the same for every agent.

pub mod checks;
pub mod listing;
pub mod names;
pub mod notes;
pub mod patch;
pub mod paths;
pub mod rules;
pub mod shell;
pub mod tools;

use crate::base::columns::{Name, Timestamp, named_enum};
use crate::logs::text::habits::Shown;
use crate::logs::text::phrases::PhraseMatch;
use crate::logs::text::prompt::PromptTraits;
use crate::logs::text::pushback::ReplyEnding;
use notes::LogNote;
use tools::{ToolResult, ToolUse};

/// What a log's path says, for lines that do not say it themselves.
#[derive(Default)]
pub struct LogFile {
    pub session_id: String,
    pub folder: String,
    pub is_subagent: bool,
    /// The project's folder, where the sessions' working directory is not it.
    pub project: Option<String>,
    /// Its lines are all of one thread, but for nested ones. They say whether that is a subagent's.
    pub is_of_one_thread: bool,
}

/// What an agent and its service do that no line of a log says.
#[derive(Clone, Copy, Default)]
pub struct Conventions {
    pub cache: CacheRules,
    /// Where it keeps worktrees inside a repository, such as `/.tool/worktrees/`.
    pub inner_worktrees: Option<&'static str>,
    /// Its own folder, if that has worktrees as `worktrees/ID/REPOSITORY`.
    pub outer_worktrees: Option<&'static str>,
    /// The lengths of its usage limits' windows are known, and its logs may not state each one.
    pub infers_windows: bool,
    /// Fast responses draw on credits, and not on the plan.
    pub is_fast_on_credits: bool,
}

#[derive(Clone, Copy, Default)]
pub struct CacheRules {
    pub lifetime_ms: i64,
    /// Of the writes that are logged as long-lived.
    pub long_lifetime_ms: i64,
    /// No shorter prompt is cached.
    pub fewest_tokens: i64,
}

#[derive(Debug)]
pub struct Record {
    pub envelope: Envelope,
    pub body: Payload,
}

#[derive(Clone, Debug, Default)]
pub struct Envelope {
    pub session_id: Option<Name>,
    pub cwd: Option<Name>,
    pub cli_version: Name,
    pub timestamp: Timestamp,
    /// For a line that a fork copied, that of the original.
    pub uuid: Option<i64>,
    pub parent_uuid: Option<i64>,
    pub is_subagent: bool,
    /// A subagent's message inside a line of its parent.
    pub is_nested: bool,
    pub is_from_sdk: bool,
}

#[derive(Debug)]
pub enum Payload {
    Response(Box<ResponseLine>),
    ApiError {
        /// False for the account's own trouble, such as a usage limit.
        is_service_fault: bool,
    },
    /// A request failed, and is sent again.
    Retry,
    FellBack(Fallback),
    /// A small number that stands for the name of the output style in force.
    OutputStyle(i32),
    /// Earlier parts of the conversation were dropped or summed up.
    Compacted,
    /// A call whose response was cut short, and never logged as one.
    Call(ToolUse),
    ToolResult(ToolResult),
    Prompt(TypedPrompt),
    /// A command with arguments: a prompt, unless the agent's own program then answers it.
    Command(TypedPrompt),
    CommandAnswered,
    /// The person changed a setting.
    Chose(Choice),
    /// The session is a person's, though its prompts come through a program.
    DrivenByApp,
    /// Another agent or a schedule spoke.
    Relayed,
    /// The session takes up where another left off, whose lines it does not repeat.
    Continued,
    /// A line of a conversation that was held elsewhere. It is no part of any session.
    Imported,
    Feedback(TypedPrompt),
    AutomatedPrompt,
    /// The person accepted a plan, which starts the building.
    PlanAccepted,
    Interrupt,
    /// The harness put a file in front of the model, as an `@` mention does.
    FileShown(i64),
    Noted(Vec<LogNote>),
    Other,
}

impl Payload {
    pub fn starts_turn(&self) -> bool {
        use Payload::{AutomatedPrompt, Command, PlanAccepted, Prompt, Relayed};
        matches!(
            self,
            Prompt(_) | Command(_) | AutomatedPrompt | Relayed | PlanAccepted
        )
    }

    pub fn stops_turn(&self) -> bool {
        matches!(
            self,
            Self::Interrupt | Self::Feedback(_) | Self::ApiError { .. }
        )
    }

    /// Whether it shows that the command before it went to the model.
    pub fn takes_up_a_command(&self) -> bool {
        use Payload::{Chose, CommandAnswered, Compacted, FileShown, Noted, Other, OutputStyle};
        !matches!(
            self,
            Other
                | Compacted
                | FileShown(_)
                | Noted(_)
                | OutputStyle(_)
                | Chose(_)
                | CommandAnswered
        )
    }
}

/// The agent turned to another model than the chosen one.
#[derive(Debug)]
pub struct Fallback {
    /// As in `ResponseLine::bare_model`.
    pub model: Name,
    /// It is for one request, and not for the session.
    pub is_local: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Choice {
    Model,
    /// 1 is low, 2 medium and 3 high. Each level above that is one more.
    Effort(i32),
    Speed,
}

impl Choice {
    /// Levels have only ever been added above "high".
    pub fn of_effort(name: &str) -> Self {
        Self::Effort(match name {
            "off" | "none" | "minimal" | "low" => 1,
            "medium" => 2,
            "high" => 3,
            "max" => 5,
            "ultra" => 6,
            "persistent" => 7,
            _ => 4,
        })
    }
}

named_enum! {
    /// The class of service that a response was billed at.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub enum Tier {
        #[default]
        Standard = "standard",
        /// Cheaper and slower.
        Flex = "flex",
        Fast = "fast",
        Ultrafast = "ultrafast",
    }
}

impl Tier {
    pub fn named(name: &str) -> Self {
        let others = [Self::Flex, Self::Fast, Self::Ultrafast];
        let found = others.into_iter().find(|tier| tier.name() == name);
        found.unwrap_or_default()
    }
}

named_enum! {
    /// Who served a response, as far as the log shows.
    #[derive(Clone, Copy, Debug, Default, PartialEq)]
    pub enum Provider {
        #[default]
        Unknown = "unknown",
        FirstParty = "first_party",
        Bedrock = "bedrock",
        Vertex = "vertex",
        Gateway = "gateway",
    }
}

#[derive(Debug)]
pub struct TypedPrompt {
    pub key: i64,
    pub text_key: i64,
    pub reading: PromptTraits,
    pub is_plan_mode: bool,
    pub is_from_program: bool,
    pub matches: Vec<PhraseMatch>,
}

#[derive(Debug, Default)]
pub struct ResponseLine {
    pub message_key: i64,
    pub request_key: Option<i64>,
    pub model: Name,
    /// The same for every spelling of the model. It is empty where the agent never falls back.
    pub bare_model: Name,
    pub requested_model: Option<Name>,
    /// The request named another model.
    pub is_rerouted: bool,
    /// The most tokens that a request could hold.
    pub context_window: Option<i64>,
    pub effort: Name,
    pub provider: Provider,
    pub tokens: Tokens,
    /// Where the response took several requests, each of which read the context. `tokens` is their sum.
    pub passes: Vec<Tokens>,
    /// A token count was there, but was no usable number.
    pub has_bad_count: bool,
    pub thinking_tokens: Option<i64>,
    pub logged_cost_usd: Option<f64>,
    pub tier: Tier,
    /// Run in the United States only, at a premium.
    pub is_us_only: bool,
    /// False for an id that a gateway may give to every response.
    pub has_unique_id: bool,
    pub has_stop_reason: bool,
    /// It stopped at the limit on output tokens.
    pub is_cut_off: bool,
    /// Another model was asked first.
    pub is_fallback: bool,
    pub has_cache_lifetimes: bool,
    pub cache_miss_reason: Option<Name>,
    /// What it was working for.
    pub skill: Option<Name>,
    pub subagent: Option<Name>,
    /// Calls to another model within this response, billed apart: advice, or a first attempt.
    pub advisors: Vec<(Name, Tokens)>,
    pub blocks: Vec<Block>,
}

/// A part of a response. Its `key` is the same when a line is written twice.
#[derive(Debug)]
pub enum Block {
    Thinking {
        key: i64,
        is_hidden: bool,
        signature_chars: i64,
    },
    Text {
        key: i64,
        words: i32,
        shown: Shown,
        ending: ReplyEnding,
        /// It says that the next check is meant to fail.
        expects_failure: bool,
        matches: Vec<PhraseMatch>,
    },
    ToolUse(ToolUse),
    /// It only waits, as for a call that is still running, and the turn goes on.
    Poll,
}

impl Block {
    pub fn key(&self) -> i64 {
        match self {
            Self::Thinking { key, .. } | Self::Text { key, .. } => *key,
            Self::ToolUse(call) => call.key,
            Self::Poll => 0,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tokens {
    pub input: i64,
    pub output: i64,
    /// All cache writes, the one-hour ones included.
    pub cache_write: i64,
    pub cache_write_1h: i64,
    pub cache_read: i64,
}

impl Tokens {
    /// The size of the request.
    pub fn context(self) -> i64 {
        self.input + self.cache_write + self.cache_read
    }
}

impl std::ops::Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input: self.input + other.input,
            output: self.output + other.output,
            cache_write: self.cache_write + other.cache_write,
            cache_write_1h: self.cache_write_1h + other.cache_write_1h,
            cache_read: self.cache_read + other.cache_read,
        }
    }
}
