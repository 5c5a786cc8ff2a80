//! The blocks that a message is made of.

use crate::jsonl::Json;

const MOST_PATH_BYTES: usize = 400;
pub(super) const INTERRUPT_MARKER: &str = "[Request interrupted by user";

/// The text of a message's content, which is one string or a list of blocks.
pub(super) fn texts(content: Json<'_>) -> impl Iterator<Item = &str> {
    let blocks = content
        .items()
        .filter(|block| block.get("type").str() == Some("text"));
    content
        .str()
        .into_iter()
        .chain(blocks.filter_map(|block| block.get("text").str()))
}

pub(super) fn result_blocks(line: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    let blocks = line.get("message").get("content").items();
    blocks.filter(|block| block.get("type").str() == Some("tool_result"))
}

/// Whether output starts as a search's does, with `path:`. It holds for JSON's escaped form too.
pub(super) fn is_listing(output: &[u8]) -> bool {
    let after_drive = if matches!(output, [_, b':', b'\\' | b'/', ..]) {
        &output[2..]
    } else {
        output
    };
    let is_in_path = |byte: &&u8| !byte.is_ascii_whitespace() && !b":\"".contains(byte);
    let length = after_drive
        .iter()
        .take(MOST_PATH_BYTES)
        .take_while(is_in_path)
        .count();
    after_drive.get(length) == Some(&b':') && after_drive[..length].contains(&b'.')
}

pub(super) fn listed_path(line: &str) -> Option<&str> {
    let colon = line.match_indices(':').find(|(at, _)| *at > 1)?.0;
    is_listing(line.as_bytes()).then(|| &line[..colon])
}
