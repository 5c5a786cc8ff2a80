//! What a legend or a sentence lists, and in which order.

use std::collections::BTreeMap;

/// Each item once, where it first comes.
pub(super) fn distinct<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = Vec::new();
    for item in items {
        if !seen.contains(&item) {
            seen.push(item);
        }
    }
    seen
}

/// Up to `most` names, by the sums of their weights. Equal ones are in alphabetical order.
pub(super) fn heaviest<T: Ord>(weights: impl Iterator<Item = (T, f64)>, most: usize) -> Vec<T> {
    let mut sums = BTreeMap::<_, f64>::new();
    for (name, weight) in weights {
        *sums.entry(name).or_default() += weight;
    }
    let mut ranked = Vec::from_iter(sums);
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.into_iter().take(most).map(|of| of.0).collect()
}
