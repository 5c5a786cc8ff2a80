//! One `assistant` line: a part of a response, with the usage of the whole.

use super::{content, thinking, tools, usage};
use crate::base::keys::{combine, key};
use crate::logs::jsonl::Json;
use crate::logs::records::names::Names;
use crate::logs::records::notes::{FIVE_HOUR_LIMIT, Note, NoteKind, WEEKLY_LIMIT};
use crate::logs::records::rules::Rules;
use crate::logs::records::{Block, Body, Envelope, Provider, ResponseLine, Tier};

/// A gateway's id of this length has room to be random.
const RANDOM_ID_BYTES: usize = 20;
/// Before the id of the response that a line was cut from.
const CUT_PREFIX: &str = "msg_cut_";
/// In the text of the service's own throttle, which has the status of a usage limit.
const THROTTLE: [&str; 3] = ["not your usage limit", "temporarily limiting", "high load"];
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

/// Calls that belong to no response go to `before`.
pub fn read(
    line: Json,
    envelope: &Envelope,
    rules: &Rules,
    names: &mut Names,
    before: &mut Vec<Body>,
) -> Body {
    let [
        message,
        is_error,
        request_id,
        is_unmetered,
        skill,
        subagent,
        effort,
        cost,
    ] = line.get_all([
        "message",
        "isApiErrorMessage",
        "requestId",
        "isUnmetered",
        "attributionSkill",
        "attributionAgent",
        "effort",
        "costUSD",
    ]);
    let [model, id, usage, content, stop_reason, diagnostics] = message.get_all([
        "model",
        "id",
        "usage",
        "content",
        "stop_reason",
        "diagnostics",
    ]);
    let provider = provider([id, model, request_id], &envelope.cli_version);
    let (model, id) = (model.name(), id.name());
    if is_error.is_true() {
        return Body::ApiError {
            is_service_fault: is_service_fault(line),
        };
    }
    if model == Some("<synthetic>") || !message.is_object() {
        return Body::Other;
    }
    let cut_from = id.and_then(|id| id.strip_prefix(CUT_PREFIX));
    let request_id = request_id.name().filter(|_| cut_from.is_none());
    let request_key = request_id.map(key);
    let message_key = cut_from.or(id).map(key).or(request_key).or(envelope.uuid);
    let message_key = message_key.unwrap_or(envelope.timestamp.0);

    let text = |text: &str| rules.reply(text);
    let mut blocks = Vec::from_iter(content.str().map(text));
    for (index, block) in (0..).zip(content.items()) {
        match block.get("type").str() {
            Some("text") => blocks.extend(block.get("text").str().map(text)),
            Some("thinking")
                if block
                    .get("signature")
                    .str()
                    .is_some_and(thinking::is_narration) =>
            {
                blocks.extend(block.get("thinking").name().map(text));
            }
            Some("thinking" | "redacted_thinking") => blocks.push(thought(index, block)),
            Some("tool_use") => {
                let unnamed = || combine(&[message_key, envelope.uuid.unwrap_or(0), index]);
                let id = block.get("id").name().map_or_else(unnamed, key);
                blocks.push(Block::ToolUse(tools::read_use(
                    id, block, envelope, rules, names,
                )));
            }
            _ => {}
        }
    }

    // Such a line was never billed, unless it is the rest of a response that was cut in two.
    if is_unmetered.is_true() && cut_from.is_none() {
        before.extend(blocks.into_iter().filter_map(|block| match block {
            Block::ToolUse(call) => Some(Body::Call(call)),
            _ => None,
        }));
        return Body::Other;
    }
    let [cache_miss_reason, skill, subagent] = [
        diagnostics.get("cache_miss_reason").get("type"),
        skill,
        subagent,
    ]
    .map(|value| value.name().map(|name| names.label(Some(name))));
    let billed = usage::read(message, names);
    Body::Response(Box::new(ResponseLine {
        message_key,
        request_key,
        advisors: billed.of_other_models,
        has_bad_count: billed.has_bad_count,
        model: names.label(model),
        effort: names.label(effort.name().or_else(|| message.get("effort").name())),
        provider,
        tokens: billed.tokens,
        passes: billed.passes,
        thinking_tokens: usage::count(usage.get("output_tokens_details").get("thinking_tokens")),
        logged_cost_usd: cost.number().filter(|cost| (0.0..1e9).contains(cost)),
        tier: Tier::named(usage.get("speed").str().unwrap_or_default()),
        is_us_only: usage
            .get("inference_geo")
            .str()
            .is_some_and(|geo| geo.eq_ignore_ascii_case("us")),
        has_unique_id: id.is_none_or(|id| id.starts_with("msg_") || id.len() >= RANDOM_ID_BYTES),
        has_stop_reason: !stop_reason.is_null(),
        is_cut_off: stop_reason.str() == Some("max_tokens"),
        is_fallback: billed.is_fallback,
        has_cache_lifetimes: usage.get("cache_creation").is_object(),
        cache_miss_reason,
        skill,
        subagent,
        blocks,
    }))
}

fn provider(names: [Json; 3], cli_version: &str) -> Provider {
    let [id, model, request] = names.map(|of| of.str().unwrap_or_default());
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

pub fn limit_hit(line: Json) -> Option<Note> {
    line.get("isApiErrorMessage").is_true().then_some(())?;
    let text = content::texts(line.get("message").get("content"))
        .next()?
        .to_lowercase();
    let says = |words: &[&str]| words.iter().any(|words| text.contains(words));
    let is_throttle = says(&THROTTLE) || (says(&["api error"]) && !says(&["usage limit"]));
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
    let text = content::texts(line.get("message").get("content"))
        .next()
        .unwrap_or_default()
        .to_lowercase();
    let says = |words: &[&str]| words.iter().any(|words| text.contains(words));
    let is_by_status = line
        .get("apiErrorStatus")
        .number()
        .map(|status| status >= 500.0);
    says(&THROTTLE) || is_by_status.unwrap_or(text.contains("error: 5") || !says(&OWN_TROUBLE))
}

fn thought(index: i64, block: Json) -> Block {
    let [text, signature, data] =
        ["thinking", "signature", "data"].map(|field| block.get(field).str().unwrap_or_default());
    Block::Thinking {
        key: combine(&[key(text), key(signature), key(data), index]),
        is_hidden: text.trim().is_empty(),
        signature_chars: signature.len() as i64,
    }
}
