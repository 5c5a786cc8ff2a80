//! What a transcript says, still with its text.

use std::sync::LazyLock;

use regex::Regex;

use super::calls::Call;
use crate::base::text::{has_any, is_in};
use crate::logs::agents::claude::thinking::is_narration;
use crate::logs::records::{Provider, ResponseLine};

/// The agents' names for the makers' own services.
const MAKERS: &str = "anthropic openai openai-codex google google-gemini-cli google-ai-ultra xai mistral \
    deepseek moonshotai moonshotai-cn kimi-coding kimi-for-coding zai zai-coding-plan minimax minimax-cn";
/// In the text of an error with no status, where the service or the way to it failed.
const FAULTS: [&str; 8] = [
    "overloaded",
    "internal",
    "unavailable",
    "server error",
    "timeout",
    "timed out",
    "terminated",
    "connection",
];

/// In the text of an error for a plan's limit. A limit on requests a minute is not one.
const LIMITS: [&str; 4] = [
    "usage limit",
    "usage_limit",
    "daily quota",
    "exhausted your capacity",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Service,
    UsageLimit,
    /// The account's or the request's own.
    Other,
}

pub struct Entry {
    /// In milliseconds since 1970.
    pub at: i64,
    pub said: Said,
}

pub enum Said {
    Opened(Opening),
    Title(String),
    Prompt {
        text: String,
        is_plan_mode: bool,
    },
    /// The agent put this file in front of the model.
    Shown(String),
    Reply(Box<Reply>),
    Failure(Fault),
    Interrupt,
    /// The next request does not carry on from the last, as after a compaction or on another branch.
    Rewound,
}

#[derive(Default)]
pub struct Opening {
    /// For a subagent, that of the session that it works for.
    pub session_id: Option<String>,
    pub cwd: Option<String>,
    pub cli_version: Option<String>,
    pub is_subagent: bool,
    pub is_automated: bool,
    /// The agent may pick the model, so a change of it is not known to be the person's.
    pub is_routed: bool,
    /// The file of instructions that the agent loads unasked.
    pub instructions: &'static str,
}

#[derive(Default)]
pub struct Reply {
    /// Its key, which its copies share, and its tokens. The names and the blocks are filled in later.
    pub line: ResponseLine,
    pub model: String,
    pub effort: Option<String>,
    pub request_id: Option<String>,
    /// The name of the subagent, or of the chore, that it is for.
    pub works_for: Option<String>,
    /// It is no part of the log's own conversation.
    pub is_aside: bool,
    /// The service never counted it, so only its calls are kept.
    pub is_unfinished: bool,
    /// When it was asked for, and when it was whole, where those are not the time of its entry.
    pub sent: Option<i64>,
    pub ended: Option<i64>,
    pub parts: Vec<Part>,
}

pub enum Part {
    Thinking {
        is_hidden: bool,
        signature_chars: usize,
    },
    Text(String),
    Call(Box<Call>),
}

impl Part {
    /// Only the length of Claude's signatures follows the length of the thought.
    pub fn thinking(model: &str, text: &str, signature: &str) -> Self {
        let signature = if model.contains("claude") {
            signature
        } else {
            ""
        };
        match is_narration(signature) {
            true => Self::Text(text.to_owned()),
            false => Self::Thinking {
                is_hidden: text.trim().is_empty(),
                signature_chars: signature.len(),
            },
        }
    }
}

impl Said {
    /// `None` for a message with no words of the person's.
    pub fn prompt(text: &str, is_plan_mode: bool) -> Option<Self> {
        let text = text.trim().to_owned();
        (!text.is_empty()).then_some(Self::Prompt { text, is_plan_mode })
    }

    pub fn failure(status: Option<f64>, text: &str) -> Self {
        static STATUS: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?-u)\b[45]\d\d\b").unwrap());
        let status = status.or_else(|| STATUS.find(text)?.as_str().parse().ok());
        let text = text.to_lowercase();
        Self::Failure(match status {
            _ if has_any(&text, &LIMITS) => Fault::UsageLimit,
            Some(500.0..) => Fault::Service,
            None if has_any(&text, &FAULTS) => Fault::Service,
            _ => Fault::Other,
        })
    }

    /// Those in which phrases are looked for.
    pub fn into_texts(self) -> Vec<String> {
        let of_part = |part| match part {
            Part::Text(text) => Some(text),
            Part::Call(call) => call.result?.feedback,
            Part::Thinking { .. } => None,
        };
        match self {
            Self::Prompt { text, .. } => vec![text],
            Self::Reply(reply) => reply.parts.into_iter().filter_map(of_part).collect(),
            _ => Vec::new(),
        }
    }
}

impl Reply {
    /// One name for a model, whichever provider's list it was chosen from.
    pub fn model_name(&self) -> String {
        let is_path = !self.model.starts_with("arn:");
        let own = self.model.rsplit('/').next().filter(|_| is_path);
        own.unwrap_or(&self.model).to_lowercase()
    }
}

pub fn provider(id: &str) -> Provider {
    match id {
        "" => Provider::Unknown,
        _ if is_in(MAKERS, id) => Provider::FirstParty,
        _ if id.contains("bedrock") => Provider::Bedrock,
        _ if id.contains("vertex") => Provider::Vertex,
        _ => Provider::Gateway,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_services_own_failures_count_against_it() {
        for (status, text, expected) in [
            (Some(529.0), "Overloaded", Fault::Service),
            (None, "503: no healthy upstream", Fault::Service),
            (None, "Request timed out.", Fault::Service),
            (None, "400 internal field is not allowed", Fault::Other),
            (Some(429.0), "Too many requests", Fault::Other),
            (
                Some(429.0),
                "The usage limit has been reached",
                Fault::UsageLimit,
            ),
            (None, "No API key", Fault::Other),
        ] {
            let said = Said::failure(status, text);
            assert!(
                matches!(said, Said::Failure(fault) if fault == expected),
                "{text}"
            );
        }
    }
}
