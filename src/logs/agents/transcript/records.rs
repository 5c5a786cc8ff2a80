//! A transcript's entries, in order, as records.

use super::entry::{Entry, Fault, Opening, Part, Reply, Said};
use crate::base::columns::{Name, Timestamp};
use crate::base::keys::{combine, key};
use crate::logs::jsonl::Position;
use crate::logs::records::names::Names;
use crate::logs::records::notes::{LogNote, NoteKind, UNNAMED_LIMIT};
use crate::logs::records::paths::file_key;
use crate::logs::records::rules::Rules;
use crate::logs::records::{Block, Choice, Envelope, Payload, Record, ResponseLine, TypedPrompt};

pub fn hand_over(
    entries: Vec<(Entry, Position)>,
    rules: &Rules,
    consume: &mut (dyn FnMut(Record, Position) + Send),
) {
    let mut writer = Writer {
        rules,
        consume,
        names: Names::default(),
        envelope: Envelope {
            cli_version: "unknown".into(),
            ..Envelope::default()
        },
        position: Position::default(),
        opened: 0,
        unseen: None,
        is_routed: false,
        model: None,
        effort: None,
    };
    let mut entries = entries.into_iter().peekable();
    while let Some((entry, position)) = entries.next() {
        let next = entries.peek().map(|(next, _)| &next.said);
        let is_tried_again = matches!(next, Some(Said::Reply(_) | Said::Failure(_)));
        writer.position = position;
        writer.add(entry, is_tried_again);
    }
}

struct Writer<'a> {
    rules: &'a Rules,
    consume: &'a mut (dyn FnMut(Record, Position) + Send),
    names: Names,
    envelope: Envelope,
    position: Position,
    opened: i64,
    /// The file of instructions, until the first prompt brings it in.
    unseen: Option<&'static str>,
    is_routed: bool,
    /// Those of the conversation's latest response.
    model: Option<Name>,
    effort: Option<Name>,
}

