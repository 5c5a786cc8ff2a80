//! A model's habits of writing and of using the shell, from `data/habits.csv`. Each is one bit of a
//! response's row, so no text is kept.
//!
//! A `sign` is a `/pattern/`, more than `>N` characters, or that the response has `thinking`, `text`
//! or several `calls`. Archives hold the bits: give a new habit a new one, and never change an old
//! one's meaning.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

/// Where a habit can show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Among {
    Response,
    /// A response that calls a tool.
    Call,
    /// The text that ends a turn.
    Reply,
    /// Text beside a call.
    Note,
    /// A response's first shell command, and what it says that is for.
    Command,
    Description,
}

#[derive(Debug, Deserialize)]
pub struct Habit {
    pub bit: usize,
    pub id: String,
    pub among: Among,
    sign: String,
    pub label: String,
}

pub static HABITS: LazyLock<Vec<Habit>> = LazyLock::new(|| {
    let file = include_bytes!("../../../data/habits.csv");
    let rows = csv::Reader::from_reader(&file[..]).into_deserialize();
    rows.flatten().collect()
});

fn bits(is_kept: impl Fn(&Habit) -> bool) -> i64 {
    let kept = HABITS.iter().filter(|habit| is_kept(habit));
    kept.fold(0, |bits, habit| bits | 1 << habit.bit)
}

impl Among {
    pub const ALL: [Self; 6] = [
        Self::Response,
        Self::Call,
        Self::Reply,
        Self::Note,
        Self::Command,
        Self::Description,
    ];

    /// Those of all its habits.
    pub fn bits(self) -> i64 {
        static BITS: LazyLock<[i64; 6]> =
            LazyLock::new(|| Among::ALL.map(|among| bits(|habit| habit.among == among)));
        BITS[self as usize]
    }
}

/// The habits that one kind of text is searched for.
struct Signs {
    /// Each with the habits that have it. Most are a mark or two, which one search alone finds far sooner than a set does.
    patterns: Vec<(Regex, i64)>,
    lengths: Vec<(usize, i64)>,
}

impl Signs {
    fn of(places: &[Among]) -> Self {
        let own = || HABITS.iter().filter(|habit| places.contains(&habit.among));
        let mut patterns = Vec::from_iter(own().map(|habit| &*habit.sign));
        patterns.retain(|sign| sign.starts_with('/'));
        patterns.sort_unstable();
        patterns.dedup();
        let with = |sign: &&str| bits(|habit| places.contains(&habit.among) && habit.sign == *sign);
        let length =
            |habit: &Habit| Some((habit.sign.strip_prefix('>')?.parse().ok()?, 1 << habit.bit));
        let pattern = |sign: &&str| Some((Regex::new(&sign[1..sign.len() - 1]).ok()?, with(sign)));
        Self {
            patterns: patterns.iter().filter_map(pattern).collect(),
            lengths: own().filter_map(length).collect(),
        }
    }

    fn find(&self, text: &str) -> i64 {
        let found = self.patterns.iter().filter(|(sign, _)| sign.is_match(text));
        let (found, chars) = (found.map(|pattern| pattern.1), text.chars().count());
        let passed = self.lengths.iter().filter(|(least, _)| chars > *least);
        (found.chain(passed.map(|length| length.1))).fold(0, |bits, more| bits | more)
    }
}

/// Those that a response shows, and those that it had an occasion to show.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Shown {
    pub habits: i64,
    pub occasions: i64,
}

impl Shown {
    /// As a reply and as a note, since only later lines say which it is.
    pub fn in_text(text: &str) -> Self {
        static SIGNS: LazyLock<Signs> = LazyLock::new(|| Signs::of(&[Among::Reply, Among::Note]));
        Self::within(text, &SIGNS, Among::Reply.bits() | Among::Note.bits())
    }

    pub fn in_command(script: &str) -> Self {
        static SIGNS: LazyLock<Signs> = LazyLock::new(|| Signs::of(&[Among::Command]));
        Self::within(script, &SIGNS, Among::Command.bits())
    }

    pub fn in_description(text: &str) -> Self {
        static SIGNS: LazyLock<Signs> = LazyLock::new(|| Signs::of(&[Among::Description]));
        Self::within(text, &SIGNS, Among::Description.bits())
    }

    fn within(text: &str, signs: &LazyLock<Signs>, occasions: i64) -> Self {
        match text.trim() {
            "" => Self::default(),
            text => Self {
                habits: signs.find(text),
                occasions,
            },
        }
    }

    pub fn add(&mut self, more: Self) {
        self.habits |= more.habits;
        self.occasions |= more.occasions;
    }

    /// What is left of its texts' habits once a response is whole, with those of its shape.
    pub fn settled(self, has_thought: bool, calls: u32, ends_turn: bool) -> Self {
        static OF_SHAPE: LazyLock<[i64; 3]> = LazyLock::new(|| {
            ["thinking", "text", "calls"].map(|sign| bits(|own| own.sign == sign))
        });
        let only_if = |is_so: bool, bits: i64| i64::from(is_so) * bits;
        let has_text = self.occasions & Among::Note.bits() != 0;
        let misplaced =
            only_if(!ends_turn, Among::Reply.bits()) | only_if(calls == 0, Among::Note.bits());
        let occasions = (self.occasions & !misplaced)
            | Among::Response.bits()
            | only_if(calls > 0, Among::Call.bits());
        let shapes = [has_thought, has_text, calls > 1]
            .into_iter()
            .zip(*OF_SHAPE);
        let habits = shapes.fold(self.habits, |all, (is_so, bits)| all | only_if(is_so, bits));
        Self {
            habits: habits & occasions,
            occasions,
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    fn ids(bits: i64) -> Vec<&'static str> {
        let own = HABITS.iter().filter(|habit| bits >> habit.bit & 1 == 1);
        own.map(|habit| &*habit.id).collect()
    }

    #[test]
    fn every_line_of_the_file_is_a_habit_with_a_bit_and_a_sign_of_its_own() {
        let lines = include_str!("../../../data/habits.csv").lines().count() - 1;
        let bits = BTreeSet::from_iter(HABITS.iter().map(|habit| habit.bit));
        let names = BTreeSet::from_iter(HABITS.iter().map(|habit| &habit.id));
        assert_eq!([bits.len(), names.len()], [lines; 2]);
        assert!(bits.last() < Some(&63));
        let signs = Signs::of(&Among::ALL);
        let read = signs.lengths.iter().map(|length| length.1);
        let read = read
            .chain(signs.patterns.iter().map(|pattern| pattern.1))
            .sum::<i64>();
        let shaped = Shown::in_text("x").settled(true, 2, false).habits;
        assert_eq!(ids(!(read | shaped)), [""; 0]);
    }

    #[test]
    fn a_text_is_a_reply_or_a_note_and_never_both() {
        let text = Shown::in_text("Let me look; now");
        let [reply, note] =
            [(0, true), (1, false)].map(|(calls, ends)| text.settled(false, calls, ends));
        assert_eq!(ids(reply.habits), ["reply_semicolon"]);
        assert_eq!(
            ids(note.habits),
            ["call_note", "note_let_me", "note_semicolon"]
        );
        assert_eq!(
            ids(text.settled(false, 0, false).occasions),
            ["response_thinking"]
        );
    }

    #[test]
    fn marks_and_lengths_are_those_of_any_script() {
        let reply = Shown::in_text(&("表；".repeat(290) + "？")).settled(false, 0, true);
        assert_eq!(ids(reply.habits), ["reply_semicolon", "reply_question"]);
    }
}
