//! How a call ended, from the text that the model was given.

use std::borrow::Cow;

use crate::base::keys::key;
use crate::logs::jsonl::Json;
use crate::logs::records::checks;
use crate::logs::records::listing::is_listing;
use crate::logs::records::tools::Outcome;

const REFUSALS: [&str; 2] = ["apply_patch verification failed", "failed to parse"];
const REJECTIONS: [&str; 3] = [
    "rejected by user",
    "exec command rejected by user",
    "patch rejected by user",
];
/// The harness's own notices are short, and come first.
const NOTICE_BYTES: usize = 600;

pub struct Output {
    pub call_key: i64,
    pub state: State,
    /// Output that may list files, as a search's does.
    pub listing: Option<String>,
    /// Of what the command printed, in case it was a check.
    pub ends: String,
}

pub enum State {
    Ended(Outcome),
    /// A poll that names this will say more.
    Running(Handle),
    /// With the exit codes that it printed.
    ScriptCompleted(Vec<i64>),
    ScriptFailed(Outcome),
}

/// A running process or script.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Handle {
    Session(i64),
    Cell(i64),
}

/// One string, or text blocks.
pub fn text(value: Json<'_>) -> Cow<'_, str> {
    let joined =
        || Vec::from_iter(value.items().filter_map(|block| block.get("text").str())).join("\n");
    value.str().map_or_else(|| joined().into(), Cow::from)
}

fn number_after(text: &str, label: &str) -> Option<i64> {
    let rest = text.split_once(label)?.1.trim_start();
    let end = rest
        .find(|c: char| !c.is_ascii_digit() && c != '-')
        .unwrap_or(rest.len());
    rest[..end].parse().ok()
}

fn refusal_or_rejection(text: &str) -> Option<Outcome> {
    let notice = &text[..text.floor_char_boundary(NOTICE_BYTES)];
    let is_rejected = notice
        .split_once("Rejected(")
        .is_some_and(|(_, why)| why.contains(REJECTIONS[0]));
    if is_rejected || REJECTIONS.iter().any(|start| notice.starts_with(start)) {
        Some(Outcome::Rejected)
    } else {
        REFUSALS
            .iter()
            .any(|start| notice.starts_with(start))
            .then_some(Outcome::Refused)
    }
}

/// Older versions, and scripts, give the output as a string within JSON.
fn ends_of(whole: &str, head: &str, body: &str) -> String {
    let printed = if head.len() < whole.len() {
        body
    } else {
        whole
    };
    let ends = checks::ends(printed);
    if printed.starts_with('{') {
        ends.replace("\\n", "\n")
            .replace("\\t", "\t")
            .replace("\\u001b", "\x1b")
            .replace("\"output\":\"", "\n")
    } else {
        ends
    }
}

pub fn read(payload: Json) -> Output {
    let whole = text(payload.get("output"));
    let whole = whole.trim_start();
    let (head, body) = whole
        .split_once("\nOutput:")
        .map_or((whole, ""), |(head, body)| (head, body.trim_start()));
    // The command is echoed first, and may itself hold any words.
    let labelled = |label: &str| {
        head.lines()
            .rev()
            .take(8)
            .filter(|line| line.starts_with(label))
            .find_map(|line| number_after(line, label))
    };
    let of_exit = |code| {
        State::Ended(if code == 0 {
            Outcome::Ok
        } else {
            Outcome::Failed
        })
    };
    let state = if head.starts_with("Script completed") {
        State::ScriptCompleted(
            body.split("\"exit_code\"")
                .skip(1)
                .filter_map(|rest| number_after(rest, ":"))
                .collect(),
        )
    } else if head.starts_with("Script failed") {
        let error = whole
            .rsplit_once("Script error:")
            .map_or(body, |(_, error)| error.trim_start());
        let is_refused = whole.contains(REFUSALS[0]).then_some(Outcome::Refused);
        State::ScriptFailed(
            refusal_or_rejection(error)
                .or(is_refused)
                .unwrap_or(Outcome::Failed),
        )
    } else if let Some(cell) = labelled("Script running with cell ID") {
        State::Running(Handle::Cell(cell))
    } else if let Some(session) = labelled("Process running with session ID") {
        State::Running(Handle::Session(session))
    } else if let Some(code) =
        labelled("Process exited with code").or_else(|| labelled("Exit code:"))
    {
        refusal_or_rejection(body)
            .filter(|_| code != 0 && body.starts_with(REFUSALS[0]))
            .map_or(of_exit(code), State::Ended)
    } else if let Some(code) = whole
        .rsplit_once("\"metadata\"")
        .filter(|_| whole.starts_with('{'))
        .and_then(|(_, rest)| number_after(rest, "\"exit_code\":"))
    {
        of_exit(code)
    } else if head.contains("aborted by user") && head.len() < NOTICE_BYTES {
        State::Ended(Outcome::Cancelled)
    } else {
        let has_failed = ["exec_command failed", "write_stdin failed"]
            .iter()
            .any(|start| head.starts_with(start));
        State::Ended(refusal_or_rejection(head).unwrap_or(if has_failed {
            Outcome::Failed
        } else {
            Outcome::Ok
        }))
    };
    Output {
        call_key: key(payload.get("call_id").str().unwrap_or_default()),
        state,
        ends: ends_of(whole, head, body),
        listing: is_listing(body.as_bytes()).then(|| body.to_owned()),
    }
}
