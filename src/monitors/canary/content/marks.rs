//! Text as a set of short hashes, which can be compared and stored, and not read back.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Enough to tell a share to within a few points.
const MOST_KEPT: usize = 256;

/// Only 16 bits, so that many phrases share one and the text cannot be read back.
pub type TextMark = u16;

/// Baselines hold them, so the hash must not change.
pub fn mark(text: impl AsRef<str>) -> TextMark {
    xxh3_64(text.as_ref().as_bytes()) as TextMark
}

/// A place in JSON, as a hash of the keys that lead to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct KeyPath(u64);

impl KeyPath {
    pub fn then(self, key: &str) -> Self {
        Self(xxh3_64_with_seed(key.as_bytes(), self.0))
    }

    pub fn mark(self) -> TextMark {
        self.0 as TextMark
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Marks(BTreeSet<TextMark>);

impl FromIterator<TextMark> for Marks {
    fn from_iter<I: IntoIterator<Item = TextMark>>(marks: I) -> Self {
        Self(marks.into_iter().collect())
    }
}

impl Marks {
    pub fn of(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        texts.into_iter().map(mark).collect()
    }

    pub fn has(&self, mark: TextMark) -> bool {
        self.0.contains(&mark)
    }

    pub fn insert(&mut self, mark: TextMark) {
        self.0.insert(mark);
    }

    pub fn iter(&self) -> impl Iterator<Item = TextMark> {
        self.0.iter().copied()
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Those that at least `fewest` of the sets have.
    pub fn shared<'a>(sets: impl Iterator<Item = &'a Self>, fewest: usize) -> Self {
        let mut all = Vec::from_iter(sets.flat_map(Self::iter));
        all.sort_unstable();
        let runs = all.chunk_by(TextMark::eq).filter(|run| run.len() >= fewest);
        runs.map(|run| run[0]).collect()
    }

    /// Those that more than half of the sets have.
    pub fn of_most(sets: impl Iterator<Item = Self>) -> Self {
        let sets = Vec::from_iter(sets);
        Self::shared(sets.iter(), sets.len() / 2 + 1)
    }

    /// The lowest hashes are a random sample.
    pub fn sampled(self) -> Self {
        Self(self.0.into_iter().take(MOST_KEPT).collect())
    }

    pub fn has_more_than(&self, other: &Self) -> bool {
        !self.0.is_subset(&other.0)
    }

    /// The share of these that `other` has, beyond chance. `None` if there are none.
    pub fn share_in(&self, other: &Self) -> Option<f64> {
        let chance = (other.len() as f64 / 65_536.0).min(0.9);
        let share = self.0.intersection(&other.0).count() as f64 / self.len() as f64;
        (self.len() > 0).then(|| ((share - chance) / (1.0 - chance)).max(0.0))
    }
}

impl From<Marks> for String {
    fn from(marks: Marks) -> Self {
        Vec::from_iter(marks.0.iter().map(|mark| format!("{mark:04x}"))).join(" ")
    }
}

impl TryFrom<String> for Marks {
    type Error = std::num::ParseIntError;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let marks = text.split_whitespace();
        marks
            .map(|mark| TextMark::from_str_radix(mark, 16))
            .collect()
    }
}
