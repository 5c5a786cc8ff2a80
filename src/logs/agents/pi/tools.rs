//! pi's tools, and how it words what became of a call.

use crate::base::keys::key;
use crate::logs::agents::transcript::{self, Call, CallResult, Part, Reply};
use crate::logs::jsonl::Json;
use crate::logs::records::checks::ends;
use crate::logs::records::tools::{CallOutcome, ToolKind};

const SIGNS: [(&str, CallOutcome); 9] = [
    ("Operation aborted", CallOutcome::Cancelled),
    ("Skipped due to queued", CallOutcome::Cancelled),
    ("was not executed", CallOutcome::Cancelled),
    ("Tool execution was blocked", CallOutcome::Denied),
    ("Validation failed for tool", CallOutcome::Malformed),
    ("Could not find ", CallOutcome::Unmatched),
    (" occurrences of ", CallOutcome::Ambiguous),
    ("ENOENT", CallOutcome::NoSuchFile),
    ("File not found", CallOutcome::NoSuchFile),
];

pub fn call(block: Json) -> Call {
    let [id, tool, input] = block.get_all(["id", "name", "arguments"]);
    let kind = match tool.text() {
        "read" => ToolKind::Read,
        "edit" => ToolKind::Edit,
        "write" => ToolKind::Write,
        "bash" | "powershell" => ToolKind::Shell,
        "grep" | "find" => ToolKind::Search,
        "subagent" => ToolKind::Delegate,
        "ls" => ToolKind::Other,
        _ => ToolKind::Unknown,
    };
    Call::new(id.text(), tool.text(), kind, input)
}

/// A result, before it has met its call.
pub struct Answer {
    call_id: i64,
    result: CallResult,
    notice: Option<String>,
}

impl Answer {
    pub fn new(message: Json) -> Self {
        let output = transcript::text(message.get("content"));
        Self {
            call_id: key(message.get("toolCallId").text()),
            result: CallResult::new(None, CallOutcome::Ok, &output),
            notice: message.get("isError").is_true().then(|| ends(&output)),
        }
    }

    pub fn settle(mut self, reply: &mut Reply, at: i64) {
        let mut open = reply.parts.iter_mut().filter_map(|part| match part {
            Part::Call(call) if call.result.is_none() => Some(call),
            _ => None,
        });
        let Some(call) = open.find(|call| call.id == self.call_id) else {
            return;
        };
        if let Some(notice) = &self.notice {
            // A command's own output comes first, and may say anything.
            self.result.outcome = match notice.lines().next_back().unwrap_or_default() {
                "Command aborted" => CallOutcome::Cancelled,
                status if status.starts_with("Command ") => CallOutcome::Failed,
                _ => call.outcome_of_error(notice, &SIGNS),
            };
        }
        self.result.at = Some(at);
        call.result = Some(self.result);
    }
}
