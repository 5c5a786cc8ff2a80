//! One line of a rollout, read without knowing any other line.

use super::outputs::{self, CallOutput, Exit};
use super::tools::{self, LoggedCall};
use super::{abridge, limits};
use crate::base::columns::Timestamp;
use crate::base::keys::key;
use crate::base::text::{has_any, opens_with_any};
use crate::logs::jsonl::{Damage, Dialect, Extract, Json};
use crate::logs::records::checks;
use crate::logs::records::names::Names;
use crate::logs::records::notes::{LogNote, NoteKind, UNNAMED_LIMIT};
use crate::logs::records::rules::Rules;
use crate::logs::records::tools::CallOutcome;
use crate::logs::records::{Block, Payload, Provider, Tier, Tokens};

const REQUEST_MARKERS: [&str; 2] = ["## My request for Codex:", "## My request:"];
/// The person's answer to a question, with the model's own words in it.
const ANSWER_OPENING: &str = "<send_user_message_question_reply>";
const PLAN_MARKERS: [&str; 2] = ["PLEASE IMPLEMENT THIS PLAN:", "Implement the plan."];
const OWN_TROUBLE: [&str; 6] = [
    "limit",
    "quota",
    "unauthorized",
    "usage",
    "context_window",
    "bad_request",
];

pub enum RolloutLine {
    Meta(Box<Meta>),
    Context(TurnContext),
    Tier(Tier),
    TurnStarted(TurnStart),
    Count(TokenCount),
    Block(Block),
    Call(LoggedCall),
    Output(CallOutput),
    Exit(Exit),
    Limits(Vec<LogNote>),
    Said(Payload),
}

pub struct TurnContext {
    pub model: Option<String>,
    pub effort: Option<String>,
    pub cwd: Option<String>,
    pub is_plan_mode: bool,
}

/// It has the running total, or the response's id.
pub struct TokenCount {
    pub usage: TokenUsage,
    pub total: Option<TokenUsage>,
    pub response: Option<i64>,
    pub context_window: Option<i64>,
}

pub struct TurnStart {
    pub id: String,
    /// A copy keeps this, and not its line's timestamp.
    pub started_seconds: Option<i64>,
    pub context_window: Option<i64>,
}

pub struct Meta {
    pub id: Option<String>,
    pub created: Option<Timestamp>,
    pub parent: Option<String>,
    pub cwd: Option<String>,
    pub cli_version: Option<String>,
    pub provider: Provider,
    /// What kind of subagent it is, if it is one.
    pub subagent: Option<String>,
    pub is_automated: bool,
    /// It takes up a conversation that another file began.
    pub is_continuation: bool,
    pub opens_with_copy: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct TokenUsage {
    pub tokens: Tokens,
    pub thinking: i64,
}

pub struct CodexReader<'a> {
    pub rules: &'a Rules,
    pub names: Names,
}

pub fn is_codex(line: Json) -> bool {
    let kinds = [
        "session_meta",
        "turn_context",
        "response_item",
        "event_msg",
        "compacted",
    ];
    line.get("payload").is_object() && kinds.contains(&line.get("type").text())
}

/// Whether the line is an item of a response, and the type of its payload if that has its own.
fn kind(line: Json<'_>) -> (bool, Option<&str>) {
    match line.get("type").str() {
        Some("response_item") => (true, line.get("payload").get("type").str()),
        Some("event_msg") => (false, line.get("payload").get("type").str()),
        other => (false, other),
    }
}

fn owned(value: Json) -> Option<String> {
    value.name().map(str::to_owned)
}

