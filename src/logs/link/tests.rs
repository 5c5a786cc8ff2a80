use std::sync::LazyLock;

use super::*;
use crate::base::columns::Timestamp;
use crate::logs::agents;
use crate::logs::records::Tokens;
use crate::logs::records::checks::Printout;
use crate::logs::records::rules::Rules;
use crate::logs::records::shell::Access;
use crate::logs::records::tools::{CallOutcome, ToolKind, ToolResult};

static RULES: LazyLock<Rules> = LazyLock::new(|| Rules::load(&Default::default()).unwrap());

/// One record a minute.
fn link(bodies: impl IntoIterator<Item = Payload>) -> Rows {
    let mut linker = Linker::new(agents::DEFAULT, LogFile::default(), 0, "");
    for (line, body) in (1..).zip(bodies) {
        let timestamp = Timestamp(line as i64 * 60_000);
        let envelope = Envelope {
            timestamp,
            ..Envelope::default()
        };
        linker.add(Record { envelope, body }, Position { line, byte: 0 });
    }
    linker.finish()
}

fn call(key: i64, access: Access, path: &str) -> Payload {
    let (tool, named) = (("".into(), ToolKind::Edit), [(access, Some(path.into()))]);
    Payload::Call(RULES.call(key, tool, &named, None, None))
}

fn result(tool_call_key: i64, outcome: CallOutcome) -> Payload {
    Payload::ToolResult(ToolResult {
        tool_call_key,
        outcome,
        listed_files: Vec::new(),
        summary: Printout::Quiet,
    })
}

#[test]
fn an_edit_is_blind_unless_its_file_was_seen() {
    let read = call(1, Access::Read, "a");
    let calls = link([read, call(2, Access::Edit, "a"), call(3, Access::Edit, "b")]).tool_calls;
    assert_eq!([calls[1].blind_edits, calls[2].blind_edits], [0, 1]);
}

#[test]
fn a_second_try_at_a_denied_edit_is_the_same_edit() {
    let edit = |key| call(key, Access::Edit, "a");
    let calls = link([edit(1), result(1, CallOutcome::Denied), edit(2)]).tool_calls;
    assert_eq!([calls[0].edits, calls[1].edits], [0, 1]);
}

#[test]
fn one_escape_counts_once_however_many_calls_it_stops() {
    let calls = [1, 2].map(|key| call(key, Access::Read, "a"));
    let results = [1, 2].map(|key| result(key, CallOutcome::Rejected));
    let rows = link(calls.into_iter().chain(results).chain([Payload::Interrupt]));
    let outcomes = Vec::from_iter(rows.tool_calls.iter().map(|call| call.outcome));
    assert_eq!(outcomes, ["rejected", "cancelled"]);
    assert!(rows.events.is_empty());
}

#[test]
fn a_miss_counts_only_while_the_cache_should_be_warm() {
    let response = |message_key| {
        let tokens = Tokens {
            cache_write: 5000,
            ..Tokens::default()
        };
        Payload::Response(Box::new(ResponseLine {
            message_key,
            tokens,
            ..ResponseLine::default()
        }))
    };
    for (pause_minutes, is_miss) in [(1, true), (9, false)] {
        let pause = (0..pause_minutes).map(|_| Payload::Other);
        let rows = link([response(1)].into_iter().chain(pause).chain([response(2)]));
        assert_eq!(rows.responses[1].is_cache_miss, is_miss);
        assert_eq!(rows.responses[1].missed_tokens, 5000);
    }
}
