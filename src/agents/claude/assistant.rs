//! One `assistant` line: a part of a response, with the usage of the whole.

use super::{content, tools};
use crate::jsonl::Json;
use crate::keys::{combine, key};
use crate::records::names::Names;
use crate::records::notes::{FIVE_HOUR_LIMIT, Note, NoteKind, WEEKLY_LIMIT};
use crate::records::{Block, Body, Envelope, Provider, ResponseLine, Tokens};
use crate::text::phrases::{Phrases, Speaker};
use crate::text::pushback::Ending;

/// Far above any context window, and low enough that sums cannot overflow.
const MAX_TOKENS: f64 = 1e12;
/// A gateway's id of this length has room to be random.
const RANDOM_ID_BYTES: usize = 20;
/// In the text of an error that the account or the request caused.
const OWN_TROUBLE: [&str; 10] = [
    "error: 4",
    "limit",
    "usage",
    "login",
    "logged in",
    "api key",
    "credit",
    "account",
    "too long",
    "too large",
];

pub(super) fn read(line: Json, envelope: &Envelope, phrases: &Phrases, names: &mut Names) -> Body {
    let message = line.get("message");
    let model = message.get("model").name();
    if line.get("isApiErrorMessage").is_true() {
        return Body::ApiError {
            is_service_fault: is_service_fault(line),
        };
    }
    if model == Some("<synthetic>") || !message.is_object() {
        return Body::Other;
    }
    let usage = message.get("usage");
    let request_key = line.get("requestId").name().map(key);
    let message_key = message
        .get("id")
        .name()
        .map(key)
        .or(request_key)
        .or(envelope.uuid);
    let message_key = message_key.unwrap_or(envelope.timestamp.0);

    let content = message.get("content");
    let text = |text: &str| Block::Text {
        key: key(text),
        words: text.split_ascii_whitespace().count() as i32,
        ending: Ending::of(text),
        matches: phrases.find(Speaker::Model, text),
    };
    let mut blocks = Vec::from_iter(content.str().map(text));
    for (index, block) in (0..).zip(content.items()) {
        match block.get("type").str() {
            Some("text") => blocks.extend(block.get("text").str().map(text)),
            Some("thinking" | "redacted_thinking") => blocks.push(thinking(index, block)),
            Some("tool_use") => {
                let unnamed = || combine(&[message_key, envelope.uuid.unwrap_or(0), index]);
                let id = block.get("id").name().map_or_else(unnamed, key);
                blocks.push(Block::ToolUse(tools::read_use(
                    id,
                    block,
                    envelope.cwd.as_deref(),
                    names,
                )));
            }
            _ => {}
        }
    }

    let iterations = || usage.get("iterations").items();
    let is_a = |step: &Json, kind| step.get("type").str() == Some(kind);
    let fallback = iterations().position(|step| is_a(&step, "fallback_message"));
    let first_attempts = iterations().take(fallback.unwrap_or(0)).filter(|step| {
        is_a(step, "message")
            && step
                .get("model")
                .name()
                .is_some_and(|other| Some(other) != model)
    });
    let advisors = iterations()
        .filter(|step| is_a(step, "advisor_message"))
        .chain(first_attempts);
    let [cache_miss_reason, skill, subagent] = [
        message
            .get("diagnostics")
            .get("cache_miss_reason")
            .get("type"),
        line.get("attributionSkill"),
        line.get("attributionAgent"),
    ]
    .map(|value| value.name().map(|name| names.label(Some(name))));
    let (own_tokens, mut has_bad_count) = tokens(usage);
    let advisor = |step: Json| {
        let (tokens, is_bad) = tokens(step);
        has_bad_count |= is_bad;
        (names.label(step.get("model").name().or(model)), tokens)
    };
    Body::Response(Box::new(ResponseLine {
        message_key,
        request_key,
        advisors: advisors.map(advisor).collect(),
        has_bad_count,
        model: names.label(model),
        effort: names.label(
            line.get("effort")
                .name()
                .or_else(|| message.get("effort").name()),
        ),
        provider: provider(line, &envelope.cli_version),
        tokens: own_tokens,
        thinking_tokens: count(usage.get("output_tokens_details").get("thinking_tokens")),
        logged_cost_usd: line
            .get("costUSD")
            .number()
            .filter(|cost| (0.0..1e9).contains(cost)),
        is_fast: usage.get("speed").str() == Some("fast"),
        is_us_only: usage
            .get("inference_geo")
            .str()
            .is_some_and(|geo| geo.eq_ignore_ascii_case("us")),
        has_unique_id: message
            .get("id")
            .name()
            .is_none_or(|id| id.starts_with("msg_") || id.len() >= RANDOM_ID_BYTES),
        has_stop_reason: !message.get("stop_reason").is_null(),
        is_cut_off: message.get("stop_reason").str() == Some("max_tokens"),
        is_fallback: fallback.is_some(),
        has_cache_lifetimes: usage.get("cache_creation").is_object(),
        cache_miss_reason,
        skill,
        subagent,
        blocks,
    }))
}