impl Extract for CodexReader<'_> {
    type Item = (Timestamp, RolloutLine);

    fn dialect(&self) -> Dialect {
        Dialect {
            abridge: self.rules.is_for_totals.then_some(abridge::cut),
            stands_alone: is_codex,
        }
    }

    fn is_enough(&self, _: Json) -> bool {
        true
    }

    fn extract(&mut self, line: Json, items: &mut Vec<Self::Item>) -> Result<(), Damage> {
        let (payload, mut is_damaged) = (line.get("payload"), false);
        let time = || line.get("timestamp").timestamp_ms().map(Timestamp);
        let read = match kind(line) {
            (true, Some(kind)) => self.item(kind, payload),
            (false, Some(kind)) => self.event(kind, payload, &mut is_damaged),
            _ => None,
        };
        if let Some(read) = read {
            items.push((time().ok_or(Damage::NoTimestamp)?, read));
        }
        let limits = payload.get("rate_limits");
        let is_hit = has_any(&error_text(payload), &["usage_limit", "usage limit"]);
        if (is_hit || limits.is_present())
            && let Some(at) = time()
        {
            let mut notes = limits::readings(limits, at.0, &mut self.names);
            notes.extend(is_hit.then(|| LogNote::new(NoteKind::LimitHit, UNNAMED_LIMIT.into(), 0)));
            items.extend((!notes.is_empty()).then_some((at, RolloutLine::Limits(notes))));
        }
        (!is_damaged).then_some(()).ok_or(Damage::BadTokenCount)
    }
}

/// In lower case, and empty unless the event ends a turn with an error.
fn error_text(payload: Json) -> String {
    let error = payload.get("error");
    if payload.get("type").str() != Some("task_complete") {
        return String::new();
    }
    let parts = [error, error.get("message"), error.get("codex_error_info")];
    parts.map(Json::text).concat().to_lowercase()
}

impl CodexReader<'_> {
    fn item(&self, kind: &str, payload: Json) -> Option<RolloutLine> {
        Some(match kind {
            "reasoning" => RolloutLine::Block(Block::Thinking {
                key: 0,
                is_hidden: true,
                signature_chars: 0,
            }),
            "message" => RolloutLine::Block(self.rules.reply(&reply(payload)?)),
            _ if kind.ends_with("_call") => {
                RolloutLine::Call(tools::read(kind, payload, self.rules.is_for_totals))
            }
            _ if kind.ends_with("_output") && self.rules.is_for_totals => {
                RolloutLine::Said(Payload::Other)
            }
            _ if kind.ends_with("_output") => RolloutLine::Output(outputs::read(payload)),
            _ => return None,
        })
    }

    fn event(&self, kind: &str, payload: Json, is_damaged: &mut bool) -> Option<RolloutLine> {
        Some(match kind {
            "session_meta" => RolloutLine::Meta(Box::new(meta(payload))),
            "turn_context" => RolloutLine::Context(TurnContext {
                model: owned(payload.get("model")),
                effort: owned(payload.get("effort")),
                cwd: owned(payload.get("cwd")),
                is_plan_mode: payload.get("collaboration_mode").get("mode").is("plan"),
            }),
            "thread_settings_applied" => RolloutLine::Tier(
                match payload.get("thread_settings").get("service_tier").str() {
                    Some("priority") => Tier::Fast,
                    name => Tier::named(name.unwrap_or_default()),
                },
            ),
            "task_started" => RolloutLine::TurnStarted(TurnStart {
                id: owned(payload.get("turn_id")).unwrap_or_default(),
                started_seconds: payload.get("started_at").number().map(|at| at as i64),
                context_window: context_window(payload),
            }),
            "token_count" => {
                let counts = ["last_token_usage", "total_token_usage"];
                let [last, total] = payload.get("info").get_all(counts);
                RolloutLine::Count(TokenCount {
                    usage: last.is_object().then(|| usage(last, is_damaged))?,
                    total: total.is_object().then(|| usage(total, &mut false)),
                    response: None,
                    context_window: context_window(payload.get("info")),
                })
            }
            "token_usage_record" => RolloutLine::Count(TokenCount {
                usage: usage(payload.get("usage"), is_damaged),
                total: None,
                response: Some(payload.get("response_id").name().map_or(0, key)),
                context_window: None,
            }),
            "compacted" => RolloutLine::Said(Payload::Compacted),
            "turn_aborted" if payload.get("reason").is("interrupted") => {
                RolloutLine::Said(Payload::Interrupt)
            }
            "task_complete" if !payload.get("error").is_null() => {
                RolloutLine::Said(Payload::ApiError {
                    is_service_fault: !has_any(&error_text(payload), &OWN_TROUBLE),
                })
            }
            "item_completed" if payload.get("item").get("type").is("CommandExecution") => {
                let fields = ["command", "exit_code", "aggregated_output"];
                let [command, code, output] = payload.get("item").get_all(fields);
                RolloutLine::Exit(Exit {
                    command_key: key(&tools::script_of(command)?),
                    outcome: CallOutcome::of_exit((code.number()? != 0.0).into()),
                    ends: checks::ends(&outputs::text(output)),
                })
            }
            _ => RolloutLine::Said(self.said(&typed(kind, payload)?)),
        })
    }

    fn said(&self, text: &str) -> Payload {
        if text.starts_with("<heartbeat>") {
            Payload::Relayed
        } else if opens_with_any(text, &PLAN_MARKERS) {
            Payload::PlanAccepted
        } else if text.is_empty() {
            Payload::Other
        } else {
            Payload::Prompt(self.rules.prompt(key(text), text, text))
        }
    }
}

