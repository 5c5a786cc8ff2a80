//! Who is speaking on a `user` line. Most of them are not a person.

use super::content::{INTERRUPT_MARKER, STOP_NOTICES, result_blocks, texts};
use super::tools;
use crate::base::text::opens_with_any;
use crate::logs::jsonl::Json;
use crate::logs::records::Choice;

const PLAN_MARKER: &str = "Implement the following plan:";
const SUMMARY_MARKER: &str = "This session is being continued";
const HARNESS_OPENINGS: [&str; 8] = [
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "Caveat: The messages below",
    "Operation stopped by hook",
    "Stop hook feedback",
];
const RELAY_OPENINGS: [&str; 3] = [
    "<teammate-message",
    "Another Claude session sent a message",
    "<scheduled-task",
];
/// Apps such as Conductor put this around what they add to a person's first prompt.
const APP_WRAPPER: &str = "<system_instruction";
const WRAPPERS: [&str; 3] = ["<ide_", APP_WRAPPER, "<system-reminder"];

#[derive(Debug, PartialEq)]
pub enum Said {
    Prompt(String),
    /// The arguments of a slash command.
    Command(String),
    /// Typed when rejecting a call. It is the person's, but starts no turn.
    Feedback(String),
    /// The CLI answered a command itself, and the person thereby chose these settings.
    Answered(Vec<Choice>),
    Automated,
    Relayed,
    PlanAccepted,
    Summary,
    Interrupt,
    Nothing,
}

/// Whether a prompt came through the SDK, with nothing to say that a person typed it.
pub fn is_from_program(line: Json) -> bool {
    let origins = [
        line.get("attachment").get("origin").get("kind"),
        line.get("origin").get("kind"),
        line.get("turnOrigin"),
    ];
    let entrypoint = line.get("entrypoint").text();
    match origins.into_iter().find_map(Json::str) {
        Some(origin) => origin != "human",
        None if ["claude-desktop", "claude-vscode", "local-agent"].contains(&entrypoint) => false,
        None => line.get("promptSource").is("sdk") || is_sdk(entrypoint),
    }
}

pub fn is_wrapped_by_app(line: Json) -> bool {
    texts(line.get("message").get("content")).any(|text| text.trim_start().starts_with(APP_WRAPPER))
}

fn is_sdk(entrypoint: &str) -> bool {
    entrypoint.starts_with("sdk-")
}

pub fn is_from_sdk(line: Json) -> bool {
    line.get("entrypoint").str().is_some_and(is_sdk)
}

/// Whether a program drives the session whose hook started this process.
pub fn is_run_by_program() -> bool {
    std::env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entrypoint| is_sdk(&entrypoint))
}

pub fn read(line: Json) -> Said {
    let content = line.get("message").get("content");
    if line.get("isCompactSummary").is_true() {
        return Said::Summary;
    }
    if line.get("isMeta").is_true() {
        return Said::Nothing;
    }
    if texts(content).any(|text| text.trim_start().starts_with(INTERRUPT_MARKER)) {
        return match line.get("interruptedByShutdown").is_true() {
            true => Said::Nothing,
            false => Said::Interrupt,
        };
    }
    if result_blocks(line).next().is_some() {
        let feedback = result_blocks(line).find_map(tools::rejection_feedback);
        return feedback.map_or(Said::Nothing, |text| Said::Feedback(text.to_owned()));
    }
    typed(line, line.get("origin"), content)
}

/// A prompt typed while the model was still working.
pub fn read_queued(line: Json) -> Said {
    let queued = line.get("attachment");
    if queued.get("commandMode").str() != Some("prompt") || queued.get("isMeta").is_true() {
        return Said::Nothing;
    }
    let own = Some(queued.get("origin")).filter(|origin| !origin.is_null());
    let origin = own.unwrap_or(line.get("origin"));
    typed(line, origin, queued.get("prompt"))
}

fn typed(line: Json, origin: Json, content: Json) -> Said {
    let parts: Vec<_> = texts(content).map(without_wrappers).collect();
    let joined = parts.join("\n");
    let text = joined.trim();
    let opens_with = |openings: &[&str]| opens_with_any(text, openings);
    let origin = origin.get("kind").str();
    let is_human = origin.or(line.get("turnOrigin").str()) == Some("human");
    if opens_with(&RELAY_OPENINGS) {
        Said::Relayed
    } else if origin.is_some_and(|kind| kind != "human") {
        Said::Nothing
    } else if opens_with(&["<local-command-std", "<command-name>", "<command-message>"]) {
        read_command(text)
    } else if text.starts_with(PLAN_MARKER) {
        Said::PlanAccepted
    } else if text.starts_with(SUMMARY_MARKER) {
        Said::Summary
    } else if text.is_empty() || opens_with(&HARNESS_OPENINGS) || opens_with(&STOP_NOTICES) {
        Said::Nothing
    } else if !is_human && line.get("promptSource").is("system") {
        Said::Automated
    } else {
        Said::Prompt(text.to_owned())
    }
}

