//! One line of a log, read without knowing any other line.

use super::user::{self, Said};
use super::{abridge, assistant, content, limits, models, setup, status_line, tools};
use crate::base::columns::Timestamp;
use crate::base::keys::{KeySet, combine, key};
use crate::base::text::is_in;
use crate::logs::jsonl::{Damage, Dialect, Extract, Json};
use crate::logs::records::names::Names;
use crate::logs::records::paths::file_key;
use crate::logs::records::rules::Rules;
use crate::logs::records::{Block, Envelope, Fallback, Payload, Record, TypedPrompt};

/// On each line of a conversation that was exported from the Claude apps.
const IMPORTED_VERSION: &str = "claude-export-import";

pub struct ClaudeReader<'a> {
    rules: &'a Rules,
    names: Names,
    /// The calls in this piece of the log that are no checks, whose output need not be read.
    other_calls: KeySet,
}

impl<'a> ClaudeReader<'a> {
    pub fn new(rules: &'a Rules) -> Self {
        Self {
            rules,
            names: Names::default(),
            other_calls: KeySet::default(),
        }
    }

    fn may_be_of_check(&self, result: Json) -> bool {
        !self.rules.is_for_totals && !self.other_calls.contains(&tools::call_key(result))
    }

    fn remember_calls(&mut self, body: &Payload) {
        let Payload::Response(line) = body else {
            return;
        };
        for block in &line.blocks {
            if let Block::ToolUse(call) = block
                && call.work.check.is_none()
            {
                self.other_calls.insert(call.key);
            }
        }
    }

    /// `message` is the line itself, or what a `progress` line wraps.
    fn envelope(&mut self, line: Json, message: Json, is_nested: bool) -> Result<Envelope, Damage> {
        let [session_id, cwd, version, parent_uuid, is_sidechain] =
            line.get_all(["sessionId", "cwd", "version", "parentUuid", "isSidechain"]);
        let timestamp = |json: Json| json.get("timestamp").timestamp_ms();
        let timestamp = timestamp(message)
            .or_else(|| timestamp(line))
            .ok_or(Damage::NoTimestamp)?;
        let original = message.get("forkedFrom").get("messageUuid").name();
        Ok(Envelope {
            session_id: session_id.name().map(|id| self.names.verbatim(id)),
            cwd: cwd.name().map(|cwd| self.names.verbatim(cwd)),
            cli_version: self.names.label(version.name()),
            timestamp: Timestamp(timestamp),
            uuid: original.or(message.get("uuid").name()).map(key),
            parent_uuid: parent_uuid.name().map(key),
            is_subagent: is_nested || is_sidechain.is_true(),
            is_nested,
            is_from_sdk: user::is_from_sdk(line),
        })
    }

    fn typed(&self, line: Json, text: &str, envelope: &Envelope) -> TypedPrompt {
        let unnamed = || combine(&[key(text), envelope.timestamp.0]);
        let key = envelope.uuid.unwrap_or_else(unnamed);
        TypedPrompt {
            is_plan_mode: line.get("permissionMode").is("plan"),
            is_from_program: user::is_from_program(line),
            ..self.rules.prompt(key, text, &user::own_words(text))
        }
    }

    /// What leads up to the line's own record goes to `before`.
    fn said(
        &self,
        line: Json,
        said: Said,
        envelope: &Envelope,
        before: &mut Vec<Payload>,
    ) -> Payload {
        if let Said::Prompt(text) | Said::Command(text) = &said {
            let shown = |path| Payload::FileShown(file_key(envelope.cwd.as_deref(), path));
            before.extend(user::mentioned_files(text).map(shown));
        }
        match said {
            _ if envelope.is_subagent => Payload::Other,
            Said::Prompt(text) => Payload::Prompt(self.typed(line, &text, envelope)),
            Said::Command(text) => Payload::Command(self.typed(line, &text, envelope)),
            Said::Feedback(text) => Payload::Feedback(self.typed(line, &text, envelope)),
            Said::Answered(choices) => {
                before.extend(choices.into_iter().map(Payload::Chose));
                Payload::CommandAnswered
            }
            Said::Automated => Payload::AutomatedPrompt,
            Said::Relayed => Payload::Relayed,
            Said::PlanAccepted => {
                before.push(Payload::Continued);
                Payload::PlanAccepted
            }
            Said::Summary => {
                before.push(Payload::Compacted);
                Payload::Continued
            }
            Said::Interrupt => Payload::Interrupt,
            Said::Nothing => Payload::Other,
        }
    }
}

