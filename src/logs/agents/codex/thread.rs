//! One rollout's lines, in order, as records. A response's tokens come after its items, so those wait.

use super::calls::Calls;
use super::line::{Line, Meta, Turn, Usage};
use super::models;
use super::outputs::{Output, State};
use super::replay::Replay;
use super::tiers::Tiers;
use super::tools::Call;
use crate::base::columns::{Name, Timestamp};
use crate::base::keys::{combine, key};
use crate::logs::jsonl::Position;
use crate::logs::records::checks::Checks;
use crate::logs::records::names::Names;
use crate::logs::records::notes::{Note, NoteKind};
use crate::logs::records::shell::Access;
use crate::logs::records::tools::Outcome;
use crate::logs::records::{Block, Body, Choice, Envelope, Provider, Record, ResponseLine};

enum Waiting {
    Block(Block),
    Body(Body),
}

pub struct Thread<'a> {
    tiers: Tiers<'a>,
    names: Names,
    envelope: Envelope,
    /// Of the thread's own id, once its first `session_meta` has been read.
    key: Option<i64>,
    subagent: Option<Name>,
    cwd: String,
    model: Option<Name>,
    effort: Option<Name>,
    provider: Provider,
    /// Those of the limits that were handed over.
    readings: Vec<Note>,
    is_plan_mode: bool,
    copy: Replay,
    is_imported: bool,
    total: Option<Usage>,
    /// That of a usage record, which a count may repeat.
    recorded: Option<Usage>,
    calls: Calls<'a>,
    waiting: Vec<(Timestamp, Position, Waiting)>,
}

impl<'a> Thread<'a> {
    pub fn new(checks: &'a Checks, consume: &'a mut (dyn FnMut(Record, Position) + Send)) -> Self {
        Self {
            tiers: Tiers::new(consume),
            names: Names::default(),
            envelope: Envelope {
                cli_version: "unknown".into(),
                ..Envelope::default()
            },
            key: None,
            subagent: None,
            cwd: String::new(),
            model: None,
            effort: None,
            provider: Provider::Unknown,
            readings: Vec::new(),
            is_plan_mode: false,
            copy: Replay::default(),
            is_imported: false,
            total: None,
            recorded: None,
            calls: Calls::new(checks),
            waiting: Vec::new(),
        }
    }

    pub fn add(&mut self, (at, line): (Timestamp, Line), position: Position) {
        self.copy.see_line(at);
        if let Line::TurnStarted(turn) = &line {
            self.start_turn(turn);
        }
        let (is_counted, mut said) = (!self.copy.is_under_way && !self.is_imported, Vec::new());
        match line {
            Line::Meta(meta) if self.key.is_none() => {
                said.push(Waiting::Body(self.open(*meta, at)))
            }
            Line::Meta(_) | Line::TurnStarted(_) => {}
            Line::Context {
                model,
                effort,
                cwd,
                is_plan_mode,
            } => {
                said.extend(
                    self.set(model, effort)
                        .into_iter()
                        .map(|choice| Waiting::Body(Body::Chose(choice))),
                );
                self.cwd = cwd.unwrap_or(std::mem::take(&mut self.cwd));
                self.is_plan_mode = is_plan_mode;
            }
            Line::Tier(tier) => self.tiers.set(tier),
            Line::Count {
                usage,
                total,
                response,
            } => {
                if self.is_new_response(usage, total, response) && is_counted {
                    let message_key = response.filter(|&id| id != 0).unwrap_or(self.id(&[
                        at.0,
                        usage.tokens.input,
                        total.map_or(0, |total| total.tokens.output),
                    ]));
                    self.respond(message_key, usage, at, position);
                }
            }
            Line::Block(Block::Thinking {
                is_hidden,
                signature_chars,
                ..
            }) => {
                said.push(Waiting::Block(Block::Thinking {
                    key: position.byte as i64,
                    is_hidden,
                    signature_chars,
                }));
            }
            Line::Block(block) => said.push(Waiting::Block(block)),
            Line::Call(call) => said = self.call(call, position, is_counted),
            Line::Output(output) => said.extend(
                self.calls
                    .close(output)
                    .into_iter()
                    .map(|result| Waiting::Body(Body::ToolResult(result))),
            ),
            Line::Ran {
                command_key,
                has_failed,
                output,
            } => said.extend(
                self.calls
                    .settle(command_key, has_failed, &output)
                    .map(|result| Waiting::Body(Body::ToolResult(result))),
            ),
            Line::Said(Body::Prompt(mut prompt)) => {
                prompt.key = self.id(&[at.0, prompt.text_key]);
                (prompt.is_plan_mode, prompt.is_from_program) =
                    (self.is_plan_mode, self.envelope.is_from_sdk);
                said.push(Waiting::Body(Body::Prompt(prompt)));
            }
            Line::Limits(mut notes) => {
                notes.retain(|note| is_counted && self.is_news(note));
                said.extend((!notes.is_empty()).then_some(Waiting::Body(Body::Noted(notes))));
            }
            Line::Said(body) => said.push(Waiting::Body(body)),
        }
        said.retain(|one| is_counted || matches!(one, Waiting::Body(Body::FileShown(_))));
        self.waiting
            .extend(said.into_iter().map(|one| (at, position, one)));
    }

    /// Every count of tokens repeats the limits, which seldom move.
    fn is_news(&mut self, note: &Note) -> bool {
        let latest = self.readings.iter().rfind(|known| known.name == note.name);
        // The wait grows only when a new window has begun.
        let is_same =
            |known: &Note| known.size == note.size && known.duration_ms >= note.duration_ms;
        if note.kind == NoteKind::LimitReading && latest.is_some_and(is_same) {
            return false;
        }
        self.readings.push(note.clone());
        true
    }

