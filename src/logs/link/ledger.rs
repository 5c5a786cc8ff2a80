//! What every kind of row needs: its session, its context and its key.

use super::rows::{ContextRow, EventRow, HitRow, Rows};
use super::session::{Intent, OpenSession, Serving};
use super::thread::Thread;
use crate::base::columns::{Name, Timestamp};
use crate::base::keys::{KeyMap, combine, key};
use crate::logs::agents::Agent;
use crate::logs::jsonl::Position;
use crate::logs::records::notes::LogNote;
use crate::logs::records::{Conventions, Envelope, LogFile, names};
use crate::logs::text::phrases::PhraseMatch;

/// Where the line being linked is: in its file, in time, and in which session and thread.
#[derive(Clone, Copy)]
pub struct Locus {
    pub session: usize,
    pub position: Position,
    pub timestamp: Timestamp,
    pub is_subagent: bool,
    pub is_nested: bool,
}

impl Locus {
    pub fn line(self) -> i64 {
        self.position.line as i64
    }
}

#[derive(Default)]
pub struct Ledger {
    pub file: LogFile,
    pub source_key: i64,
    agent: &'static str,
    pub conventions: Conventions,
    counted_by: Name,
    pub sessions: Vec<OpenSession>,
    session_index: KeyMap<usize>,
    current: Option<usize>,
    last_uuid: Option<i64>,
    /// Each context's row, and the session that it belongs to.
    context_index: KeyMap<(usize, usize)>,
    /// Responses and calls join these at the end.
    pub rows: Rows,
}

/// The same for every copy of one match in one text.
pub fn hit_key(owner_key: i64, text_key: i64, found: &PhraseMatch) -> i64 {
    let (list, start) = (key(found.list.name()), found.span.start as i64);
    combine(&[owner_key, text_key, list, start])
}

impl Ledger {
    pub fn new(agent: &dyn Agent, file: LogFile, source_key: i64, counted_by: &str) -> Self {
        Self {
            file,
            source_key,
            agent: agent.id(),
            conventions: agent.conventions(),
            counted_by: counted_by.into(),
            ..Self::default()
        }
    }

    pub fn enter_session(&mut self, envelope: &Envelope) -> usize {
        let index = match (&envelope.session_id, self.current) {
            (None, Some(current)) => current,
            (id, _) => {
                let id = id.as_deref().unwrap_or(&self.file.session_id);
                *self.session_index.entry(key(id)).or_insert_with(|| {
                    let mut session = OpenSession::new(names::session_id(id), envelope);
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
        let session = &mut self.sessions[index];
        // Lines are not in order of time: an opening `/clear` is stamped before the line above it.
        session.started = session.started.min(envelope.timestamp);
        session.ended = session.ended.max(envelope.timestamp);
        if session.project.is_none() {
            let folder = self.file.project.as_deref().or(envelope.cwd.as_deref());
            let inner_worktrees = self.conventions.inner_worktrees.as_slice();
            session.project = folder.map(|at| names::project_name(at, inner_worktrees));
        }
        self.current = Some(index);
        self.last_uuid = envelope.uuid;
        index
    }

    pub fn context_key(
        &mut self,
        index: usize,
        turn: Intent,
        serving: &Serving,
        is_subagent: bool,
    ) -> i64 {
        let session = &self.sessions[index];
        let unnamed = || names::project_name(&self.file.folder, &[]);
        let project = session.project.clone().unwrap_or_else(unnamed);
        let is_driven = serving.is_from_sdk && !session.is_driven_by_app;
        let is_automated = turn.is_automated.unwrap_or(is_driven);
        let task = if is_subagent {
            "subagent"
        } else {
            turn.task.name()
        };
        let names: [&str; 8] = [
            &project,
            &serving.model,
            &serving.cli_version,
            &serving.effort,
            task,
            &self.counted_by,
            serving.provider.name(),
            serving.context_band,
        ];
        let flags = i64::from(turn.is_english)
            + 2 * i64::from(is_automated)
            + 4 * i64::from(serving.follows_tool_search);
        let context_key = combine(&[session.key, combine(&names.map(key)), flags]);
        self.context_index.entry(context_key).or_insert_with(|| {
            self.rows.contexts.push(ContextRow {
                context_key,
                source_key: self.source_key,
                agent: self.agent,
                session_id: session.id.clone(),
                project,
                model: serving.model.clone(),
                cli_version: serving.cli_version.clone(),
                effort: serving.effort.clone(),
                task,
                is_english: turn.is_english,
                is_subagent,
                is_automated,
                counted_by: self.counted_by.clone(),
                session_started: session.started,
                session_ended: session.ended,
                provider: serving.provider.name(),
                context_band: serving.context_band,
                follows_tool_search: serving.follows_tool_search,
            });
            (self.rows.contexts.len() - 1, index)
        });
        context_key
    }

    /// The context of the turn under way, on the model that last answered.
    pub fn current_context(&mut self, place: Locus) -> i64 {
        let session = &self.sessions[place.session];
        let (turn, serving) = (session.turn, session.serving.clone());
        self.context_key(place.session, turn, &serving, place.is_subagent)
    }

    /// `None` for a subagent's line in another's log, where several may run at once.
    pub fn thread(&mut self, place: Locus) -> Option<&mut Thread> {
        let is_own = !place.is_nested
            && (self.file.is_of_one_thread || place.is_subagent == self.file.is_subagent);
        is_own.then(|| &mut self.sessions[place.session].thread)
    }

    pub fn row_key(&self, id: i64, place: Locus) -> i64 {
        let session = self.sessions[place.session].key;
        let [is_nested, is_subagent] = [place.is_nested, place.is_subagent].map(i64::from);
        combine(&[id, session, place.timestamp.0, is_nested, is_subagent])
    }

    pub fn hit(
        &self,
        found: &PhraseMatch,
        owner_key: i64,
        text_key: i64,
        context_key: i64,
        place: Locus,
    ) -> HitRow {
        let hit_key = hit_key(owner_key, text_key, found);
        HitRow {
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

    pub fn add_event(
        &mut self,
        kind: &'static str,
        uuid: Option<i64>,
        place: Locus,
    ) -> &mut EventRow {
        let event_key = uuid.unwrap_or_else(|| combine(&[key(kind), place.timestamp.0]));
        let context_key = self.current_context(place);
        self.push_event(kind, event_key, context_key, place)
    }

    pub fn add_note(&mut self, note: LogNote, event_key: i64, context_key: i64, place: Locus) {
        let event = self.push_event(note.kind.name(), event_key, context_key, place);
        (event.note_name, event.note_size) = (Some(note.name), Some(note.size));
        (event.note_ms, event.note_plan) = (note.duration_ms, note.plan);
    }

    fn push_event(
        &mut self,
        kind: &'static str,
        event_key: i64,
        context_key: i64,
        place: Locus,
    ) -> &mut EventRow {
        let event = EventRow {
            row_key: self.row_key(event_key, place),
            last_line: place.line(),
            context_key,
            timestamp: place.timestamp,
            source_key: self.source_key,
            event_key,
            kind,
            ..EventRow::default()
        };
        self.rows.events.push_mut(event)
    }

    pub fn end_sessions(&mut self) {
        for &(row, session) in self.context_index.values() {
            let (context, session) = (&mut self.rows.contexts[row], &self.sessions[session]);
            (context.session_started, context.session_ended) = (session.started, session.ended);
        }
    }
}
