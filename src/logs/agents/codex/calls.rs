//! Follows each call of a thread to its outcome, through any polls.

use std::collections::HashMap;

use super::outputs::{Handle, Output, State};
use super::tools::{Call, Use};
use crate::base::keys::{KeyMap, combine, key};
use crate::logs::records::checks::{Checks, Summary, ends};
use crate::logs::records::listing::listed_files;
use crate::logs::records::names::{Names, resolve};
use crate::logs::records::shell;
use crate::logs::records::tools::{Outcome, ToolKind, ToolResult, ToolUse, keyed};

#[derive(Clone)]
struct Open {
    key: i64,
    kind: ToolKind,
    command_key: Option<i64>,
    folder: String,
    /// An event has already said how it ended.
    is_settled: bool,
    /// For a check, the ends of what it has printed so far.
    printed: Option<String>,
}

pub struct Calls<'a> {
    checks: &'a Checks,
    /// What each output that has yet to come speaks of.
    awaited: KeyMap<Vec<Open>>,
    running: HashMap<Handle, Vec<Open>>,
}

impl<'a> Calls<'a> {
    pub fn new(checks: &'a Checks) -> Self {
        Self {
            checks,
            awaited: KeyMap::default(),
            running: HashMap::new(),
        }
    }

    pub fn open(
        &mut self,
        call: Call,
        call_key: i64,
        cwd: &str,
        names: &mut Names,
    ) -> Vec<ToolUse> {
        let mut open = call
            .polls
            .and_then(|handle| self.running.remove(&handle))
            .unwrap_or_default();
        let describe = |(index, one): (i64, Use)| {
            let folder = one
                .folder
                .map_or(cwd.to_owned(), |folder| resolve(cwd, &folder));
            let paths = one
                .files
                .iter()
                .filter_map(|(access, path)| Some((*access, path.as_deref()?)));
            let work = self
                .checks
                .work(paths, one.command.as_deref(), Some(&folder));
            let files = Vec::from_iter(
                one.files
                    .into_iter()
                    .map(|(access, path)| keyed(access, path.as_deref(), Some(&folder))),
            );
            let (own_key, command_key) =
                (combine(&[call_key, index]), one.command.as_deref().map(key));
            let lookup = one
                .command
                .filter(|command| shell::only_looks(command, &files));
            let lookup_key = lookup.map(|command| combine(&[key(&command), key(&folder)]));
            open.push(Open {
                key: own_key,
                kind: one.kind,
                command_key,
                folder,
                is_settled: false,
                printed: work.check.map(|_| String::new()),
            });
            ToolUse {
                is_tool_search: false,
                key: own_key,
                tool: names.label(Some(&one.tool)),
                kind: one.kind,
                files,
                lookup_key,
                work,
                is_scripted: call.is_script,
            }
        };
        let uses = (0..).zip(call.uses).map(describe).collect();
        self.awaited.insert(call_key, open);
        uses
    }

    pub fn close(&mut self, output: Output) -> Vec<ToolResult> {
        let mut open = self.awaited.remove(&output.call_key).unwrap_or_default();
        for printed in open.iter_mut().filter_map(|call| call.printed.as_mut()) {
            *printed = ends(&format!("{printed}\n{}", output.ends));
        }
        let commands = open
            .iter()
            .filter(|call| call.kind != ToolKind::Edit)
            .count();
        let mut codes = match &output.state {
            // Printed codes can be matched to their commands only if every command printed one.
            State::ScriptCompleted(codes) if codes.len() == commands => codes.iter(),
            _ => [].iter(),
        };
        let mut results = Vec::new();
        for (index, call) in open.iter().enumerate() {
            let outcome = match output.state {
                State::Ended(outcome) => outcome,
                State::ScriptFailed(outcome) if index + 1 == open.len() => outcome,
                State::Running(_) => Outcome::Ran,
                _ if call.kind == ToolKind::Edit => Outcome::Ok,
                _ => codes.next().map_or(Outcome::Ran, |&code| {
                    if code == 0 {
                        Outcome::Ok
                    } else {
                        Outcome::Failed
                    }
                }),
            };
            let summary = match (&call.printed, &output.state) {
                (None, _) => Summary::default(),
                (_, State::Running(_)) => Summary::Unfinished,
                (Some(printed), _) => match self.checks.summary(printed) {
                    // A script prints what it likes, and may leave a command's output out.
                    Summary::Quiet if outcome == Outcome::Ran => Summary::Doubtful,
                    summary => summary,
                },
            };
            let listed_files = listed_files(
                output.listing.as_deref().unwrap_or_default(),
                Some(&call.folder),
            );
            results.extend(
                (!call.is_settled || outcome != Outcome::Ran).then_some(ToolResult {
                    tool_call_key: call.key,
                    outcome,
                    summary,
                    listed_files,
                }),
            );
        }
        if let State::Running(handle) = output.state {
            self.running.insert(handle, open);
        }
        results
    }

    /// For an event that gives a command's exit code.
    pub fn settle(
        &mut self,
        command_key: i64,
        has_failed: bool,
        output: &str,
    ) -> Option<ToolResult> {
        let all = self
            .awaited
            .values_mut()
            .chain(self.running.values_mut())
            .flatten();
        let call = all
            .filter(|call| !call.is_settled && call.command_key == Some(command_key))
            .min_by_key(|call| call.key)?;
        call.is_settled = true;
        let outcome = if has_failed {
            Outcome::Failed
        } else {
            Outcome::Ok
        };
        Some(ToolResult {
            tool_call_key: call.key,
            outcome,
            listed_files: Vec::new(),
            summary: (call.printed.as_ref())
                .map_or(Summary::default(), |_| self.checks.summary(output)),
        })
    }
}
