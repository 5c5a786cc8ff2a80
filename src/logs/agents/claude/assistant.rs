//! One `assistant` line: a part of a response, with the usage of the whole.

use super::{content, models, thinking, tools, usage};
use crate::base::keys::{combine, key};
use crate::base::text::has_any;
use crate::logs::jsonl::Json;
use crate::logs::records::names::Names;
use crate::logs::records::rules::Rules;
use crate::logs::records::{Block, Envelope, Payload, Provider, ResponseLine};

/// A gateway's id of this length has room to be random.
const RANDOM_ID_BYTES: usize = 20;
/// Before the id of the response that a line was cut from.
const CUT_PREFIX: &str = "msg_cut_";
/// In the text of the service's own throttle, which has the status of a usage limit.
pub const THROTTLE: [&str; 3] = ["not your usage limit", "temporarily limiting", "high load"];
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
    before: &mut Vec<Payload>,
) -> Payload {
    let [message, request_id, is_error, is_unmetered] =
        line.get_all(["message", "requestId", "isApiErrorMessage", "isUnmetered"]);
    let [model, id, content, stop_reason] =
        message.get_all(["model", "id", "content", "stop_reason"]);
    let provider = provider([id, model, request_id], &envelope.cli_version);
    let (model, id) = (model.name(), id.name());
    if is_error.is_true() {
        return Payload::ApiError {
            is_service_fault: is_service_fault(line),
        };
    }
    if model == Some("<synthetic>") || !message.is_object() {
        return Payload::Other;
    }
    let cut_from = id.and_then(|id| id.strip_prefix(CUT_PREFIX));
    let request_id = request_id.name().filter(|_| cut_from.is_none());
    let request_key = request_id.map(key);
    let message_key = cut_from.or(id).map(key).or(request_key).or(envelope.uuid);
    let message_key = message_key.unwrap_or(envelope.timestamp.0);

    let text = |text: &str| rules.reply(text);
    let mut blocks = Vec::from_iter(content.str().map(text));
    let mut opens_fallback = false;
    for (index, block) in (0..).zip(content.items()) {
        match block.get("type").str() {
            Some("text") => blocks.extend(block.get("text").str().map(text)),
            Some("thinking") if thinking::is_narration(block.get("signature").text()) => {
                blocks.extend(block.get("thinking").name().map(text));
            }
            Some("thinking" | "redacted_thinking") => blocks.push(thought(index, block)),
            Some("tool_use") => {
                let unnamed = || combine(&[message_key, envelope.uuid.unwrap_or(0), index]);
                let id = block.get("id").name().map_or_else(unnamed, key);
                let call = tools::read_use(id, block, envelope, rules, names);
                blocks.push(Block::ToolUse(call));
            }
            Some("fallback") => opens_fallback = true,
            _ => {}
        }
    }

    // Such a line was never billed, unless it is the rest of a response that was cut in two.
    if is_unmetered.is_true() && cut_from.is_none() {
        before.extend(blocks.into_iter().filter_map(|block| match block {
            Block::ToolUse(call) => Some(Payload::Call(call)),
            _ => None,
        }));
        return Payload::Other;
    }
    let [skill, subagent, effort, cost, requested] = line.get_all([
        "attributionSkill",
        "attributionAgent",
        "effort",
        "costUSD",
        "requestedModel",
    ]);
    let bare_model = names.bare_model(model.unwrap_or_default(), models::key);
    let usage = usage::read(message, names);
    let reason = message.get("diagnostics").get("cache_miss_reason");
    let [cache_miss_reason, skill, subagent] =
        [reason.get("type"), skill, subagent].map(|value| names.logged(value.name()));
    Payload::Response(Box::new(ResponseLine {
        message_key,
        request_key,
        model: names.label(model),
        requested_model: names.logged(requested.name()),
        is_rerouted: requested.name().is_some_and(|asked| {
            models::is_another(&names.bare_model(asked, models::key), &bare_model)
        }),
        bare_model,
        is_fallback: opens_fallback || usage.is_fallback,
        effort: names.label(effort.name().or_else(|| message.get("effort").name())),
        provider,
        logged_cost_usd: cost.number().filter(|cost| (0.0..1e9).contains(cost)),
        has_unique_id: id.is_none_or(|id| id.starts_with("msg_") || id.len() >= RANDOM_ID_BYTES),
        has_stop_reason: !stop_reason.is_null(),
        is_cut_off: stop_reason.is("max_tokens"),
        cache_miss_reason,
        skill,
        subagent,
        blocks,
        ..usage
    }))
}

fn provider(names: [Json; 3], cli_version: &str) -> Provider {
    let [id, model, request] = names.map(Json::text);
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

/// In lower case.
pub fn error_text(line: Json) -> Option<String> {
    let mut texts = content::texts(line.get("message").get("content"));
    texts.next().map(str::to_lowercase)
}

fn is_service_fault(line: Json) -> bool {
    let text = error_text(line).unwrap_or_default();
    let by_text = text.contains("error: 5") || !has_any(&text, &OWN_TROUBLE);
    let status = line.get("apiErrorStatus").number();
    has_any(&text, &THROTTLE) || status.map_or(by_text, |status| status >= 500.0)
}

fn thought(index: i64, block: Json) -> Block {
    let [text, signature, data] =
        ["thinking", "signature", "data"].map(|field| block.get(field).text());
    Block::Thinking {
        key: combine(&[key(text), key(signature), key(data), index]),
        is_hidden: text.trim().is_empty(),
        signature_chars: signature.len() as i64,
    }
}
