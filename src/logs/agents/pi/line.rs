//! One line of a log, read without knowing any other line.

use std::sync::LazyLock;

use regex::Regex;

use super::tools::{self, Answer};
use crate::base::keys::{combine, key};
use crate::logs::agents::transcript::{self, Opening, Part, Reply, Said, provider};
use crate::logs::jsonl::{Damage, Json};
use crate::logs::records::{ResponseLine, Tokens};

/// What pi puts into a prompt for an `@file` or a `/skill`.
static INSERTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)<file name="([^"]+)">.*?</file>|^<skill name=".*?</skill>"#).unwrap()
});

#[derive(Default)]
pub struct Line {
    pub at: i64,
    pub id: Option<i64>,
    /// `None` for a root, and in the first format, which has no branches.
    pub parent: Option<i64>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub said: Vec<Said>,
    pub answer: Option<Answer>,
}

/// By its header, or by a response if that is damaged.
pub fn is_pi(line: Json) -> bool {
    let message = line.get("message");
    match line.get("type").text() {
        "session" => line.get("id").is_present() && line.get("cwd").is_present(),
        "message" => message.get("usage").get("cacheRead").is_present(),
        _ => false,
    }
}

pub fn read(json: Json, lines: &mut Vec<Line>) -> Result<(), Damage> {
    let [kind, id, parent, message] = json.get_all(["type", "id", "parentId", "message"]);
    let at = json
        .get("timestamp")
        .timestamp_ms()
        .or(message.get("timestamp").epoch_ms());
    let owned = |name| json.get(name).name().map(str::to_owned);
    let mut line = Line {
        at: at.ok_or(Damage::NoTimestamp)?,
        id: id.name().filter(|_| !kind.is("session")).map(key),
        parent: parent.name().map(key),
        model: owned("modelId"),
        effort: owned("thinkingLevel"),
        ..Line::default()
    };
    let (said, at) = (&mut line.said, line.at);
    match (kind.text(), message.get("role").text()) {
        ("session", _) => said.push(Said::Opened(Opening {
            session_id: owned("id"),
            cwd: owned("cwd"),
            instructions: "AGENTS.md",
            ..Opening::default()
        })),
        ("session_info", _) => said.extend(owned("name").map(Said::Title)),
        ("compaction" | "branch_summary", _) => {
            said.extend(chore(json, kind.text(), at));
            said.push(Said::Rewound);
        }
        ("usage", _) => said.extend(chore(json, json.get("kind").text(), at)),
        (_, "user") => {
            let text = transcript::text(message.get("content"));
            let files = INSERTED
                .captures_iter(&text)
                .filter_map(|found| found.get(1));
            said.extend(files.map(|path| Said::Shown(path.as_str().into())));
            said.extend(Said::prompt(&INSERTED.replace_all(&text, ""), false));
        }
        (_, "assistant") => {
            said.extend(response(message, at).map(|reply| Said::Reply(Box::new(reply))));
            said.extend(match message.get("stopReason").text() {
                "aborted" => Some(Said::Interrupt),
                "error" => Some(Said::failure(None, message.get("errorMessage").text())),
                _ => None,
            });
        }
        (_, "toolResult") => {
            said.extend(subagents(message, at));
            if said.is_empty() {
                said.extend(chore(message, message.get("toolName").text(), at));
            }
            line.answer = Some(Answer::new(message));
        }
        _ => {}
    }
    let has_bad_count =
        |said: &Said| matches!(said, Said::Reply(reply) if reply.line.has_bad_count);
    let is_short = line.said.iter().any(has_bad_count);
    lines.push(line);
    if is_short {
        Err(Damage::BadTokenCount)
    } else {
        Ok(())
    }
}

