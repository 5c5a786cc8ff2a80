//! Who is speaking on a `user` line. Most of them are not a person.

use super::content::{INTERRUPT_MARKER, result_blocks, texts};
use super::tools;
use crate::jsonl::Json;

const PLAN_MARKER: &str = "Implement the following plan:";
const HARNESS_OPENINGS: [&str; 9] = [
    "<local-command-",
    "<bash-input>",
    "<bash-stdout>",
    "<bash-stderr>",
    "<task-notification>",
    "Caveat: The messages below",
    "This session is being continued",
    "Operation stopped by hook",
    "Stop hook feedback",
];
const WRAPPERS: [&str; 3] = ["<ide_", "<system_instruction", "<system-reminder"];

#[derive(Debug, PartialEq)]
pub(super) enum Said {
    Prompt(String),
    /// Typed when rejecting a call. It is the person's, but starts no turn.
    Feedback(String),
    Automated,
    PlanAccepted,
    Interrupt,
    Nothing,
}

pub(super) fn is_from_sdk(line: Json) -> bool {
    line.get("entrypoint")
        .str()
        .is_some_and(|entry| entry.starts_with("sdk-"))
}

pub(super) fn read(line: Json) -> Said {
    let content = line.get("message").get("content");
    if line.get("isMeta").is_true() || line.get("isCompactSummary").is_true() {
        return Said::Nothing;
    }
    if texts(content).any(|text| text.trim_start().starts_with(INTERRUPT_MARKER)) {
        let is_shutdown = line.get("interruptedByShutdown").is_true();
        return if is_shutdown {
            Said::Nothing
        } else {
            Said::Interrupt
        };
    }
    if result_blocks(line).next().is_some() {
        let feedback = result_blocks(line).find_map(tools::rejection_feedback);
        return feedback.map_or(Said::Nothing, |text| Said::Feedback(text.to_owned()));
    }
    typed(line, line.get("origin"), content)
}

/// A prompt typed while the model was still working.
pub(super) fn read_queued(line: Json) -> Said {
    let queued = line.get("attachment");
    if queued.get("commandMode").str() != Some("prompt") || queued.get("isMeta").is_true() {
        return Said::Nothing;
    }
    let origin = if queued.get("origin").is_null() {
        line
    } else {
        queued
    }
    .get("origin");
    typed(line, origin, queued.get("prompt"))
}

fn typed(line: Json, origin: Json, content: Json) -> Said {
    let origin = origin.get("kind").str();
    if origin.is_some_and(|kind| kind != "human") {
        return Said::Nothing;
    }
    let parts: Vec<_> = texts(content).map(without_wrappers).collect();
    let joined = parts.join("\n");
    let mut text = joined.trim();
    if text.starts_with("<command-name>") || text.starts_with("<command-message>") {
        let arguments = text
            .split_once("<command-args>")
            .map_or("", |(_, rest)| rest);
        text = arguments
            .split("</command-args>")
            .next()
            .unwrap_or_default()
            .trim();
    } else if text.starts_with(PLAN_MARKER) {
        return Said::PlanAccepted;
    } else if HARNESS_OPENINGS
        .iter()
        .any(|opening| text.starts_with(opening))
    {
        return Said::Nothing;
    }
    let source = line.get("promptSource").str();
    if text.is_empty() {
        Said::Nothing
    } else if origin.is_none() && (matches!(source, Some("sdk" | "system")) || is_from_sdk(line)) {
        Said::Automated
    } else {
        Said::Prompt(text.to_owned())
    }
}

fn without_wrappers(text: &str) -> String {
    let mut kept = String::new();
    let mut rest = text;
    while let Some(start) = rest.find('<') {
        let (before, from_tag) = rest.split_at(start);
        kept.push_str(before);
        if !WRAPPERS.iter().any(|wrapper| from_tag.starts_with(wrapper)) {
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
