//! The lines that say what a session loaded, which hooks ran, and which skills were used.

use std::collections::BTreeMap;

use super::{content, facts, hooks};
use crate::logs::jsonl::Json;
use crate::logs::records::names::Names;
use crate::logs::records::notes::{LogNote, NoteKind, server_of};

/// A longer run is a damaged number, and would overflow a sum.
const LONGEST_RUN_MS: f64 = 1e10;

/// Empty for any other line.
pub fn notes(line: Json, names: &mut Names) -> Vec<LogNote> {
    let mut notes = Vec::new();
    let mut add = |kind, name: &str, size, duration: Json| {
        let duration = duration.number();
        notes.push(LogNote {
            duration_ms: duration
                .filter(|ms| (0.0..LONGEST_RUN_MS).contains(ms))
                .map(|ms| ms as i64),
            ..LogNote::new(kind, names.label(Some(name)), size)
        });
    };
    let (message, none) = (line.get("message").get("content"), line.get(""));
    match line.get("type").str() {
        Some("attachment") => attached(line, &mut add),
        Some("system") if line.get("subtype").is("stop_hook_summary") => {
            for run in line.get("hookInfos").items() {
                let command = run
                    .get("command")
                    .unless(run.get("promptText").is_present());
                let name = hooks::name("Stop", command.str());
                add(NoteKind::HookSummary, &name, 0, run.get("durationMs"));
            }
        }
        Some("assistant") => {
            for (kind, name) in message.items().filter_map(|block| called(block, line)) {
                add(kind, name, 0, none);
            }
        }
        Some("user") => {
            for command in content::texts(message).filter_map(slash_command) {
                add(NoteKind::SkillUse, command, 0, none);
            }
        }
        _ => {}
    }
    notes
}

fn attached(line: Json, add: &mut impl FnMut(NoteKind, &str, usize, Json)) {
    let attachment = line.get("attachment");
    let (duration, chars) = (attachment.get("durationMs"), |text: Json| {
        text.str().map(|text| text.chars().count())
    });
    // Each name with the size of its entry in the list beside it.
    let listed = |names, entries| {
        let mut entries = attachment.get(entries).items().map(chars);
        let names = attachment.get(names).items();
        names.filter_map(move |name| {
            let size = entries.next().flatten().or(chars(name));
            name.name().zip(size)
        })
    };
    let event = || {
        let [event, name] = attachment.get_all(["hookEvent", "hookName"]);
        let named = event.name().or(name.name()).unwrap_or("unknown");
        named.split(':').next().unwrap_or(named)
    };
    match attachment.get("type").text() {
        "deferred_tools_delta" => {
            let mut sizes = BTreeMap::<_, usize>::new();
            for (tool, size) in listed("addedNames", "addedLines") {
                if let Some(server) = server_of(tool) {
                    *sizes.entry(server).or_default() += size + 1;
                }
            }
            for (server, size) in sizes {
                add(NoteKind::ServerTools, server, size, duration);
            }
        }
        "mcp_instructions_delta" => {
            for (server, size) in listed("addedNames", "addedBlocks") {
                // As it is spelt in the names of its tools.
                let name = server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
                add(NoteKind::ServerInstructions, &name, size, duration);
            }
        }
        "agent_listing_delta" => {
            for (name, size) in listed("addedTypes", "addedLines") {
                add(NoteKind::SubagentOffer, name, size, duration);
            }
        }
        "skill_listing" => {
            for (name, size) in skills(attachment.get("content").text()) {
                add(NoteKind::SkillOffer, name, size, duration);
            }
        }
        "hook_success" | "hook_cancelled" | "hook_non_blocking_error" => {
            let name = hooks::name(event(), attachment.get("command").str());
            let size = chars(attachment.get("content")).unwrap_or(0);
            add(NoteKind::HookRun, &name, size, duration);
        }
        "hook_additional_context" => {
            let size = attachment.get("content").items().filter_map(chars).sum();
            add(NoteKind::HookContext, event(), size, duration);
        }
        "nested_memory" => {
            let name = file_name(attachment.get("path").name().unwrap_or("unknown"));
            let size = chars(attachment.get("content").get("content")).unwrap_or(0);
            add(NoteKind::InstructionsLoad, name, size, duration);
        }
        // Something other than the agent changed a file that it had seen.
        "edited_text_file" => {
            let path = attachment.get("filename").name();
            if let Some(name) = path.and_then(|path| instructions(path, line)) {
                add(NoteKind::InstructionsEdit, name, 0, duration);
            }
        }
        _ => {}
    }
}

/// Each entry starts a line with `- NAME`, and a description may go on for several.
fn skills(listing: &str) -> Vec<(&str, usize)> {
    let mut skills: Vec<(&str, usize)> = Vec::new();
    for line in listing.lines() {
        let entry = line.strip_prefix("- ");
        let name = entry.map(|entry| entry.split_once(": ").map_or(entry, |parts| parts.0));
        let name = name.filter(|name| !name.is_empty() && !name.contains(' '));
        skills.extend(name.map(|name| (name.trim_end_matches(':'), 0)));
        if let Some(last) = skills.last_mut() {
            last.1 += line.chars().count() + 1;
        }
    }
    skills
}

fn called<'a>(block: Json<'a>, line: Json) -> Option<(NoteKind, &'a str)> {
    let input = block.get("input");
    match block.get("name").str()? {
        "Skill" => {
            let name = input.get("skill").name().or(input.get("command").name())?;
            Some((NoteKind::SkillUse, skill_name(name)?))
        }
        "Edit" | "MultiEdit" | "Write" => {
            let name = instructions(input.get("file_path").name()?, line)?;
            Some((NoteKind::InstructionsEdit, name))
        }
        _ => None,
    }
}

fn slash_command(text: &str) -> Option<&str> {
    let tagged = text.trim_start().strip_prefix("<command-")?;
    let name = tagged.split_once("name>")?.1.split('<').next()?;
    skill_name(name)
}

/// Without the arguments that may follow it.
fn skill_name(called: &str) -> Option<&str> {
    called.trim_start_matches('/').split_whitespace().next()
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The file's name, if it is one that tells the model how to work.
fn instructions<'a>(path: &'a str, line: Json) -> Option<&'a str> {
    let name = Some(file_name(path)).filter(|name| name.ends_with(".md"))?;
    let is_rule = path.replace('\\', "/").contains(".claude/rules/");
    let version = line.get("version").text();
    (is_rule || facts::instruction_files(version).contains(&name)).then_some(name)
}
