//! Lines that could not be read, by cause.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Damage {
    NotJson,
    TooLong,
    TooDeep,
    TooManyValues,
    NoTimestamp,
    BadField,
    BadTokenCount,
}

impl Damage {
    pub fn describe(self) -> &'static str {
        match self {
            Self::NotJson => "cut off or not JSON",
            Self::TooLong => "longer than the 64 MiB line limit",
            Self::TooDeep => "nested deeper than the 512-level limit",
            Self::TooManyValues => "over the limit of 2 million JSON values a line",
            Self::NoTimestamp => "without a valid RFC 3339 timestamp",
            Self::BadField => "with a field that is missing or of the wrong type",
            Self::BadTokenCount => "in part, for a token count that is not a usable number",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Occurrences {
    pub lines: u64,
    pub first_line: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Skipped(pub BTreeMap<Damage, Occurrences>);

impl Skipped {
    /// Lines are added in order, so the first stays the first.
    pub fn add(&mut self, damage: Damage, lines: u64, first_line: u64) {
        let none = Occurrences {
            lines: 0,
            first_line,
        };
        self.0.entry(damage).or_insert(none).lines += lines;
    }

    pub fn lines(&self) -> u64 {
        self.0.values().map(|found| found.lines).sum()
    }
}