fn provider(line: Json, cli_version: &str) -> Provider {
    let [id, model] = line.get("message").get_all(["id", "model"]);
    let [id, model, request] =
        [id, model, line.get("requestId")].map(|of| of.str().unwrap_or_default());
    let is_marked = |mark| id.contains(mark) || request.contains(mark);
    if is_marked("_bdrk_") || model.contains("anthropic.claude") || model.starts_with("arn:aws") {
        Provider::Bedrock
    } else if is_marked("_vrtx_") || model.contains('@') {
        Provider::Vertex
    } else if model.is_empty() {
        Provider::Unknown
    } else if !model.starts_with("claude-") || model.contains(['.', '/']) {
        Provider::Gateway
    } else if !request.is_empty() {
        Provider::FirstParty
    } else if cli_version.starts_with("0.") || cli_version == "unknown" {
        // The first versions logged no request id.
        Provider::Unknown
    } else {
        Provider::Gateway
    }
}

/// The service's own throttle has the same status, and is no usage limit.
pub(super) fn limit_hit(line: Json) -> Option<Note> {
    line.get("isApiErrorMessage").is_true().then_some(())?;
    let text = content::texts(line.get("message").get("content"))
        .next()?
        .to_lowercase();
    let says = |words: &[&str]| words.iter().any(|words| text.contains(words));
    let is_throttle =
        says(&["not your usage limit"]) || (says(&["api error"]) && !says(&["usage limit"]));
    let is_limit = line.get("error").str() == Some("rate_limit")
        || says(&[
            "usage limit",
            "hour limit",
            "weekly limit",
            "hit your",
            "extra usage",
        ]);
    let limits = [
        (FIVE_HOUR_LIMIT, &["session limit", "5-hour"][..]),
        (WEEKLY_LIMIT, &["weekly"]),
        ("spend", &["spend limit"]),
        ("extra_usage", &["extra usage", "usage credits"]),
    ];
    let name = limits
        .iter()
        .find(|limit| says(limit.1))
        .map_or("usage", |limit| limit.0);
    (is_limit && !is_throttle).then(|| Note::new(NoteKind::LimitHit, name.into(), 0))
}

fn is_service_fault(line: Json) -> bool {
    if let Some(status) = line.get("apiErrorStatus").number() {
        return status >= 500.0;
    }
    let text = content::texts(line.get("message").get("content"))
        .next()
        .unwrap_or_default()
        .to_lowercase();
    text.contains("error: 5") || !OWN_TROUBLE.iter().any(|sign| text.contains(sign))
}

fn thinking(index: i64, block: Json) -> Block {
    let [text, signature, data] =
        ["thinking", "signature", "data"].map(|field| block.get(field).str().unwrap_or_default());
    Block::Thinking {
        key: combine(&[key(text), key(signature), key(data), index]),
        is_hidden: text.trim().is_empty(),
        signature_chars: signature.len() as i64,
    }
}

fn count(value: Json) -> Option<i64> {
    value
        .number()
        .filter(|count| (0.0..=MAX_TOKENS).contains(count))
        .map(|count| count as i64)
}

/// The counts, and whether any that was given had to be left out.
fn tokens(usage: Json) -> (Tokens, bool) {
    let [input, output, cache_write, cache_read, split] = usage.get_all([
        "input_tokens",
        "output_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
        "cache_creation",
    ]);
    let [five_minutes, one_hour] =
        split.get_all(["ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens"]);
    let mut has_bad_count = !usage.is_null() && !usage.is_object();
    let mut read = |value: Json| {
        let count = count(value);
        has_bad_count |= count.is_none() && !value.is_null();
        count
    };
    let [input, output, cache_read, five_minutes, one_hour] =
        [input, output, cache_read, five_minutes, one_hour].map(|value| read(value).unwrap_or(0));
    let cache_write = read(cache_write).unwrap_or(five_minutes + one_hour);
    let tokens = Tokens {
        input,
        output,
        cache_write,
        cache_write_1h: one_hour.min(cache_write),
        cache_read,
    };
    (tokens, has_bad_count)
}
