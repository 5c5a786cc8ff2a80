//! Numbers that stand for ids, paths and phrases, so that rows hold no text.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasherDefault, Hash, Hasher};

use xxhash_rust::xxh3::xxh3_64_with_seed;

/// Keys are stored, so they must never change: unlike
/// `std::hash`, this gives the same value on every platform and compiler.
pub fn key(text: &str) -> i64 {
    xxh3_64_with_seed(text.as_bytes(), 0) as i64
}

/// One key for several.
pub fn combine(keys: &[i64]) -> i64 {
    keys.iter()
        .fold(0, |seed, key| xxh3_64_with_seed(&key.to_le_bytes(), seed)) as i64
}

/// Hashes a map's `i64` keys by taking them as they are, since they are hashes already.
#[derive(Default)]
pub struct KeyHasher(u64);

impl Hasher for KeyHasher {
    fn write(&mut self, bytes: &[u8]) {
        xxh3_64_with_seed(bytes, self.0).hash(self);
    }

    fn write_u64(&mut self, key: u64) {
        self.0 = key;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

pub type KeyMap<T> = HashMap<i64, T, BuildHasherDefault<KeyHasher>>;
pub type KeySet = HashSet<i64, BuildHasherDefault<KeyHasher>>;
