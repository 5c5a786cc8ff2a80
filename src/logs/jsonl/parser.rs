//! Parses one line with simd-json, reusing its buffers.

use std::cell::RefCell;

use simd_json::{Buffers, ErrorType, INPUT_PADDING, Tape};

use super::salvage;
use super::skipped::Damage;
use super::value::Json;

/// Real records nest about 10 deep.
const MAX_DEPTH: usize = 512;
/// The parser needs some 60 bytes for each value, so this caps a line at about 120 MB.
const MAX_VALUES: usize = 2_000_000;
/// Buffers that one long line has grown past this size are given back.
const KEPT_BYTES: usize = 4 << 20;

/// What the parser needs to know of one kind of log.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub abridge: Option<Abridge>,
    /// Tells a record from an object nested in one, on a line that was cut off. Both may have a timestamp.
    pub stands_alone: fn(Json) -> bool,
}

impl Dialect {
    pub const PLAIN: Self = Self {
        abridge: None,
        stands_alone: |_| true,
    };
}

/// The pieces that make up a line without its large values.
type Abridge = fn(&[u8]) -> Option<[&[u8]; 4]>;

pub struct Parser {
    /// simd-json unescapes in place, and a line that fails is needed again as it was.
    copy: Vec<u8>,
    buffers: Buffers,
    tape: Tape<'static>,
}

impl Default for Parser {
    fn default() -> Self {
        Self {
            copy: Vec::new(),
            buffers: Buffers::with_max_depth(4096, MAX_DEPTH),
            tape: Tape(Vec::new()),
        }
    }
}

impl Parser {
    pub fn with_reused<T>(work: impl FnOnce(&mut Self) -> T) -> T {
        thread_local!(static PARSER: RefCell<Parser> = RefCell::default());
        PARSER.with_borrow_mut(|parser| {
            let outcome = work(parser);
            if parser.copy.capacity() > KEPT_BYTES {
                *parser = Self::default();
            }
            outcome
        })
    }

    /// Visits every whole object on the line. An error means that something else was on it too.
    /// `visit` hears whether the object is abridged. If it then returns false, it gets the whole one.
    pub fn line(
        &mut self,
        line: &[u8],
        dialect: Dialect,
        visit: &mut dyn FnMut(Json, bool) -> bool,
    ) -> Result<(), Damage> {
        if line.len() > MAX_VALUES && salvage::count_values(line) > MAX_VALUES {
            return Err(Damage::TooManyValues);
        }
        if let Some(pieces) = dialect.abridge.and_then(|cut| cut(line)) {
            let mut is_enough = false;
            let abridged = self.pieces(&pieces, &mut |record| is_enough = visit(record, true));
            if is_enough {
                return abridged;
            }
        }
        let visit = &mut |record: Json| _ = visit(record, false);
        let mut parse = |text: &[u8], visit: &mut dyn FnMut(Json)| self.pieces(&[text], visit);
        match parse(line, visit) {
            Err(Damage::NotJson) => salvage::line(parse, line, dialect.stands_alone, visit),
            outcome => outcome,
        }
    }

    /// As `line`, for a text in which no object that is nested in another is a record.
    pub fn whole(&mut self, text: &[u8], visit: &mut dyn FnMut(Json)) -> Result<(), Damage> {
        let dialect = Dialect {
            abridge: None,
            stands_alone: |_| false,
        };
        self.line(text, dialect, &mut |record, _| {
            visit(record);
            true
        })
    }

    /// Visits the text that `pieces` make up, if it is exactly one JSON object.
    fn pieces(&mut self, pieces: &[&[u8]], visit: &mut dyn FnMut(Json)) -> Result<(), Damage> {
        let length = pieces.iter().map(|piece| piece.len()).sum();
        self.copy.clear();
        self.copy.reserve(length + INPUT_PADDING);
        pieces
            .iter()
            .for_each(|piece| self.copy.extend_from_slice(piece));
        self.copy.extend_from_slice(&[b' '; INPUT_PADDING]);
        let mut tape = std::mem::replace(&mut self.tape, Tape(Vec::new())).reset();
        let parsed =
            simd_json::fill_tape_padded(&mut self.copy, length, &mut self.buffers, &mut tape);
        let outcome = match parsed {
            Ok(()) if Json::new(&tape.0).is_object() => {
                visit(Json::new(&tape.0));
                Ok(())
            }
            Err(error) if *error.error() == ErrorType::DepthLimitExceeded => Err(Damage::TooDeep),
            _ => Err(Damage::NotJson),
        };
        self.tape = tape.reset();
        outcome
    }
}
