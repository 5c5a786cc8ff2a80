//! Holds notes on the set-up until the response that they lead up to, whose context they share.

use super::ledger::{Ledger, Locus};
use crate::base::keys::{combine, key};
use crate::logs::records::notes::{LogNote, NoteKind};

#[derive(Clone, Copy, Default)]
pub struct Listed {
    pub chars: i64,
    /// 1 if skills are logged, plus 2 if subagents are. Every session has some, but older versions log neither.
    pub kinds: i32,
}

#[derive(Default)]
pub struct Notes {
    /// Each with the key that its copies in other logs share.
    waiting: Vec<(LogNote, i64, Locus)>,
}

impl Notes {
    /// `notes` are those of one line. One of a limit is about the work before it, so it does not wait.
    pub fn add(
        &mut self,
        ledger: &mut Ledger,
        notes: Vec<LogNote>,
        uuid: Option<i64>,
        place: Locus,
    ) {
        for (index, note) in (0..).zip(notes) {
            let is_its_hook = |(run, ..): &&mut (LogNote, i64, Locus)| {
                note.kind == NoteKind::HookContext
                    && run.kind == NoteKind::HookRun
                    && run.name.split(' ').next() == Some(&note.name)
            };
            if let Some((run, ..)) = self.waiting.iter_mut().rfind(is_its_hook) {
                run.size += note.size;
                continue;
            }
            let line = uuid.unwrap_or(place.timestamp.0);
            let id = combine(&[line, key(note.kind.name()), key(&note.name), index]);
            if note.kind.is_of_limit() {
                let context = ledger.current_context(place);
                ledger.add_note(note, id, context, place);
            } else {
                self.waiting.push((note, id, place));
            }
        }
    }

    /// Gives those of a response's own thread its context. Returns any listings among them.
    pub fn settle(&mut self, ledger: &mut Ledger, context: i64, at: Locus) -> Option<Listed> {
        let is_own = |(.., place): &mut (LogNote, i64, Locus)| {
            (place.session, place.is_subagent) == (at.session, at.is_subagent)
        };
        let mut listed = None;
        for (note, id, place) in self.waiting.extract_if(.., is_own) {
            if note.kind.is_listing() {
                let listed: &mut Listed = listed.get_or_insert_default();
                listed.chars += note.size;
                listed.kinds |= i32::from(note.kind == NoteKind::SkillOffer)
                    + 2 * i32::from(note.kind == NoteKind::SubagentOffer);
            }
            ledger.add_note(note, id, context, place);
        }
        listed
    }

    /// A log of nothing but notes is no session.
    pub fn finish(self, ledger: &mut Ledger) {
        if ledger.rows.contexts.is_empty() {
            return;
        }
        for (note, id, place) in self.waiting {
            let context = ledger.current_context(place);
            ledger.add_note(note, id, context, place);
        }
    }
}
