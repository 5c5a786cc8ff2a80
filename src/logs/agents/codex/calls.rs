//! Follows each call of a thread to its outcome, through any polls.

use std::collections::HashMap;

use super::outputs::{CallOutput, CallState, Exit, Handle};
use super::tools::{LoggedCall, Use};
use crate::base::keys::{KeyMap, combine, key};
use crate::logs::records::checks::{CheckRules, Printout, ends};
use crate::logs::records::listing::listed_files;
use crate::logs::records::names::Names;
use crate::logs::records::paths::resolve;
use crate::logs::records::rules::Rules;
use crate::logs::records::tools::{CallOutcome, ToolKind, ToolResult, ToolUse};
use crate::logs::records::{Payload, shell};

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

#[derive(Default)]
pub struct OpenCalls {
    names: Names,
    /// What each output that has yet to come speaks of.
    awaited: KeyMap<Vec<Open>>,
    running: HashMap<Handle, Vec<Open>>,
}

impl OpenCalls {
    pub fn open(
        &mut self,
        call: LoggedCall,
        call_key: i64,
        cwd: &str,
        rules: &Rules,
    ) -> Vec<ToolUse> {
        let polled = call.polls.and_then(|handle| self.running.remove(&handle));
        let mut open = polled.unwrap_or_default();
        let describe = |(index, one): (i64, Use)| {
            let folder = one.folder.map_or(cwd.to_owned(), |own| resolve(cwd, &own));
            let (own_key, command) = (combine(&[call_key, index]), one.command.as_deref());
            let tool = (self.names.label(Some(&one.tool)), one.kind);
            let mut made = rules.call(own_key, tool, &one.files, command, Some(&folder));
            let lookup = command.filter(|command| shell::only_looks(command, &made.files));
            made.lookup_key = lookup.map(|command| combine(&[key(command), key(&folder)]));
            made.is_scripted = call.is_script;
            open.push(Open {
                key: own_key,
                kind: one.kind,
                command_key: command.map(key),
                folder,
                is_settled: false,
                printed: made.work.check.map(|_| String::new()),
            });
            made
        };
        let uses = (0..).zip(call.uses).map(describe).collect();
        self.awaited.insert(call_key, open);
        uses
    }

    /// The results that an output gives.
    pub fn close(&mut self, output: CallOutput, checks: &CheckRules) -> Vec<Payload> {
        let mut open = self.awaited.remove(&output.call_key).unwrap_or_default();
        for printed in open.iter_mut().filter_map(|call| call.printed.as_mut()) {
            *printed = ends(&format!("{printed}\n{}", output.ends));
        }
        let commands = open.iter().filter(|call| call.kind != ToolKind::Edit);
        let mut codes = match &output.state {
            // Printed codes can be matched to their commands only if every command printed one.
            CallState::ScriptCompleted(codes) if codes.len() == commands.count() => codes.clone(),
            _ => Vec::new(),
        }
        .into_iter();
        let (mut results, listing) = (Vec::new(), output.listing.unwrap_or_default());
        for (index, call) in open.iter().enumerate() {
            let outcome = match output.state {
                CallState::Ended(outcome) => outcome,
                CallState::ScriptFailed(outcome) if index + 1 == open.len() => outcome,
                CallState::Running(_) => CallOutcome::Ran,
                _ if call.kind == ToolKind::Edit => CallOutcome::Ok,
                _ => codes.next().map_or(CallOutcome::Ran, CallOutcome::of_exit),
            };
            let summary = match (&call.printed, &output.state) {
                (None, _) => Printout::default(),
                (_, CallState::Running(_)) => Printout::Unfinished,
                (Some(printed), _) => match checks.summary(printed) {
                    // A script prints what it likes, and may leave a command's output out.
                    Printout::Quiet if outcome == CallOutcome::Ran => Printout::Doubtful,
                    summary => summary,
                },
            };
            if !call.is_settled || outcome != CallOutcome::Ran {
                results.push(Payload::ToolResult(ToolResult {
                    tool_call_key: call.key,
                    outcome,
                    summary,
                    listed_files: listed_files(&listing, Some(&call.folder)),
                }));
            }
        }
        if let CallState::Running(handle) = output.state {
            self.running.insert(handle, open);
        }
        results
    }

    /// The result that an event with a command's exit code gives.
    pub fn settle(&mut self, exit: Exit, checks: &CheckRules) -> Option<Payload> {
        let all = self.awaited.values_mut().chain(self.running.values_mut());
        let is_its =
            |call: &&mut Open| !call.is_settled && call.command_key == Some(exit.command_key);
        let call = all.flatten().filter(is_its).min_by_key(|call| call.key)?;
        call.is_settled = true;
        let summary = call.printed.as_ref().map(|_| checks.summary(&exit.ends));
        Some(Payload::ToolResult(ToolResult {
            tool_call_key: call.key,
            outcome: exit.outcome,
            listed_files: Vec::new(),
            summary: summary.unwrap_or_default(),
        }))
    }
}
