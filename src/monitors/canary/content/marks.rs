//! Text as a set of short hashes, which can be compared and stored, and not read back.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// Enough to tell a share to within a few points.
const MOST_KEPT: usize = 256;

/// 16 bits, so that many phrases share it.
pub type Mark = u16;

/// Baselines hold them, so the hash must not change.
pub fn mark(text: impl AsRef<str>) -> Mark {
    xxh3_64(text.as_ref().as_bytes()) as Mark
}

/// A place in JSON, as a hash of the keys that lead to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Path(u64);

impl Path {
    pub fn then(self, key: &str) -> Self {
        Self(xxh3_64_with_seed(key.as_bytes(), self.0))
    }

    pub fn mark(self) -> Mark {
        self.0 as Mark
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Marks(BTreeSet<Mark>);

impl FromIterator<Mark> for Marks {
    fn from_iter<I: IntoIterator<Item = Mark>>(marks: I) -> Self {
        Self(marks.into_iter().collect())
    }
}

impl Marks {
    pub fn of(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        texts.into_iter().map(mark).collect()
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.0.contains(&mark)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Those that at least `fewest` of the sets have.
    pub fn shared<'a>(sets: impl Iterator<Item = &'a Self>, fewest: usize) -> Self {
        let mut all = Vec::from_iter(sets.flat_map(|set| set.0.iter().copied()));
        all.sort_unstable();
        let runs = all
            .chunk_by(|a, b| a == b)
            .filter(|run| run.len() >= fewest);
        Self(runs.map(|run| run[0]).collect())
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
        let marks = text
            .split_whitespace()
            .map(|mark| u16::from_str_radix(mark, 16));
        marks.collect::<Result<_, _>>().map(Self)
    }
}
