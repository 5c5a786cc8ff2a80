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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_one_whole_record_of_a_listed_kind_is_cut() {
        let head = r#"{"timestamp":"2026-03-01T10:00:00Z","type":"response_item","payload":{"type":"function_call_output""#;
        let line = format!(r#"{head},"output":"{{\"timestamp\":\"quoted\"}}"}}}}"#);
        let abridged = |line: &str| cut(line.as_bytes()).map(|pieces| pieces.concat());
        assert_eq!(abridged(&line), Some(format!("{head}}}}}").into_bytes()));
        for whole in [
            line[..line.len() - 1].to_owned(),
            format!("{head},\"out{line}"),
            line.replace("function_call_output", "function_call"),
        ] {
            assert_eq!(abridged(&whole), None, "{whole}");
        }
    }
}
