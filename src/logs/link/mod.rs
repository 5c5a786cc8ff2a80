//! Joins the lines of one file, in order: a response's lines to each other, results to their
//! calls, and everything to the turn that it belongs to.

mod calls;
mod prompts;
mod responses;
mod session;

use super::names;
use super::record::{Body, Envelope, Record};
use super::rows::{Context, Event, KeyMap, PhraseHit, Rows, combine, key};
use crate::columns::{Name, Timestamp};
use crate::jsonl::Position;
use crate::jsonl::discover::Found;
use crate::text::phrases::Match;
use crate::text::prompt::Task;
use session::{Session, Setting, Turn};

pub(super) struct Linker {
    rows: Rows,
    source_key: i64,
    counted_by: Name,
    is_subagent_file: bool,
    /// For lines that lack a `sessionId` or a `cwd`.
    file_stem: String,
    folder_name: String,
    sessions: Vec<Session>,
    session_index: KeyMap<usize>,
    current: Option<usize>,
    last_uuid: Option<i64>,
    /// Each context's row, and the session that it belongs to.
    contexts: KeyMap<(usize, usize)>,
    responses: responses::Index,
    calls: calls::Index,
}

/// The line being linked.
#[derive(Clone, Copy)]
struct Place {
    session: usize,
    position: Position,
    timestamp: Timestamp,
    is_subagent: bool,
    is_nested: bool,
}

impl Place {
    fn line(self) -> i64 {
        self.position.line as i64
    }
}

impl Linker {
    pub(super) fn new(file: &Found, source_key: i64, counted_by: &str) -> Self {
        let text = |part: Option<&std::ffi::OsStr>| {
            part.unwrap_or_default().to_string_lossy().into_owned()
        };
        let file_stem = text(file.path.file_stem());
        Self {
            rows: Rows::default(),
            source_key,
            counted_by: counted_by.into(),
            is_subagent_file: file_stem.starts_with("agent-")
                || file.relative.iter().any(|part| part == "subagents"),
            folder_name: text(file.path.parent().and_then(|folder| folder.file_name())),
            file_stem,
            sessions: Vec::new(),
            session_index: KeyMap::default(),
            current: None,
            last_uuid: None,
            contexts: KeyMap::default(),
            responses: responses::Index::default(),
            calls: calls::Index::default(),
        }
    }

    pub(super) fn saw_a_record(&self) -> bool {
        !self.sessions.is_empty()
    }

    pub(super) fn add(&mut self, Record { envelope, body }: Record, position: Position) {
        let place = Place {
            session: self.enter_session(&envelope),
            position,
            timestamp: envelope.timestamp,
            is_subagent: envelope.is_subagent || self.is_subagent_file,
            is_nested: envelope.is_nested,
        };
        let session = &mut self.sessions[place.session];
        match body {
            Body::Response(line) => self.add_response(*line, &envelope, place),
            Body::ToolResult(result) => self.add_result(&result, place),
            Body::ApiError => self.add_event("api_error", envelope.uuid, place),
            Body::FileShown(file) => self.touch(file, place),
            Body::Other => {}
            _ if place.is_subagent => {}
            Body::Prompt(prompt) => self.add_prompt(&prompt, place),
            Body::Feedback(said) => self.add_to_latest_prompt(&said, place),
            Body::Interrupt => {
                if !std::mem::take(&mut session.was_just_stopped) {
                    self.add_event("interrupt", envelope.uuid, place);
                }
            }
            Body::AutomatedPrompt => session.start_turn(Turn {
                is_automated: Some(true),
                ..session.turn
            }),
            Body::PlanAccepted => session.start_turn(Turn {
                task: Task::Build,
                ..session.turn
            }),
        }
    }

