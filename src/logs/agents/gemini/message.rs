//! One message of a chat.

use super::tools;
use crate::base::keys::{combine, key};
use crate::base::text::opens_with_any;
use crate::logs::agents::transcript::{self, Part, Reply, Said};
use crate::logs::jsonl::{Damage, Json};
use crate::logs::records::{ResponseLine, Tokens};

/// What the CLI says in the person's name.
const HARNESS_OPENINGS: [&str; 5] = [
    "<session_context>",
    "<hook_context>",
    "<state_snapshot>",
    "System: ",
    "Please continue.",
];
const ATTACHED: &str = "--- Content from referenced ";

pub struct Message {
    pub id: Option<i64>,
    /// 0 where it has no time of its own.
    pub at: i64,
    pub said: Vec<Said>,
    /// A turn of the model's that the CLI wrote itself.
    pub is_made_up: bool,
}

impl Message {
    pub fn untimed(said: Said) -> Self {
        Self {
            id: None,
            at: 0,
            said: vec![said],
            is_made_up: false,
        }
    }
}

pub fn read(json: Json, found: &mut Vec<Message>) -> Result<(), Damage> {
    let [id, kind, content, model, tokens] =
        json.get_all(["id", "type", "content", "model", "tokens"]);
    let at = json
        .get("timestamp")
        .timestamp_ms()
        .ok_or(Damage::NoTimestamp)?;
    let (id, text) = (id.name().map(key), transcript::text(content));
    let is_made_up = kind.is("gemini")
        && model.is_null()
        && tokens.is_null()
        && !json.get("toolCalls").is_present();
    let mut outcome = Ok(());
    let said = match kind.text() {
        "user" => prompt(json, &text),
        "gemini" if is_made_up => vec![Said::Rewound],
        "gemini" => {
            let reply = reply(json, text, combine(&[id.unwrap_or(0), at]));
            if reply.line.has_bad_count {
                outcome = Err(Damage::BadTokenCount);
            }
            vec![Said::Reply(Box::new(reply))]
        }
        "error" if text.contains("API Error") => vec![Said::failure(None, &text)],
        "info" if text.starts_with("Request cancelled") => vec![Said::Interrupt],
        _ => Vec::new(),
    };
    found.push(Message {
        id,
        at,
        said,
        is_made_up,
    });
    outcome
}

fn prompt(json: Json, sent: &str) -> Vec<Said> {
    let (own, attached) = sent.split_once(ATTACHED).unwrap_or((sent, ""));
    let typed = Some(transcript::text(json.get("displayContent"))).filter(|text| !text.is_empty());
    let typed = typed.as_deref().unwrap_or(own).trim();
    let is_command = typed.starts_with('/') && !typed.contains(char::is_whitespace);
    let mut parts = json.get("content").items();
    let is_result = parts.any(|part| part.get("functionResponse").is_present());
    if is_command || is_result || opens_with_any(typed, &HARNESS_OPENINGS) {
        return Vec::new();
    }
    let files = attached
        .lines()
        .filter_map(|line| line.strip_prefix("Content from @")?.strip_suffix(':'));
    let shown = files.map(|path| Said::Shown(path.into()));
    shown.chain(Said::prompt(typed, false)).collect()
}

/// Input has the cached tokens in it, and output leaves out the thoughts.
fn reply(json: Json, text: String, message_key: i64) -> Reply {
    let (tokens, mut has_bad_count) = (json.get("tokens"), false);
    let logged = tokens.get_all(["input", "output", "cached", "thoughts", "tool"]);
    let [input, output, cached, thoughts, tool] =
        logged.map(|count| count.tokens(&mut has_bad_count).unwrap_or(0));
    // A thought is logged as several headed summaries.
    let has_thought = json.get("thoughts").items().next().is_some();
    let thought = has_thought.then_some(Part::Thinking {
        is_hidden: false,
        signature_chars: 0,
    });
    let calls = json
        .get("toolCalls")
        .items()
        .map(|call| Part::Call(tools::read(call).into()));
    Reply {
        line: ResponseLine {
            message_key,
            tokens: Tokens {
                input: (input - cached).max(0) + tool,
                output: output + thoughts,
                cache_read: cached,
                ..Tokens::default()
            },
            thinking_tokens: Some(thoughts).filter(|tokens| *tokens > 0),
            has_bad_count,
            ..ResponseLine::default()
        },
        model: json.get("model").text().into(),
        is_unfinished: tokens.is_null() && text.is_empty(),
        parts: thought
            .into_iter()
            .chain([Part::Text(text)])
            .chain(calls)
            .collect(),
        ..Reply::default()
    }
}
