//! Splits a byte range of a file into lines, without holding more than one of them.

use std::io::{self, BufRead};
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8};

use super::skipped::Damage;

/// Thirty times the longest line seen in real logs, and room for a pasted PDF.
pub const MAX_LINE_BYTES: usize = 64 << 20;

/// Calls `visit` with each line that starts within `range`, and its offset.
/// Unless the range starts at 0, `reader` must stand one byte before it.
pub fn for_each(
    mut reader: impl BufRead,
    range: Range<u64>,
    mut visit: impl FnMut(Result<&[u8], Damage>, u64),
) -> io::Result<()> {
    let mut start = 0;
    if range.start > 0 {
        // The line under way belongs to an earlier range.
        let mut limited = io::Read::take(&mut reader, range.end - range.start + 1);
        start = range.start - 1 + limited.skip_until(b'\n')? as u64;
    } else if Encoding::for_bom(reader.fill_buf()?).is_some_and(|(marked, _)| marked != UTF_8) {
        let advice = "it is UTF-16; save it as UTF-8";
        return Err(io::Error::new(io::ErrorKind::InvalidData, advice));
    }

    let mut carried = Vec::new();
    let mut length = 0;
    while start < range.end {
        let buffer = reader.fill_buf()?;
        if buffer.is_empty() && length == 0 {
            break;
        }
        let newline = memchr::memchr(b'\n', buffer);
        let piece = &buffer[..newline.unwrap_or(buffer.len())];
        let is_whole = newline.is_some() || buffer.is_empty();
        let used = piece.len() + usize::from(newline.is_some());
        length += piece.len();
        if length > MAX_LINE_BYTES {
            carried = Vec::new();
        } else if !is_whole || !carried.is_empty() {
            carried.extend_from_slice(piece);
        }
        if is_whole {
            let line = if carried.is_empty() { piece } else { &carried };
            let is_short = length <= MAX_LINE_BYTES;
            visit(is_short.then_some(line).ok_or(Damage::TooLong), start);
            start += length as u64 + 1;
            length = 0;
            carried.clear();
        }
        reader.consume(used);
    }
    Ok(())
}