    fn enter_session(&mut self, envelope: &Envelope) -> usize {
        let index = match (&envelope.session_id, self.current) {
            (None, Some(current)) => current,
            (id, _) => {
                let id = id.as_deref().unwrap_or(&self.file_stem);
                *self.session_index.entry(key(id)).or_insert_with(|| {
                    let mut session = Session::new(names::session_id(id), envelope);
                    // A resumed conversation can take a new id in mid-file.
                    if let Some(earlier) = self.current
                        && envelope.parent_uuid.is_some()
                        && envelope.parent_uuid == self.last_uuid
                    {
                        session.carry_on_from(&self.sessions[earlier]);
                    }
                    self.sessions.push(session);
                    self.sessions.len() - 1
                })
            }
        };
        self.sessions[index].observe(envelope);
        self.current = Some(index);
        self.last_uuid = envelope.uuid;
        index
    }

    fn context_key(
        &mut self,
        index: usize,
        turn: Turn,
        setting: &Setting,
        is_subagent: bool,
    ) -> i64 {
        let session = &self.sessions[index];
        let project = session
            .project
            .clone()
            .unwrap_or_else(|| names::project_name(&self.folder_name).into());
        let is_automated = turn.is_automated.unwrap_or(setting.is_from_sdk);
        let task = if is_subagent {
            "subagent"
        } else {
            turn.task.name()
        };
        let names: [&str; 6] = [
            &project,
            &setting.model,
            &setting.cli_version,
            &setting.effort,
            task,
            &self.counted_by,
        ];
        let flags = i64::from(turn.is_english) + 2 * i64::from(is_automated);
        let context_key = combine(&[session.key, combine(&names.map(key)), flags]);
        self.contexts.entry(context_key).or_insert_with(|| {
            self.rows.contexts.push(Context {
                context_key,
                session_id: session.id.clone(),
                project,
                model: setting.model.clone(),
                cli_version: setting.cli_version.clone(),
                effort: setting.effort.clone(),
                task,
                is_english: turn.is_english,
                is_subagent,
                is_automated,
                counted_by: self.counted_by.clone(),
                session_started: session.started,
                session_ended: session.ended,
            });
            (self.rows.contexts.len() - 1, index)
        });
        context_key
    }

    /// The context of the turn under way, on the model that last answered.
    fn current_context(&mut self, place: Place) -> i64 {
        let session = &self.sessions[place.session];
        self.context_key(
            place.session,
            session.turn,
            &session.setting.clone(),
            place.is_subagent,
        )
    }

    fn row_key(&self, id: i64, place: Place) -> i64 {
        let session = self.sessions[place.session].key;
        combine(&[
            id,
            session,
            place.timestamp.0,
            place.is_nested.into(),
            place.is_subagent.into(),
        ])
    }

    fn hit(
        &self,
        found: &Match,
        owner_key: i64,
        text_key: i64,
        context_key: i64,
        place: Place,
    ) -> PhraseHit {
        let hit_key = super::hit_key(owner_key, text_key, found);
        PhraseHit {
            row_key: combine(&[self.row_key(hit_key, place), context_key]),
            last_line: place.line(),
            context_key,
            timestamp: place.timestamp,
            owner_key,
            hit_key,
            list: found.list.name(),
            phrase_key: found.phrase_key,
            source_key: self.source_key,
            line: place.line(),
            byte_offset: place.position.byte as i64,
        }
    }

    fn add_event(&mut self, kind: &'static str, uuid: Option<i64>, place: Place) {
        let event_key = uuid.unwrap_or_else(|| combine(&[key(kind), place.timestamp.0]));
        let context_key = self.current_context(place);
        self.rows.events.push(Event {
            row_key: self.row_key(event_key, place),
            last_line: place.line(),
            context_key,
            timestamp: place.timestamp,
            event_key,
            kind,
        });
    }

    pub(super) fn finish(mut self) -> Rows {
        for &(row, session) in self.contexts.values() {
            self.rows.contexts[row].session_ended = self.sessions[session].ended;
        }
        self.keep_stops_that_ended_a_turn();
        self.rows
    }
}
