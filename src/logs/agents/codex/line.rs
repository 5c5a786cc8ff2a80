//! One line of a rollout, read without knowing any other line.

use super::outputs::{self, Output};
use super::tools::{self, Call};
use super::{abridge, limits};
use crate::base::columns::Timestamp;
use crate::base::keys::key;
use crate::logs::jsonl::{Damage, Dialect, Extract, Json};
use crate::logs::records::checks;
use crate::logs::records::notes::{Note, NoteKind};
use crate::logs::records::rules::Rules;
use crate::logs::records::{Block, Body, Provider, Tier, Tokens};

const MAX_TOKENS: f64 = 1e12;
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

pub enum Line {
    Meta(Box<Meta>),
    Context {
        model: Option<String>,
        effort: Option<String>,
        cwd: Option<String>,
        is_plan_mode: bool,
    },
    Tier(Tier),
    TurnStarted(Turn),
    /// With the running total, or with the response's id.
    Count {
        usage: Usage,
        total: Option<Usage>,
        response: Option<i64>,
    },
    Block(Block),
    Call(Call),
    Output(Output),
    /// The end of a command, as a paginated file logs it.
    Ran {
        command_key: i64,
        has_failed: bool,
        output: String,
    },
    Limits(Vec<Note>),
    Said(Body),
}

pub struct Turn {
    pub id: String,
    /// A copy keeps this, and not its line's timestamp.
    pub started_seconds: Option<i64>,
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
pub struct Usage {
    pub tokens: Tokens,
    pub thinking: i64,
}

pub struct Reader<'a> {
    pub rules: &'a Rules,
}

pub fn is_codex(line: Json) -> bool {
    let kinds = [
        "session_meta",
        "turn_context",
        "response_item",
        "event_msg",
        "compacted",
    ];
    line.get("payload").is_object()
        && line
            .get("type")
            .str()
            .is_some_and(|kind| kinds.contains(&kind))
}

fn kind(line: Json<'_>) -> (bool, Option<&str>) {
    match line.get("type").str() {
        Some(outer @ ("response_item" | "event_msg")) => (
            outer == "response_item",
            line.get("payload").get("type").str(),
        ),
        other => (false, other),
    }
}

fn owned(value: Json) -> Option<String> {
    value.name().map(str::to_owned)
}

impl Extract for Reader<'_> {
    type Item = (Timestamp, Line);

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
        let (payload, mut damage) = (line.get("payload"), Ok(()));
        let read = match kind(line) {
            (true, Some(kind)) => self.item(kind, payload),
            (false, Some(kind)) => self.event(kind, payload, &mut damage),
            _ => None,
        };
        if let Some(read) = read {
            items.push((
                Timestamp(
                    line.get("timestamp")
                        .timestamp_ms()
                        .ok_or(Damage::NoTimestamp)?,
                ),
                read,
            ));
        }
        let (limits, error) = (payload.get("rate_limits"), error_text(payload));
        let is_hit = error.contains("usage_limit") || error.contains("usage limit");
        if (is_hit || limits.is_present())
            && let Some(at) = line.get("timestamp").timestamp_ms()
        {
            let mut notes = limits::readings(limits, at);
            notes.extend(is_hit.then(|| Note::new(NoteKind::LimitHit, "usage".into(), 0)));
            items.extend((!notes.is_empty()).then_some((Timestamp(at), Line::Limits(notes))));
        }
        damage
    }
}

/// In lower case, and empty unless the event ends a turn with an error.
fn error_text(payload: Json) -> String {
    let error = payload.get("error");
    if payload.get("type").str() != Some("task_complete") {
        return String::new();
    }
    let parts = [error, error.get("message"), error.get("codex_error_info")];
    parts
        .map(|part| part.str().unwrap_or_default())
        .concat()
        .to_lowercase()
}