/// A slash command, the CLI's own answer to one, or both.
pub fn read_command(text: &str) -> Said {
    let inside = |tag: &str| {
        let (_, rest) = text.split_once(&format!("<{tag}>"))?;
        Some(rest.split(&format!("</{tag}>")).next()?.trim())
    };
    let answer = inside("local-command-stdout").or_else(|| inside("local-command-stderr"));
    if let Some(answer) = answer {
        let first_line = answer.lines().next().unwrap_or_default();
        return Said::Answered(choices_in(&first_line.to_lowercase()));
    }
    let arguments = inside("command-args").unwrap_or_default();
    match (inside("command-name"), arguments) {
        (_, "") => Said::Nothing,
        (Some(name @ ("/model" | "/effort" | "/fast" | "/compact" | "/rename")), value) => {
            Said::Answered(Vec::from_iter(choice_of(name, &value.to_lowercase())))
        }
        (_, arguments) => Said::Command(arguments.to_owned()),
    }
}

/// A value that is not known may be a question or a typo. If it is neither, the CLI's answer says so.
fn choice_of(command: &str, value: &str) -> Option<Choice> {
    const ALIASES: [&str; 5] = ["default", "opus", "opusplan", "sonnet", "haiku"];
    match command {
        "/model" => (ALIASES.contains(&value.trim_end_matches("[1m]"))).then_some(Choice::Model),
        "/effort" => effort_level(value).map(Choice::Effort),
        "/fast" => matches!(value, "on" | "off").then_some(Choice::Speed),
        _ => None,
    }
}

fn effort_level(word: &str) -> Option<i32> {
    match word {
        "low" => Some(1),
        "medium" => Some(2),
        "high" | "auto" => Some(3),
        "xhigh" => Some(4),
        "max" => Some(5),
        _ => None,
    }
}

/// The first level that the CLI's answer names.
fn effort_in(answer: &str) -> Choice {
    let named = answer.split([':', '(']).next().unwrap_or_default();
    let named = if named.contains("model") {
        answer
    } else {
        named
    };
    // A colour code ends in "1m", directly before the word.
    let plain = named.replace("[1m", " ");
    // Levels have only ever been added above "high".
    let mut words = plain.split(|c: char| !c.is_alphabetic());
    Choice::Effort(words.find_map(effort_level).unwrap_or(4))
}

fn choices_in(answer: &str) -> Vec<Choice> {
    let is_set = answer.starts_with("set ") || answer.contains(" set to ");
    let is_speed = answer.contains("fast mode o") && !answer.starts_with("kept");
    let chosen = [
        (is_set && answer.contains("model")).then_some(Choice::Model),
        (is_set && answer.contains("effort")).then(|| effort_in(answer)),
        is_speed.then_some(Choice::Speed),
    ];
    chosen.into_iter().flatten().collect()
}

/// The paths after an `@`, without a range of lines or the punctuation that follows.
pub fn mentioned_files(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split_whitespace();
    let paths = words.filter_map(|word| word.strip_prefix('@')?.split('#').next());
    paths.map(|path| path.trim_end_matches(['.', ',', ':', ';', '?', '!', ')']))
}

/// A prompt without what was pasted into it, which is not the person's words.
pub fn own_words(text: &str) -> String {
    let mut pieces = text.split("<pasted_content");
    let mut own = pieces.next().unwrap_or_default().to_owned();
    for pasted in pieces {
        let closing = pasted
            .rsplit_once("</pasted_content")
            .and_then(|(_, rest)| rest.split_once('>'));
        own.extend(["\n", closing.map_or("", |(_, after)| after)]);
    }
    own
}

fn without_wrappers(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some(start) = rest.find('<') {
        let (before, from_tag) = rest.split_at(start);
        kept.push_str(before);
        if !opens_with_any(from_tag, &WRAPPERS) {
            kept.push('<');
            rest = &from_tag[1..];
            continue;
        }
        let name = from_tag[1..].split(['>', ' ']).next().unwrap_or_default();
        match from_tag.split_once(&format!("</{name}>")) {
            Some((_, after)) => rest = after,
            None if kept.trim().is_empty() => return String::new(),
            // Never closed and not at the start: the person is talking about the tag.
            None => return kept + from_tag,
        }
    }
    kept + rest
}
