//! Reads JSON Lines files of any size on every core, in order, and counts what it cannot read.

pub mod discover;
mod lines;
mod parser;
mod salvage;
mod skipped;
mod value;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

pub use parser::{Dialect, Parser};
pub use salvage::repair_text;
pub use skipped::{Damage, Skipped};
pub use value::Json;

/// Small enough to share one file between cores, large enough that opening it again costs nothing.
const CHUNK_BYTES: u64 = 2 << 20;
/// Fits in a core's cache, so the parser reads what the kernel has only just written.
const READ_BYTES: usize = 128 << 10;
/// Chunks parsed ahead per thread. With the chunk size, this bounds memory whatever the file's size.
const CHUNKS_PER_THREAD: usize = 4;

/// Where a record's line starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// Counted from 1.
    pub line: u64,
    pub byte: u64,
}

/// Turns records into items. One is made for each chunk, so it may cache but not rely on earlier lines.
pub trait Extract {
    type Item: Send;

    fn dialect(&self) -> Dialect;

    /// Whether a record that the dialect abridged has all that is needed of it.
    fn is_enough(&self, _record: Json) -> bool {
        false
    }

    fn extract(&mut self, record: Json, items: &mut Vec<Self::Item>) -> Result<(), Damage>;
}

/// What a file held besides its items.
#[derive(Debug, Default, PartialEq)]
pub struct Tally {
    pub records: u64,
    pub skipped: Skipped,
}

struct Chunk<T> {
    items: Vec<T>,
    positions: Vec<Position>,
    lines: u64,
    tally: Tally,
}

/// Hands each item of the file to `consume` in file order. `progress` gets bytes as they are read.
pub fn read<E: Extract>(
    file: &discover::Found,
    extractor: impl Fn() -> E + Sync,
    progress: &(dyn Fn(u64) + Sync),
    consume: impl FnMut(E::Item, Position) + Send,
) -> io::Result<Tally> {
    // A compressed file can only be read from its start.
    let chunk_bytes = if discover::is_compressed(&file.path) {
        u64::MAX
    } else {
        CHUNK_BYTES
    };
    read_in_chunks(
        &file.path,
        file.bytes,
        chunk_bytes,
        extractor,
        progress,
        consume,
    )
}

fn read_in_chunks<E: Extract>(
    path: &Path,
    bytes: u64,
    chunk_bytes: u64,
    extractor: impl Fn() -> E + Sync,
    progress: &(dyn Fn(u64) + Sync),
    mut consume: impl FnMut(E::Item, Position) + Send,
) -> io::Result<Tally> {
    // The last range is open, because a pipe has no size and a log may still be growing.
    let count = bytes.div_ceil(chunk_bytes).max(1);
    let end = |index: u64| {
        if index + 1 == count {
            u64::MAX
        } else {
            (index + 1) * chunk_bytes
        }
    };
    let ranges: Vec<_> = (0..count)
        .map(|index| index * chunk_bytes..end(index))
        .collect();

    let mut total = Tally::default();
    let mut lines_before = 0;
    let mut hand_over = |chunks: Vec<Chunk<E::Item>>| {
        for chunk in chunks {
            for (item, mut position) in chunk.items.into_iter().zip(chunk.positions) {
                position.line += lines_before;
                consume(item, position);
            }
            total.records += chunk.tally.records;
            total.skipped.merge(&chunk.tally.skipped, lines_before);
            lines_before += chunk.lines;
        }
    };
    let parse = |range: &Range<u64>| {
        progress(range.end.min(bytes) - range.start);
        read_chunk(path, range.clone(), extractor())
    };
    let mut parsed = Vec::new();
    for wave in ranges.chunks(CHUNKS_PER_THREAD * rayon::current_num_threads()) {
        let (next, ()) = rayon::join(
            || wave.par_iter().map(parse).collect::<io::Result<Vec<_>>>(),
            || hand_over(parsed),
        );
        parsed = next?;
    }
    hand_over(parsed);
    Ok(total)
}

/// `byte` counts the text, also of a compressed file.
fn open_at(path: &Path, byte: u64) -> io::Result<Box<dyn Read>> {
    let mut file = File::open(path)?;
    if discover::is_compressed(path) {
        let mut text = zstd::Decoder::new(file)?;
        io::copy(&mut text.by_ref().take(byte), &mut io::sink())?;
        return Ok(Box::new(text));
    }
    if byte > 0 {
        file.seek(SeekFrom::Start(byte))?;
    }
    Ok(Box::new(file))
}

/// Parses the lines that start within `range`.
fn read_chunk<E: Extract>(
    path: &Path,
    range: Range<u64>,
    mut extractor: E,
) -> io::Result<Chunk<E::Item>> {
    let file = open_at(path, range.start.saturating_sub(1))?;
    let mut chunk = Chunk {
        items: Vec::new(),
        positions: Vec::new(),
        lines: 0,
        tally: Tally::default(),
    };
    let dialect = extractor.dialect();
    Parser::with_reused(|parser| {
        lines::for_each(
            BufReader::with_capacity(READ_BYTES, file),
            range,
            |line, byte| {
                chunk.lines += 1;
                let mut refused = None;
                let damage = line.and_then(|line| {
                    parser.line(line, dialect, &mut |record, is_abridged| {
                        if is_abridged && !extractor.is_enough(record) {
                            return false;
                        }
                        chunk.tally.records += 1;
                        refused = refused.or(extractor.extract(record, &mut chunk.items).err());
                        true
                    })
                });
                chunk.positions.resize(
                    chunk.items.len(),
                    Position {
                        line: chunk.lines,
                        byte,
                    },
                );
                if let Some(damage) = damage.err().or(refused) {
                    chunk.tally.skipped.add(damage, chunk.lines);
                }
            },
        )
    })?;
    Ok(chunk)
}

/// Reads the records on the line that starts at `byte`.
pub fn read_line_at(path: &Path, byte: u64, visit: &mut dyn FnMut(Json)) -> io::Result<()> {
    let reader = BufReader::new(open_at(path, byte)?.take(lines::MAX_LINE_BYTES as u64));
    visit_lines(reader, 0..1, visit)
}

/// Reads every record of a file whole, on this thread.
pub fn read_all(path: &Path, visit: &mut dyn FnMut(Json)) -> io::Result<()> {
    visit_lines(BufReader::new(open_at(path, 0)?), 0..u64::MAX, visit)
}

fn visit_lines(
    reader: impl BufRead,
    starts: Range<u64>,
    visit: &mut dyn FnMut(Json),
) -> io::Result<()> {
    let mut parser = Parser::default();
    lines::for_each(reader, starts, |line, _| {
        // Damage on this line was counted when the file was scanned.
        let whole = &mut |record: Json, _| {
            visit(record);
            true
        };
        let _ = line.and_then(|line| parser.line(line, Dialect::PLAIN, whole));
    })
}

#[cfg(test)]
mod tests;
