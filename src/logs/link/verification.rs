//! Follows one thread's edits and checks: which check is the first after edits, and how a turn ends.

use super::rows::CallRow;
use crate::base::keys::KeySet;
use crate::logs::records::checks::{CheckRun, WorkEffect};

/// What is known of the source as it now stands.
#[derive(Clone, Copy, Default, PartialEq)]
enum SourceStatus {
    #[default]
    Unchecked,
    Passed,
    Failed,
    /// A check may have run out of sight, in the background or in a subagent.
    Unknown,
}

#[derive(Default)]
pub struct Verification {
    /// Since the last check with a result.
    has_changed_source: bool,
    has_changed_tests: bool,
    /// The agent has just said that a check is meant to fail.
    pub expects_failure: bool,
    /// The key and the row of a first check that failed, while nothing has changed since.
    failed_first: Option<(i64, usize)>,
    standing: SourceStatus,
    /// The row of this turn's latest change to the source.
    latest_change: Option<usize>,
    changed_this_turn: KeySet,
}

impl Verification {
    /// For a call whose changes went through.
    pub fn change(&mut self, work: &WorkEffect, row: usize, rows: &mut [CallRow]) {
        for &file in &work.sources {
            rows[row].source_edits += 1;
            rows[row].edited_files += i32::from(self.changed_this_turn.insert(file));
            (self.latest_change, self.standing) = (Some(row), SourceStatus::Unchecked);
            self.has_changed_source = true;
        }
        self.has_changed_tests |= work.changes_tests;
        if work.changes_tests || !work.sources.is_empty() {
            self.failed_first = None;
        }
    }

    pub fn lose_sight(&mut self) {
        self.standing = SourceStatus::Unknown;
    }

    pub fn check(&mut self, check: &CheckRun, has_passed: bool, row: usize, rows: &mut [CallRow]) {
        let is_of_new_test =
            check.is_meant_to_fail || (self.has_changed_tests && !self.has_changed_source);
        // Passing with nothing changed, it was flaky.
        let is_retry = |first: &mut (i64, usize)| has_passed && first.0 == check.key;
        if let Some((_, flaky)) = self.failed_first.take_if(is_retry) {
            (rows[flaky].is_first_check, rows[flaky].last_line) = (false, rows[row].last_line);
        }
        rows[row].is_first_check = self.has_changed_source && !is_of_new_test;
        if rows[row].is_first_check && !has_passed {
            self.failed_first = Some((check.key, row));
        }
        self.standing = match (has_passed, is_of_new_test) {
            (true, _) => SourceStatus::Passed,
            (false, false) => SourceStatus::Failed,
            (false, true) if self.has_changed_source => SourceStatus::Unknown,
            (false, true) => self.standing,
        };
        (self.has_changed_source, self.has_changed_tests) = (false, false);
    }

    /// How the turn ends depends on every later line. Raising `last_line` lets a later reading of a
    /// growing log replace this row.
    pub fn reach(&self, line: i64, rows: &mut [CallRow]) {
        if let Some(row) = self.latest_change {
            rows[row].last_line = line;
        }
    }

    /// A turn that was stopped, or cut off, says nothing of how it would have ended.
    pub fn end_turn(&mut self, is_finished: bool, rows: &mut [CallRow]) {
        self.changed_this_turn.clear();
        if let Some(row) = self.latest_change.take().filter(|_| is_finished) {
            rows[row].turn_end = match self.standing {
                SourceStatus::Unchecked => Some("unchecked".into()),
                SourceStatus::Passed => Some("passed".into()),
                SourceStatus::Failed => Some("failed".into()),
                SourceStatus::Unknown => None,
            };
        }
    }
}
