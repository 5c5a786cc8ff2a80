//! The fast path. Over half of a log's bytes are tool output kept for the screen, which no count
//! depends on. This cuts that one value out of a line without parsing it.
//!
//! The cut is a guess from both ends of the line, so it is used only if what was cut out holds no
//! message, and what is left is a whole record of a kind that needs nothing else.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::tools;
use crate::jsonl::Json;

/// A shorter line is parsed about as quickly as it is searched.
const SHORTEST_LINE: usize = 1200;
/// A progress line names its type before its data, and after at most the envelope.
const PROGRESS_HEAD: usize = 800;
const ENVELOPE: [&str; 7] = [
    "parentUuid",
    "isSidechain",
    "uuid",
    "timestamp",
    "sessionId",
    "cwd",
    "version",
];

/// Inside a JSON string a quote is escaped, so these can only match a key or a whole string.
static NEEDLES: LazyLock<[Finder; 4]> = LazyLock::new(|| {
    [
        r#","toolUseResult":"#,
        r#""type":"progress","data":"#,
        r#""message""#,
        r#""attachment""#,
    ]
    .map(Finder::new)
});

/// The line before and after its bulky value.
pub(super) fn cut(line: &[u8]) -> Option<[&[u8]; 2]> {
    (line.len() >= SHORTEST_LINE).then_some(())?;
    let [result, progress, message, attachment] = &*NEEDLES;
    let after = |needle: &Finder, text: &[u8]| Some(needle.find(text)? + needle.needle().len());
    let start = after(progress, &line[..PROGRESS_HEAD]).or_else(|| after(result, line))?;
    let end = start + end_of_last_container(line[start..].trim_ascii_end())?;
    let value = &line[start..end];
    let is_container = matches!(value, [b'{', .., b'}'] | [b'[', .., b']']);
    (is_container && message.find(value).is_none() && attachment.find(value).is_none())
        .then(|| [&line[..start], &line[end..]])
}

/// Steps back over the closing brace and the plain fields before it, to a `}` or `]`.
fn end_of_last_container(text: &[u8]) -> Option<usize> {
    let mut in_string = false;
    for (at, byte) in text.strip_suffix(b"}")?.iter().enumerate().rev() {
        match byte {
            b'"' if at > 0 && text[at - 1] == b'\\' => return None,
            b'"' => in_string = !in_string,
            b'}' | b']' if !in_string => return Some(at + 1),
            b'{' | b'[' if !in_string => return None,
            _ => {}
        }
    }
    None
}

/// Whether an abridged line holds all that would be read from the whole one.
pub(super) fn is_enough(line: Json) -> bool {
    let blocks = || line.get("message").get("content").items();
    let only_successes = || {
        let successes = tools::result_blocks(line)
            .filter(|block| !block.get("is_error").is_true())
            .count();
        successes > 0 && successes == blocks().count()
    };
    let is_whole = ENVELOPE.iter().all(|field| line.get(field).is_present());
    match line.get("type").str() {
        Some("progress") => is_whole,
        Some("user") => is_whole && only_successes(),
        _ => false,
    }
}
