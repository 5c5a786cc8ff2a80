//! Newer models write their notes to the person as `thinking` blocks. Only the signature tells them apart.

use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use memchr::memmem::Finder;

/// A protobuf field in the signature's header: its tag, its length and the block's kind.
static NARRATION: LazyLock<Finder> = LazyLock::new(|| Finder::new(b"\x42\x09narration"));
/// In real signatures that field ends by byte 125. This is twice as far.
const HEADER_BYTES: usize = 255;

pub fn is_narration(signature: &str) -> bool {
    let (mut header, text) = ([0; HEADER_BYTES], signature.as_bytes());
    let whole_groups = text.len().min(HEADER_BYTES / 3 * 4) / 4 * 4;
    let decoded = STANDARD.decode_slice(&text[..whole_groups], &mut header);
    decoded.is_ok_and(|length| NARRATION.find(&header[..length]).is_some())
}