/// Input leaves out the cache, and output has the reasoning in it.
fn metered(message: Json, at: i64) -> Reply {
    let (usage, mut has_bad_count) = (message.get("usage"), false);
    let logged = usage.get_all([
        "input",
        "output",
        "cacheRead",
        "cacheWrite",
        "cacheWrite1h",
        "reasoning",
    ]);
    let logged = logged.map(|count| count.tokens(&mut has_bad_count));
    let counts = logged.map(|count| count.unwrap_or(0));
    let [
        input,
        output,
        cache_read,
        cache_write,
        long_lived,
        reasoning,
    ] = counts;
    // Before 0.63, Google's input had the cache in it, and the total shows that.
    let has_cache_in_input =
        input >= cache_read && usage.get("totalTokens").number() == Some((input + output) as f64);
    let input = input - if has_cache_in_input { cache_read } else { 0 };
    let sent = message.get("timestamp").epoch_ms();
    let owned = |name| message.get(name).name().map(str::to_owned);
    let line = ResponseLine {
        // An entry's id is only its own in one file, and a subagent's messages have none in their parent's.
        message_key: combine(&[sent.unwrap_or(at), combine(&counts)]),
        tokens: Tokens {
            input,
            output,
            cache_write,
            cache_write_1h: long_lived.min(cache_write),
            cache_read,
        },
        has_cache_lifetimes: logged[4].is_some(),
        thinking_tokens: Some(reasoning).filter(|tokens| *tokens > 0),
        logged_cost_usd: usage
            .get("cost")
            .get("total")
            .number()
            .filter(|usd| *usd > 0.0 && *usd < 1e9),
        provider: provider(message.get("provider").text()),
        is_cut_off: message.get("stopReason").is("length"),
        has_bad_count,
        ..ResponseLine::default()
    };
    Reply {
        line,
        model: owned("model").unwrap_or_default(),
        effort: owned("thinkingLevel"),
        request_id: owned("responseId"),
        sent,
        ..Reply::default()
    }
}

/// `None` for a request that failed or was stopped before anything was counted. Its calls never ran.
fn response(message: Json, at: i64) -> Option<Reply> {
    let mut reply = metered(message, at);
    let is_broken = matches!(message.get("stopReason").text(), "aborted" | "error");
    let part = |block: Json| match block.get("type").str()? {
        "text" => Some(Part::Text(block.get("text").text().into())),
        "thinking" => {
            let [text, signature] = block
                .get_all(["thinking", "thinkingSignature"])
                .map(Json::text);
            let shown = if block.get("redacted").is_true() {
                ""
            } else {
                text
            };
            Some(Part::thinking(&reply.model, shown, signature))
        }
        "toolCall" if !is_broken => Some(Part::Call(tools::call(block).into())),
        _ => None,
    };
    reply.parts = message.get("content").items().filter_map(part).collect();
    (!is_broken || reply.line.tokens != Tokens::default()).then_some(reply)
}

/// Tokens that were spent beside the conversation, as on a summary.
fn chore(entry: Json, name: &str, at: i64) -> Option<Said> {
    let reply = metered(entry, at);
    (reply.line.tokens != Tokens::default()).then(|| aside(reply, name))
}

/// The extension for subagents keeps their messages in its result.
fn subagents(result: Json, at: i64) -> Vec<Said> {
    let mut said = Vec::new();
    for run in result.get("details").get("results").items() {
        let mut replies: Vec<Reply> = Vec::new();
        for message in run.get("messages").items() {
            match (message.get("role").text(), replies.last_mut()) {
                ("assistant", _) => replies.extend(response(message, at)),
                ("toolResult", Some(reply)) => Answer::new(message).settle(reply, at),
                _ => {}
            }
        }
        let name = run.get("agent").name().unwrap_or("subagent");
        said.extend(replies.into_iter().map(|reply| aside(reply, name)));
    }
    said
}

fn aside(reply: Reply, name: &str) -> Said {
    Said::Reply(Box::new(Reply {
        is_aside: true,
        works_for: Some(name.to_owned()),
        ..reply
    }))
}