    fn id(&self, parts: &[i64]) -> i64 {
        combine(&[self.key.unwrap_or(0), combine(parts)])
    }

    fn open(&mut self, meta: Meta, at: Timestamp) -> Body {
        self.copy = Replay::new(&meta, at);
        let session = meta
            .parent
            .filter(|_| meta.subagent.is_some())
            .or(meta.id.clone());
        self.provider = meta.provider;
        self.key = Some(meta.id.as_deref().map_or(at.0, key));
        self.subagent = meta.subagent.map(|role| self.names.label(Some(&role)));
        self.envelope = Envelope {
            session_id: session.map(Name::from),
            cwd: meta.cwd.as_deref().map(Name::from),
            cli_version: self.names.label(meta.cli_version.as_deref()),
            is_subagent: self.subagent.is_some(),
            is_from_sdk: meta.is_automated,
            ..Envelope::default()
        };
        self.cwd = meta.cwd.unwrap_or_default();
        if meta.is_continuation {
            Body::Continued
        } else {
            Body::Other
        }
    }

    fn start_turn(&mut self, turn: &Turn) {
        self.flush(None);
        self.is_imported = turn.id.starts_with("external-import-turn");
        self.copy.see_turn(turn);
        self.tiers.start_turn();
    }

    /// Codex logs an effort only where the person has set one, and never changes the model by itself.
    fn set(&mut self, model: Option<String>, effort: Option<String>) -> Vec<Choice> {
        let [model, effort] =
            [model, effort].map(|name| name.map(|name| self.names.label(Some(&name))));
        let mut choices = Vec::from_iter(
            (self.model.is_some() && model.is_some() && model != self.model)
                .then_some(Choice::Model),
        );
        choices.extend(
            effort
                .as_deref()
                .filter(|_| effort != self.effort)
                .map(models::effort),
        );
        (self.model, self.effort) = (model.or(self.model.take()), effort);
        choices
    }

    fn is_new_response(
        &mut self,
        usage: Usage,
        total: Option<Usage>,
        response: Option<i64>,
    ) -> bool {
        let is_empty = usage.tokens == <_>::default();
        if response.is_some() {
            self.recorded = Some(usage);
            return !is_empty;
        }
        let has_moved = total.is_none() || std::mem::replace(&mut self.total, total) != total;
        has_moved && !is_empty && self.recorded.take() != Some(usage)
    }

    fn call(&mut self, call: Call, position: Position, is_counted: bool) -> Vec<Waiting> {
        let (call_key, is_done) = (
            call.key.unwrap_or(self.id(&[position.byte as i64])),
            call.is_done,
        );
        let is_poll = call.uses.is_empty();
        let uses = self
            .calls
            .open(call, call_key, &self.cwd, &mut self.names)
            .into_iter();
        if !is_counted {
            let seen = uses.flat_map(|call| call.files).filter(|(access, _)| {
                matches!(
                    access,
                    Access::Read | Access::Write | Access::Scratch | Access::Search
                )
            });
            return seen
                .filter_map(|(_, file)| Some(Waiting::Body(Body::FileShown(file?))))
                .collect();
        }
        let mut said = Vec::from_iter(
            uses.map(Block::ToolUse)
                .chain(is_poll.then_some(Block::Poll))
                .map(Waiting::Block),
        );
        if is_done {
            let results = self.calls.close(Output {
                call_key,
                state: State::Ended(Outcome::Ok),
                listing: None,
                ends: String::new(),
            });
            said.extend(
                results
                    .into_iter()
                    .map(|result| Waiting::Body(Body::ToolResult(result))),
            );
        }
        said
    }

    fn respond(&mut self, message_key: i64, usage: Usage, at: Timestamp, position: Position) {
        if !self
            .waiting
            .iter()
            .any(|(_, _, one)| matches!(one, Waiting::Block(_)))
        {
            self.waiting
                .push((at, position, Waiting::Block(Block::Poll)));
        }
        self.flush(Some((message_key, usage)));
    }

    pub fn finish(mut self) {
        self.flush(None);
        self.tiers.settle();
    }

    /// Hands over what has waited, as the lines of `response` if there was one.
    fn flush(&mut self, response: Option<(i64, Usage)>) {
        for (timestamp, position, one) in std::mem::take(&mut self.waiting) {
            let body = match (one, response) {
                (Waiting::Body(body), _) => body,
                (Waiting::Block(Block::ToolUse(call)), None) => Body::Call(call),
                (Waiting::Block(_), None) => continue,
                (Waiting::Block(block), Some((message_key, usage))) => {
                    Body::Response(Box::new(ResponseLine {
                        message_key,
                        request_key: Some(message_key),
                        model: self.model.clone().unwrap_or("unknown".into()),
                        effort: self.effort.clone().unwrap_or("unknown".into()),
                        provider: self.provider,
                        tokens: usage.tokens,
                        thinking_tokens: Some(usage.thinking),
                        has_unique_id: true,
                        has_stop_reason: true,
                        subagent: self.subagent.clone(),
                        blocks: vec![block],
                        ..ResponseLine::default()
                    }))
                }
            };
            let envelope = Envelope {
                timestamp,
                uuid: Some(self.id(&[timestamp.0, position.line as i64])),
                ..self.envelope.clone()
            };
            self.tiers.add(Record { envelope, body }, position);
        }
    }
}
