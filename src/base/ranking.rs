//! Names in order of weight.

use std::collections::BTreeMap;

/// The names with the largest sums of weights, the largest first. Equal ones are in alphabetical order.
pub fn heaviest<Name: Ord>(weights: impl Iterator<Item = (Name, f64)>) -> Vec<(Name, f64)> {
    let mut sums = BTreeMap::<_, f64>::new();
    for (name, weight) in weights {
        *sums.entry(name).or_default() += weight;
    }
    let mut ranked = Vec::from_iter(sums);
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked
}
