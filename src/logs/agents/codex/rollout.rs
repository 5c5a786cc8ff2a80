//! One rollout's lines, in order, as records. A response's tokens come after its items, so those wait.

use super::calls::OpenCalls;
use super::line::{Meta, RolloutLine, TokenCount, TokenUsage, TurnContext, TurnStart};
use super::outputs::{CallOutput, CallState};
use super::replay::Replay;
use super::tiers::Tiers;
use super::tools::LoggedCall;
use crate::base::columns::{Name, Timestamp};
use crate::base::keys::{combine, key};
use crate::logs::jsonl::Position;
use crate::logs::records::names::Names;
use crate::logs::records::notes::{ALL_USED, LogNote, NoteKind};
use crate::logs::records::rules::Rules;
use crate::logs::records::shell::Access;
use crate::logs::records::tools::CallOutcome;
use crate::logs::records::{Block, Choice, Envelope, Payload, Provider, Record, ResponseLine};

enum Waiting {
    Block(Block),
    Body(Payload),
}

#[derive(Default)]
pub struct Rollout {
    pub tiers: Tiers,
    names: Names,
    envelope: Envelope,
    /// Of the thread's own id, once its first `session_meta` has been read.
    key: Option<i64>,
    subagent: Option<Name>,
    cwd: String,
    cli_version: Option<Name>,
    model: Option<Name>,
    effort: Option<Name>,
    provider: Provider,
    context_window: Option<i64>,
    /// Those of the limits that were last handed over.
    readings: Vec<LogNote>,
    /// A turn has begun, and has no response yet.
    is_unanswered: bool,
    is_plan_mode: bool,
    copy: Replay,
    is_imported: bool,
    total: Option<TokenUsage>,
    /// That of a usage record, which a count may repeat.
    recorded: Option<TokenUsage>,
    calls: OpenCalls,
    waiting: Vec<(Timestamp, Position, Waiting)>,
}

impl Rollout {
    pub fn add(&mut self, (at, line): (Timestamp, RolloutLine), position: Position, rules: &Rules) {
        self.copy.see_line(at);
        let is_counted = !self.copy.is_under_way && !self.is_imported;
        let (mut blocks, mut bodies) = (Vec::new(), Vec::new());
        match line {
            RolloutLine::Meta(meta) if self.key.is_none() => bodies.push(self.open(*meta, at)),
            RolloutLine::Meta(_) => {}
            RolloutLine::TurnStarted(turn) => self.start_turn(&turn),
            RolloutLine::Context(context) => bodies = self.set(context),
            RolloutLine::Tier(tier) => self.tiers.set(tier),
            RolloutLine::Count(count) => {
                self.context_window = count.context_window.or(self.context_window);
                if self.is_new_response(&count) && is_counted {
                    self.respond(&count, at, position);
                }
            }
            RolloutLine::Block(mut block) => {
                if let Block::Thinking { key, .. } = &mut block {
                    *key = position.byte as i64;
                }
                blocks.push(block);
            }
            RolloutLine::Call(call) => {
                (blocks, bodies) = self.call(call, position, is_counted, rules)
            }
            RolloutLine::Output(output) => bodies = self.calls.close(output, &rules.checks),
            RolloutLine::Exit(exit) => bodies.extend(self.calls.settle(exit, &rules.checks)),
            RolloutLine::Said(Payload::Prompt(mut prompt)) => {
                prompt.key = self.id(&[at.0, prompt.text_key]);
                prompt.is_plan_mode = self.is_plan_mode;
                prompt.is_from_program = self.envelope.is_from_sdk;
                bodies.push(Payload::Prompt(prompt));
            }
            RolloutLine::Limits(notes) => {
                bodies.extend((is_counted && self.is_news(&notes)).then_some(Payload::Noted(notes)))
            }
            RolloutLine::Said(body) => bodies.push(body),
        }
        bodies.retain(|body| is_counted || matches!(body, Payload::FileShown(_)));
        let blocks = blocks
            .into_iter()
            .filter(|_| is_counted)
            .map(Waiting::Block);
        let all = blocks.chain(bodies.into_iter().map(Waiting::Body));
        self.waiting.extend(all.map(|one| (at, position, one)));
    }

    /// Every count of tokens repeats the limits, which seldom move. What they show before a turn's
    /// first response is no use of the response before it, and is told again after.
    fn is_news(&mut self, notes: &[LogNote]) -> bool {
        // The wait grows only when a new window has begun.
        let is_same = |(known, note): (&LogNote, &LogNote)| {
            (&known.name, &known.plan, known.size) == (&note.name, &note.plan, note.size)
                && known.duration_ms >= note.duration_ms
        };
        let is_known =
            notes.len() == self.readings.len() && self.readings.iter().zip(notes).all(is_same);
        let is_early = self.is_unanswered && notes.iter().all(|note| note.size < ALL_USED);
        let is_news =
            !(is_known || is_early) || notes.iter().any(|note| note.kind == NoteKind::LimitHit);
        if is_news {
            self.readings = notes.to_vec();
        }
        is_news
    }

    fn id(&self, parts: &[i64]) -> i64 {
        combine(&[self.key.unwrap_or(0), combine(parts)])
    }

