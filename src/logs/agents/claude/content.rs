//! The blocks that a message is made of.

use crate::logs::jsonl::Json;

pub const INTERRUPT_MARKER: &str = "[Request interrupted by user";
/// What the harness writes when it ends a turn itself.
pub const STOP_NOTICES: [&str; 3] = [
    "[Request interrupted: ",
    "[This turn ended before it finished",
    "[This turn was stopped before it finished",
];
/// What the harness writes in place of a result.
pub const CALL_NOTICE: &str = "[Tool call ";

/// The text of a message's content, which is one string or a list of blocks.
pub fn texts(content: Json<'_>) -> impl Iterator<Item = &str> {
    let blocks = content.items().filter(|block| block.get("type").is("text"));
    content
        .str()
        .into_iter()
        .chain(blocks.filter_map(|block| block.get("text").str()))
}

pub fn result_blocks(line: Json<'_>) -> impl Iterator<Item = Json<'_>> {
    let blocks = line.get("message").get("content").items();
    blocks.filter(|block| block.get("type").is("tool_result"))
}