impl Reader<'_> {
    fn item(&self, kind: &str, payload: Json) -> Option<Line> {
        Some(match kind {
            "reasoning" => Line::Block(Block::Thinking {
                key: 0,
                is_hidden: true,
                signature_chars: 0,
            }),
            "message" => Line::Block(self.rules.reply(&reply(payload)?)),
            _ if kind.ends_with("_call") => {
                Line::Call(tools::read(kind, payload, self.rules.is_for_totals))
            }
            _ if kind.ends_with("_output") && self.rules.is_for_totals => Line::Said(Body::Other),
            _ if kind.ends_with("_output") => Line::Output(outputs::read(payload)),
            _ => return None,
        })
    }

    fn event(&self, kind: &str, payload: Json, damage: &mut Result<(), Damage>) -> Option<Line> {
        Some(match kind {
            "session_meta" => Line::Meta(Box::new(meta(payload))),
            "turn_context" => Line::Context {
                model: owned(payload.get("model")),
                effort: owned(payload.get("effort")),
                cwd: owned(payload.get("cwd")),
                is_plan_mode: payload.get("collaboration_mode").get("mode").str() == Some("plan"),
            },
            "thread_settings_applied" => Line::Tier(
                match payload.get("thread_settings").get("service_tier").str() {
                    Some("priority") => Tier::Fast,
                    name => Tier::named(name.unwrap_or_default()),
                },
            ),
            "task_started" => Line::TurnStarted(Turn {
                id: owned(payload.get("turn_id")).unwrap_or_default(),
                started_seconds: payload.get("started_at").number().map(|at| at as i64),
            }),
            "token_count" => {
                let [last, total] = payload
                    .get("info")
                    .get_all(["last_token_usage", "total_token_usage"]);
                let total = total.is_object().then(|| usage(total, &mut Ok(())));
                Line::Count {
                    usage: usage(Some(last).filter(|last| last.is_object())?, damage),
                    total,
                    response: None,
                }
            }
            "token_usage_record" => Line::Count {
                usage: usage(payload.get("usage"), damage),
                total: None,
                response: Some(payload.get("response_id").name().map_or(0, key)),
            },
            "compacted" => Line::Said(Body::Compacted),
            "turn_aborted" if payload.get("reason").str() == Some("interrupted") => {
                Line::Said(Body::Interrupt)
            }
            "task_complete" if !payload.get("error").is_null() => {
                let told = error_text(payload);
                Line::Said(Body::ApiError {
                    is_service_fault: !OWN_TROUBLE.iter().any(|sign| told.contains(sign)),
                })
            }
            "item_completed"
                if payload.get("item").get("type").str() == Some("CommandExecution") =>
            {
                Line::Ran {
                    command_key: key(tools::script_of(payload.get("item").get("command"))?.as_str()),
                    has_failed: payload.get("item").get("exit_code").number()? != 0.0,
                    output: checks::ends(&outputs::text(
                        payload.get("item").get("aggregated_output"),
                    )),
                }
            }
            _ => Line::Said(self.said(&typed(kind, payload)?)),
        })
    }

    fn said(&self, text: &str) -> Body {
        if text.starts_with("<heartbeat>") {
            Body::Relayed
        } else if PLAN_MARKERS.iter().any(|marker| text.starts_with(marker)) {
            Body::PlanAccepted
        } else if text.is_empty() {
            Body::Other
        } else {
            Body::Prompt(self.rules.prompt(key(text), text, text))
        }
    }
}

fn meta(payload: Json) -> Meta {
    let (source, subagent) = (payload.get("source"), payload.get("source").get("subagent"));
    let (spawn, is_fork) = (
        subagent.get("thread_spawn"),
        payload.get("forked_from_id").name().is_some(),
    );
    let has_base = !payload.get("history_base").is_null();
    let role = [
        payload.get("agent_role"),
        spawn.get("agent_role"),
        subagent,
        subagent.get("other"),
    ]
    .into_iter()
    .find_map(owned);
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
            .then(|| role.unwrap_or("thread_spawn".into())),
        is_automated: matches!(source.str(), Some("exec" | "mcp"))
            || matches!(
                payload.get("thread_source").str(),
                Some("automation" | "memory_consolidation")
            ),
        is_continuation: is_fork || has_base,
        opens_with_copy: (is_fork || source.is_object()) && !has_base,
    }
}

/// Codex counts the cached tokens within the input.
fn usage(usage: Json, damage: &mut Result<(), Damage>) -> Usage {
    let fields = [
        "input_tokens",
        "cached_input_tokens",
        "cache_write_input_tokens",
        "output_tokens",
        "reasoning_output_tokens",
    ];
    let [input, cache_read, cache_write, output, thinking] = usage.get_all(fields).map(|value| {
        let count = value
            .number()
            .filter(|count| (0.0..=MAX_TOKENS).contains(count));
        if count.is_none() && !value.is_null() {
            *damage = Err(Damage::BadTokenCount);
        }
        count.unwrap_or(0.0) as i64
    });
    let input = (input - cache_read - cache_write).max(0);
    Usage {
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
    (payload.get("role").str() == Some("assistant"))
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