    fn open(&mut self, meta: Meta, at: Timestamp) -> Payload {
        self.copy = Replay::new(&meta, at);
        let session = meta
            .parent
            .filter(|_| meta.subagent.is_some())
            .or(meta.id.clone());
        self.provider = meta.provider;
        self.cli_version = self.names.logged(meta.cli_version.as_deref());
        self.key = Some(meta.id.as_deref().map_or(at.0, key));
        self.subagent = self.names.logged(meta.subagent.as_deref());
        self.envelope = Envelope {
            session_id: session.map(Name::from),
            cwd: meta.cwd.as_deref().map(Name::from),
            is_subagent: self.subagent.is_some(),
            is_from_sdk: meta.is_automated,
            ..Envelope::default()
        };
        self.cwd = meta.cwd.unwrap_or_default();
        if meta.is_continuation {
            Payload::Continued
        } else {
            Payload::Other
        }
    }

    fn start_turn(&mut self, turn: &TurnStart) {
        self.flush(None);
        self.is_unanswered = true;
        self.is_imported = turn.id.starts_with("external-import-turn");
        self.context_window = turn.context_window;
        self.copy.see_turn(turn);
        self.tiers.start_turn();
    }

    /// Codex logs an effort only where the person has set one, and never changes the model by itself.
    fn set(&mut self, context: TurnContext) -> Vec<Payload> {
        let [model, effort] =
            [context.model, context.effort].map(|name| self.names.logged(name.as_deref()));
        let is_new_model = self.model.is_some() && model.is_some() && model != self.model;
        let new_effort = effort.as_deref().filter(|_| effort != self.effort);
        let choices = [
            is_new_model.then_some(Choice::Model),
            new_effort.map(Choice::of_effort),
        ];
        (self.model, self.effort) = (model.or(self.model.take()), effort);
        self.cwd = context.cwd.unwrap_or(std::mem::take(&mut self.cwd));
        self.is_plan_mode = context.is_plan_mode;
        choices.into_iter().flatten().map(Payload::Chose).collect()
    }

    fn is_new_response(&mut self, count: &TokenCount) -> bool {
        let (total, is_empty) = (count.total, count.usage.tokens == <_>::default());
        if count.response.is_some() {
            self.recorded = Some(count.usage);
            return !is_empty;
        }
        let has_moved = total.is_none() || std::mem::replace(&mut self.total, total) != total;
        has_moved && !is_empty && self.recorded.take() != Some(count.usage)
    }

    /// Of a call in a copy, only the files that it showed are kept.
    fn call(
        &mut self,
        call: LoggedCall,
        position: Position,
        is_counted: bool,
        rules: &Rules,
    ) -> (Vec<Block>, Vec<Payload>) {
        let call_key = call.key.unwrap_or(self.id(&[position.byte as i64]));
        let (is_done, is_poll) = (call.is_done, call.uses.is_empty());
        let uses = self
            .calls
            .open(call, call_key, &self.cwd, rules)
            .into_iter();
        if !is_counted {
            let shows = [Access::Read, Access::Write, Access::Scratch, Access::Search];
            let files = uses.flat_map(|call| call.files);
            let seen = files.filter_map(|(access, file)| file.filter(|_| shows.contains(&access)));
            return (Vec::new(), seen.map(Payload::FileShown).collect());
        }
        let blocks = uses
            .map(Block::ToolUse)
            .chain(is_poll.then_some(Block::Poll));
        let done = CallOutput {
            call_key,
            state: CallState::Ended(CallOutcome::Ok),
            listing: None,
            ends: String::new(),
        };
        let results = is_done.then(|| self.calls.close(done, &rules.checks));
        (blocks.collect(), results.unwrap_or_default())
    }

    fn respond(&mut self, count: &TokenCount, at: Timestamp, position: Position) {
        self.is_unanswered = false;
        let output_so_far = count.total.map_or(0, |total| total.tokens.output);
        let unnamed = self.id(&[at.0, count.usage.tokens.input, output_so_far]);
        let message_key = count.response.filter(|&id| id != 0).unwrap_or(unnamed);
        let mut waiting = self.waiting.iter();
        if !waiting.any(|(.., one)| matches!(one, Waiting::Block(_))) {
            self.waiting
                .push((at, position, Waiting::Block(Block::Poll)));
        }
        self.flush(Some((message_key, count.usage)));
    }

    pub fn finish(&mut self) {
        self.flush(None);
        self.tiers.settle();
    }

    /// Hands over what has waited, as the lines of `response` if there was one.
    fn flush(&mut self, response: Option<(i64, TokenUsage)>) {
        let known = |name: &Option<Name>| name.clone().unwrap_or_else(|| "unknown".into());
        for (timestamp, position, one) in std::mem::take(&mut self.waiting) {
            let body = match (one, response) {
                (Waiting::Body(body), _) => body,
                (Waiting::Block(Block::ToolUse(call)), None) => Payload::Call(call),
                (Waiting::Block(_), None) => continue,
                (Waiting::Block(block), Some((message_key, usage))) => {
                    Payload::Response(Box::new(ResponseLine {
                        message_key,
                        request_key: Some(message_key),
                        model: known(&self.model),
                        effort: known(&self.effort),
                        provider: self.provider,
                        context_window: self.context_window,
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
                cli_version: known(&self.cli_version),
                uuid: Some(self.id(&[timestamp.0, position.line as i64])),
                ..self.envelope.clone()
            };
            self.tiers.add(Record { envelope, body }, position);
        }
    }
}