impl Writer<'_> {
    fn add(&mut self, Entry { at, said }: Entry, is_tried_again: bool) {
        let body = match said {
            Said::Opened(opening) => return self.open(opening, at),
            Said::Title(_) => return,
            Said::Reply(reply) => return self.reply(*reply, at),
            Said::Prompt { text, is_plan_mode } => {
                if let Some(instructions) = self.unseen.take() {
                    self.write(at, self.shown(instructions));
                }
                Payload::Prompt(TypedPrompt {
                    is_plan_mode,
                    ..self.typed(&text, at)
                })
            }
            Said::Shown(path) => self.shown(&path),
            Said::Failure(Fault::Service) if is_tried_again => Payload::Retry,
            Said::Failure(fault) => {
                if fault == Fault::UsageLimit {
                    let hit = LogNote::new(NoteKind::LimitHit, UNNAMED_LIMIT.into(), 0);
                    self.write(at, Payload::Noted(vec![hit]));
                }
                Payload::ApiError {
                    is_service_fault: fault == Fault::Service,
                }
            }
            Said::Interrupt => Payload::Interrupt,
            Said::Rewound => Payload::Compacted,
        };
        self.write(at, body);
    }

    fn open(&mut self, opening: Opening, at: i64) {
        (self.opened, self.unseen) = (at, Some(opening.instructions));
        (self.model, self.effort, self.is_routed) = (None, None, opening.is_routed);
        self.envelope = Envelope {
            session_id: opening.session_id.map(Name::from),
            cwd: opening.cwd.map(Name::from),
            cli_version: self.names.label(opening.cli_version.as_deref()),
            is_subagent: opening.is_subagent,
            is_from_sdk: opening.is_automated,
            ..Envelope::default()
        };
    }

    fn shown(&self, path: &str) -> Payload {
        Payload::FileShown(file_key(self.envelope.cwd.as_deref(), path))
    }

    /// A fork may give its copies new ids, but keeps their times.
    fn typed(&self, text: &str, at: i64) -> TypedPrompt {
        let own = combine(&[at, key(text.lines().next().unwrap_or_default())]);
        TypedPrompt {
            is_from_program: self.envelope.is_from_sdk,
            ..self.rules.prompt(own, text, text)
        }
    }

    fn write(&mut self, at: i64, body: Payload) {
        let envelope = Envelope {
            // What is older than its session was copied by a fork. The earliest copy is the one that
            // counts, so this leaves the work with the session that did it.
            timestamp: Timestamp(at + i64::from(at < self.opened)),
            uuid: Some(combine(&[at])),
            ..self.envelope.clone()
        };
        (self.consume)(Record { envelope, body }, self.position);
    }

    fn reply(&mut self, reply: Reply, at: i64) {
        let own = self.envelope.clone();
        self.envelope.is_nested = reply.is_aside;
        self.envelope.is_subagent |= reply.is_aside;
        let (blocks, after) = self.blocks(&reply, reply.ended.unwrap_or(at));
        if reply.is_unfinished {
            for block in blocks {
                if let Block::ToolUse(call) = block {
                    self.write(at, Payload::Call(call));
                }
            }
        } else {
            self.respond(reply, blocks, at);
        }
        after
            .into_iter()
            .for_each(|(at, body)| self.write(at, body));
        self.envelope = own;
    }

    /// With what came of its calls.
    fn blocks(&mut self, reply: &Reply, ended: i64) -> (Vec<Block>, Vec<(i64, Payload)>) {
        let (mut blocks, mut after, mut calls) = (Vec::new(), Vec::new(), 0);
        for (index, part) in (0..).zip(&reply.parts) {
            blocks.push(match part {
                &Part::Thinking {
                    is_hidden,
                    signature_chars,
                } => Block::Thinking {
                    key: index,
                    is_hidden,
                    signature_chars: signature_chars as i64,
                },
                Part::Text(text) if text.trim().is_empty() => continue,
                Part::Text(text) => self.rules.reply(text),
                Part::Call(call) => {
                    calls += 1;
                    let (place, cwd) = (
                        [reply.line.message_key, calls],
                        self.envelope.cwd.as_deref(),
                    );
                    let (made, result) = call.records(place, cwd, (self.rules, &mut self.names));
                    if let Some((result, logged)) = result.zip(call.result.as_ref()) {
                        let at = logged.at.unwrap_or(ended);
                        let said = logged.feedback.as_ref().map(|text| self.typed(text, at));
                        after.push((at, Payload::ToolResult(result)));
                        after.extend(said.map(|said| (at, Payload::Feedback(said))));
                    }
                    Block::ToolUse(made)
                }
            });
        }
        (blocks, after)
    }

    fn respond(&mut self, reply: Reply, blocks: Vec<Block>, at: i64) {
        let model = Some(reply.model_name()).filter(|name| !name.is_empty());
        let (model, effort) = (
            self.names.label(model.as_deref()),
            self.names.logged(reply.effort.as_deref()),
        );
        let sent = reply.sent.unwrap_or(at);
        if !reply.is_aside && !self.is_routed {
            if self
                .model
                .replace(model.clone())
                .is_some_and(|last| last != model)
            {
                self.write(sent, Payload::Chose(Choice::Model));
            }
            if std::mem::replace(&mut self.effort, effort.clone()) != effort
                && let Some(level) = &effort
            {
                self.write(sent, Payload::Chose(Choice::of_effort(level)));
            }
        }
        if reply.sent.is_some() {
            self.write(sent, Payload::Other);
        }
        let message_key = reply.line.message_key;
        let line = ResponseLine {
            request_key: Some(reply.request_id.as_deref().map_or(message_key, key)),
            model,
            effort: effort.unwrap_or_else(|| "unknown".into()),
            has_unique_id: true,
            has_stop_reason: reply.line.tokens.context() > 0,
            subagent: self.names.logged(reply.works_for.as_deref()),
            blocks,
            ..reply.line
        };
        // A second line says when it was whole.
        let closing = ResponseLine {
            message_key,
            request_key: line.request_key,
            ..ResponseLine::default()
        };
        self.write(at, Payload::Response(Box::new(line)));
        if let Some(ended) = reply.ended.filter(|ended| *ended > at) {
            self.write(ended, Payload::Response(Box::new(closing)));
        }
    }
}
