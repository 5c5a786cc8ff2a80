//! The fast path for totals. Three quarters of a rollout's bytes are on lines of which only the time
//! and the kind count for those. This cuts the rest off unparsed.

use std::sync::LazyLock;

use memchr::memmem::Finder;

const OPENING: &[u8] = br#"{"timestamp":""#;
/// The kind of a payload ends within this many bytes.
const HEAD: usize = 160;
/// How those payloads start.
const KINDS: [&[u8]; 11] = [
    br#"function_call_output""#,
    br#"custom_tool_call_output""#,
    br#"reasoning""#,
    br#"message","role":"assistant""#,
    br#"message","role":"developer""#,
    br#"message","role":"user""#,
    br#"agent_message""#,
    br#"agent_reasoning""#,
    br#"exec_command_end""#,
    br#"patch_apply_end""#,
    br#"mcp_tool_call_end""#,
];

/// Inside a JSON string a quote is escaped, so these can only match a key.
static NEEDLES: LazyLock<[Finder; 2]> =
    LazyLock::new(|| [&br#","payload":{"type":""#[..], OPENING].map(Finder::new));

/// A line that was cut off, or that holds a second record, is left whole.
pub(super) fn cut(line: &[u8]) -> Option<[&[u8]; 4]> {
    let (line, [payload, opening]) = (line.trim_ascii_end(), &*NEEDLES);
    (line.starts_with(OPENING) && line.ends_with(b"}}")).then_some(())?;
    let start = payload.find(&line[..HEAD.min(line.len())])? + payload.needle().len();
    let kind = KINDS.iter().find(|kind| line[start..].starts_with(kind))?;
    let (head, rest) = line.split_at(start + kind.len());
    opening
        .find(rest)
        .is_none()
        .then_some([head, b"}}", b"", b""])
}
