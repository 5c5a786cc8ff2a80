//! A session's title. It is text, so it is never stored, and is read from the log while that remains.

use crate::base::text::one_line;
use crate::logs::agents;
use crate::logs::jsonl::discover::Found;
use crate::logs::text::redact::redact;

const TITLE_CHARS: usize = 80;

pub fn read(session_id: &str, files: &[Found]) -> Option<String> {
    let is_named = |log: &Found| {
        agents::ALL
            .iter()
            .any(|agent| agent.is_named_after(log, session_id))
    };
    // A pipe has no size, and has been read already.
    let log = files.iter().find(|log| log.bytes > 0 && is_named(log))?;
    let (agent, _) = agents::recognise(log).ok()??;
    let title = agent.title(log).ok()??;
    Some(one_line(&redact(&title), TITLE_CHARS)).filter(|title| !title.is_empty())
}
