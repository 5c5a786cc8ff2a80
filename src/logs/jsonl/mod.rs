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
use std::sync::LazyLock;

use rayon::prelude::*;
use regex::Regex;

use crate::base::files;
pub use parser::{Dialect, Parser};
pub use salvage::{is_escaped, repair_text};
pub use skipped::{Damage, Skipped};
pub use value::Json;

/// Small enough to share one file between cores, large enough that opening it again costs nothing.
const CHUNK_BYTES: u64 = 2 << 20;
/// Fits in a core's cache, so the parser reads what the kernel has only just written.
const READ_BYTES: usize = 128 << 10;
/// Chunks parsed ahead per thread. With the chunk size, this bounds memory whatever the file's size.
const CHUNKS_PER_THREAD: usize = 4;

/// Where a record's line starts. In a log that is not of lines, both are the number of its message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Position {
    /// Counted from 1.
    pub line: u64,
    /// The locator, by which the agent finds it again.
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
    let is_whole = discover::is_compressed(&file.path);
    let chunk_bytes = if is_whole { u64::MAX } else { CHUNK_BYTES };
    let sized = (&*file.path, file.bytes);
    read_in_chunks(sized, chunk_bytes, extractor, progress, consume)
}

fn read_in_chunks<E: Extract>(
    (path, bytes): (&Path, u64),
    chunk_bytes: u64,
    extractor: impl Fn() -> E + Sync,
    progress: &(dyn Fn(u64) + Sync),
    mut consume: impl FnMut(E::Item, Position) + Send,
) -> io::Result<Tally> {
    let mut bounds =
        Vec::from_iter((0..bytes.div_ceil(chunk_bytes).max(1)).map(|index| index * chunk_bytes));
    // The last range is open, because a pipe has no size and a log may still be growing.
    bounds.push(u64::MAX);
    let ranges = Vec::from_iter(bounds.windows(2).map(|two| two[0]..two[1]));

    let mut total = Tally::default();
    let mut lines_before = 0;
    let mut hand_over = |chunks: Vec<Chunk<E::Item>>| {
        for chunk in chunks {
            for (item, mut position) in chunk.items.into_iter().zip(chunk.positions) {
                position.line += lines_before;
                consume(item, position);
            }
            total.records += chunk.tally.records;
            for (damage, found) in chunk.tally.skipped.0 {
                let first_line = found.first_line + lines_before;
                total.skipped.add(damage, found.lines, first_line);
            }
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
    let (mut items, mut positions, mut tally) = (Vec::new(), Vec::new(), Tally::default());
    let (dialect, mut line) = (extractor.dialect(), 0);
    let reader = BufReader::with_capacity(READ_BYTES, file);
    Parser::with_reused(|parser| {
        lines::for_each(reader, range, |text, byte| {
            line += 1;
            let mut refused = None;
            let mut visit = |record: Json, is_abridged: bool| {
                let is_taken = !is_abridged || extractor.is_enough(record);
                if is_taken {
                    tally.records += 1;
                    refused = refused.or(extractor.extract(record, &mut items).err());
                }
                is_taken
            };
            let damage = text.and_then(|text| parser.line(text, dialect, &mut visit));
            positions.resize(items.len(), Position { line, byte });
            if let Some(damage) = damage.err().or(refused) {
                tally.skipped.add(damage, 1, line);
            }
        })
    })?;
    Ok(Chunk {
        items,
        positions,
        lines: line,
        tally,
    })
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

/// What `pick` takes from each record of a file.
pub fn pick_all<T>(path: &Path, pick: impl Fn(Json) -> Option<T>) -> io::Result<Vec<T>> {
    let mut picked = Vec::new();
    read_all(path, &mut |record| picked.extend(pick(record)))?;
    Ok(picked)
}

/// What `pick` takes from the lines that start at these bytes, each after its byte.
pub fn pick_at<T>(
    path: &Path,
    bytes: &[u64],
    pick: fn(Json) -> Vec<T>,
) -> io::Result<Vec<(u64, T)>> {
    let mut picked = Vec::new();
    for &byte in bytes {
        let mut keep =
            |record: Json| picked.extend(pick(record).into_iter().map(|one| (byte, one)));
        read_line_at(path, byte, &mut keep)?;
    }
    Ok(picked)
}

/// Reads the objects in a file of JSON that is not laid out in lines, also from a list of them.
/// What a program printed around them is passed over.
pub fn read_document(path: &Path, visit: &mut dyn FnMut(Json)) -> io::Result<()> {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m-u)^(\[\s*)?\{\s*""#).unwrap());
    let text = files::read_text(path)?;
    let start = START
        .find(&text)
        .map(|found| found.start())
        .or(text.find('{'));
    let json = &text[start.unwrap_or(0)..];
    let read = if json.starts_with('[') {
        let wrapped = format!(r#"{{"all":{json}}}"#);
        Parser::default().whole(wrapped.as_bytes(), &mut |list| {
            list.get("all").items().for_each(&mut *visit)
        })
    } else {
        let end = json.rfind('}').map_or(json.len(), |last| last + 1);
        Parser::default().whole(&json.as_bytes()[..end], visit)
    };
    read.map_err(|damage| io::Error::other(format!("it is {}", damage.describe())))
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