fn context_window(holder: Json) -> Option<i64> {
    let tokens = holder.get("model_context_window").tokens(&mut false);
    tokens.filter(|tokens| *tokens > 0)
}

fn meta(payload: Json) -> Meta {
    let (source, subagent) = (payload.get("source"), payload.get("source").get("subagent"));
    let spawn = subagent.get("thread_spawn");
    let is_fork = payload.get("forked_from_id").name().is_some();
    let has_base = !payload.get("history_base").is_null();
    let [own_role, given_role] = [payload, spawn].map(|part| part.get("agent_role"));
    let roles = [own_role, given_role, subagent, subagent.get("other")];
    let role = roles.into_iter().find_map(Json::name);
    let purpose = payload.get("thread_source").text();
    Meta {
        id: owned(payload.get("id")),
        created: payload.get("timestamp").timestamp_ms().map(Timestamp),
        parent: owned(payload.get("parent_thread_id")).or(owned(spawn.get("parent_thread_id"))),
        cwd: owned(payload.get("cwd")),
        cli_version: owned(payload.get("cli_version")),
        provider: match payload.get("model_provider").name() {
            None => Provider::Unknown,
            Some("openai") => Provider::FirstParty,
            Some(name) if name.contains("bedrock") => Provider::Bedrock,
            Some(_) => Provider::Gateway,
        },
        subagent: subagent
            .is_present()
            .then(|| role.unwrap_or("thread_spawn").into()),
        is_automated: matches!(source.text(), "exec" | "mcp")
            || matches!(purpose, "automation" | "memory_consolidation"),
        is_continuation: is_fork || has_base,
        opens_with_copy: (is_fork || source.is_object()) && !has_base,
    }
}

/// Codex counts the cached tokens within the input.
fn usage(usage: Json, is_damaged: &mut bool) -> TokenUsage {
    let fields = [
        "input_tokens",
        "cached_input_tokens",
        "cache_write_input_tokens",
        "output_tokens",
        "reasoning_output_tokens",
    ];
    let count = |value: Json| value.tokens(is_damaged).unwrap_or(0);
    let [input, cache_read, cache_write, output, thinking] = usage.get_all(fields).map(count);
    let input = (input - cache_read - cache_write).max(0);
    TokenUsage {
        tokens: Tokens {
            input,
            output,
            cache_write,
            cache_write_1h: 0,
            cache_read,
        },
        thinking,
    }
}

fn reply(payload: Json) -> Option<String> {
    (payload.get("role").is("assistant"))
        .then(|| outputs::text(payload.get("content")).into_owned())
}

/// What the person typed, without what an editor put before it.
fn typed(kind: &str, payload: Json) -> Option<String> {
    let text = match (kind, payload.get("item").get("type").str()) {
        ("user_message", _) => outputs::text(payload.get("message")),
        ("item_completed", Some("UserMessage")) => {
            outputs::text(payload.get("item").get("content"))
        }
        _ => return None,
    };
    if text.trim_start().starts_with(ANSWER_OPENING) {
        return Some(String::new());
    }
    let requests = REQUEST_MARKERS
        .iter()
        .filter_map(|marker| text.split_once(marker));
    let request = requests.min_by_key(|(before, _)| before.len());
    Some(request.map_or(&*text, |parts| parts.1).trim().to_owned())
}

pub fn spoken_texts(line: Json) -> Vec<String> {
    Vec::from_iter(match kind(line) {
        (true, Some("message")) => reply(line.get("payload")),
        (false, Some(kind)) => typed(kind, line.get("payload")),
        _ => None,
    })
}
