//! The fast path for totals. Three quarters of a rollout's bytes are on lines of which only the time
//! and the kind count for those. The rest is checked, and cut off without being copied.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::de::IgnoredAny;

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

/// Inside a JSON string a quote is escaped, so this can only match a key.
static PAYLOAD: LazyLock<Finder> = LazyLock::new(|| Finder::new(br#","payload":{"type":""#));

/// A line that is not exactly one record is left whole, so that its damage is counted.
pub fn cut(line: &[u8]) -> Option<[&[u8]; 4]> {
    line.starts_with(OPENING).then_some(())?;
    let start = PAYLOAD.find(&line[..HEAD.min(line.len())])? + PAYLOAD.needle().len();
    let kind = KINDS.iter().find(|kind| line[start..].starts_with(kind))?;
    serde_json::from_slice::<IgnoredAny>(line).ok()?;
    Some([&line[..start + kind.len()], b"}}", b"", b""])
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
            line.replace("quoted", "quo\"ted"),
            line.replace("quoted", "quo\0\0ted"),
            line.replace("function_call_output", "function_call"),
        ] {
            assert_eq!(abridged(&whole), None, "{whole}");
        }
    }
}