impl Extract for ClaudeReader<'_> {
    type Item = Record;

    fn dialect(&self) -> Dialect {
        Dialect {
            abridge: Some(abridge::cut),
            stands_alone: |object| object.get("sessionId").str().is_some(),
        }
    }

    fn is_enough(&self, line: Json) -> bool {
        abridge::is_enough(line)
            && !content::result_blocks(line).any(|block| self.may_be_of_check(block))
    }

    fn extract(&mut self, line: Json, records: &mut Vec<Record>) -> Result<(), Damage> {
        let [kind_name, version, audited] = line.get_all(["type", "version", "_audit_timestamp"]);
        // Cowork's audit trail repeats a transcript.
        if audited.is_present() {
            return Ok(());
        }
        if version.is(IMPORTED_VERSION) {
            records.push(Record {
                envelope: Envelope::default(),
                body: Payload::Imported,
            });
            return Ok(());
        }
        if kind_name.is(status_line::LINE_TYPE) {
            // As an aside, it says nothing of where or when its session began.
            let envelope = self.envelope(line, line, true)?;
            let body = Payload::Noted(status_line::notes(line, envelope.timestamp.0)?);
            records.push(Record { envelope, body });
            return Ok(());
        }
        let (inner, is_nested) = unwrapped(line, kind_name);
        let mut notes = setup::notes(inner, &mut self.names);
        notes.extend(limits::hit(inner));
        let noted = (!notes.is_empty()).then_some(Payload::Noted(notes));
        let Some(kind) = kind(inner) else {
            // A note without a time is no loss to any count.
            if let Some(body) = noted
                && let Ok(envelope) = self.envelope(line, inner, is_nested)
            {
                records.push(Record { envelope, body });
            }
            return Ok(());
        };
        let envelope = self.envelope(line, inner, is_nested)?;
        let (cwd, mut before) = (envelope.cwd.as_deref(), Vec::from_iter(noted));
        let body = match kind {
            LineKind::Assistant => {
                assistant::read(inner, &envelope, self.rules, &mut self.names, &mut before)
            }
            LineKind::User => {
                let denial = inner.get("toolDenialKind").name();
                let results = content::result_blocks(inner).map(|block| {
                    let checks = self.may_be_of_check(block).then_some(&self.rules.checks);
                    tools::read_result(block, denial, cwd, checks)
                });
                before.extend(results.map(Payload::ToolResult));
                before.extend(user::is_wrapped_by_app(inner).then_some(Payload::DrivenByApp));
                self.said(line, user::read(inner), &envelope, &mut before)
            }
            LineKind::QueuedCommand => {
                self.said(line, user::read_queued(inner), &envelope, &mut before)
            }
            LineKind::LocalCommand => match user::read_command(inner.get("content").text()) {
                answered @ Said::Answered(_) => self.said(line, answered, &envelope, &mut before),
                _ => Payload::Other,
            },
            LineKind::Retry => Payload::Retry,
            LineKind::Compaction => Payload::Compacted,
            LineKind::Fallback => Payload::FellBack(Fallback {
                model: (self.names).bare_model(inner.get("fallbackModel").text(), models::key),
                is_local: inner.get("scope").is("local"),
            }),
            LineKind::OutputStyle => match inner.get("attachment").get("style").name() {
                None | Some("default") => Payload::OutputStyle(0),
                Some(name) => Payload::OutputStyle(1 + i32::from(key(name) as u8)),
            },
            LineKind::File => {
                let paths = inner.get("attachment").get_all(["filename", "path"]);
                let path = paths.into_iter().find_map(Json::name);
                path.map_or(Payload::Other, |path| {
                    Payload::FileShown(file_key(cwd, path))
                })
            }
        };
        records.extend(before.into_iter().map(|body| Record {
            envelope: envelope.clone(),
            body,
        }));
        self.remember_calls(&body);
        let is_short = matches!(&body, Payload::Response(line) if line.has_bad_count);
        records.push(Record { envelope, body });
        if is_short {
            return Err(Damage::BadTokenCount);
        }
        Ok(())
    }
}

/// A `progress` line wraps a line of a subagent. Returns the line to read, and whether it was wrapped.
fn unwrapped<'a>(line: Json<'a>, kind: Json) -> (Json<'a>, bool) {
    match kind.is("progress") {
        true => (line.get("data").get("message"), true),
        false => (line, false),
    }
}

/// Its logs open with no header, and new kinds of line keep coming. Nearly all name their session.
pub fn is_claude(line: Json) -> bool {
    let [kind_name, session_id] = line.get_all(["type", "sessionId"]);
    let (inner, _) = unwrapped(line, kind_name);
    (kind_name.str().is_some() && session_id.str().is_some())
        || is_in("summary file-history-snapshot", kind_name.text())
        || kind_name.is(status_line::LINE_TYPE)
        || kind(inner).is_some()
}

enum LineKind {
    Assistant,
    User,
    QueuedCommand,
    LocalCommand,
    File,
    Retry,
    Compaction,
    Fallback,
    OutputStyle,
}

fn kind(line: Json) -> Option<LineKind> {
    let message = line.get("message");
    // A bare "type": "user" is common in other tools' files.
    let is_turn = || message.is_object() || line.get("sessionId").str().is_some();
    match line.get("type").str().or_else(|| message.get("role").str()) {
        Some("assistant") if is_turn() => Some(LineKind::Assistant),
        Some("user") if is_turn() => Some(LineKind::User),
        Some("attachment") => match line.get("attachment").get("type").str()? {
            "queued_command" => Some(LineKind::QueuedCommand),
            "output_style" => Some(LineKind::OutputStyle),
            "file"
            | "already_read_file"
            | "nested_memory"
            | "compact_file_reference"
            | "edited_text_file"
            | "selected_lines_in_ide" => Some(LineKind::File),
            _ => None,
        },
        Some("system") => match line.get("subtype").str()? {
            "local_command" => Some(LineKind::LocalCommand),
            "api_error" => Some(LineKind::Retry),
            "compact_boundary" | "microcompact_boundary" => Some(LineKind::Compaction),
            "model_fallback" | "model_refusal_fallback" | "model_consent_fallback" => {
                Some(LineKind::Fallback)
            }
            _ => None,
        },
        None if message.get("usage").is_object() => Some(LineKind::Assistant),
        _ => None,
    }
}

/// The texts on a line in which phrases were looked for.
pub fn spoken_texts(line: Json) -> Vec<String> {
    let (inner, _) = unwrapped(line, line.get("type"));
    let said = match kind(inner) {
        Some(LineKind::Assistant) => {
            return content::texts(inner.get("message").get("content"))
                .map(str::to_owned)
                .collect();
        }
        Some(LineKind::User) => user::read(inner),
        Some(LineKind::QueuedCommand) => user::read_queued(inner),
        _ => Said::Nothing,
    };
    if let Said::Prompt(text) | Said::Command(text) | Said::Feedback(text) = said {
        vec![user::own_words(&text)]
    } else {
        Vec::new()
    }
}
