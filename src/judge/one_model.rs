//! A regression in one of several models is diluted by the others, so each is also judged alone.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use super::timeline::Split;
use super::work::Cell;

/// Below this share of the responses a model has too little data, and above it it is not diluted.
const SHARED_WORK: RangeInclusive<f64> = 0.25..=0.85;
/// At most four models have such a share, and each is a further chance for noise.
const SURE_P: f64 = 0.01;

/// The models that shared the work in both halves of the window, the busiest first. One that came
/// or went is left out, since it may have been given different work.
pub(super) fn candidates(cells: &[Cell]) -> Vec<&str> {
    let days = Vec::from_iter(BTreeSet::from_iter(cells.iter().map(|cell| cell.day)));
    let mut totals = [0.0; 2];
    let mut models: BTreeMap<&str, [f64; 2]> = BTreeMap::new();
    for cell in cells {
        let half = usize::from(cell.day >= days[days.len() / 2]);
        totals[half] += cell.responses as f64;
        models.entry(&cell.model).or_default()[half] += cell.responses as f64;
    }
    models.retain(|_, own| (0..2).all(|half| SHARED_WORK.contains(&(own[half] / totals[half]))));
    let mut models = Vec::from_iter(models);
    models.sort_by(|(_, a), (_, b)| (b[0] + b[1]).total_cmp(&(a[0] + a[1])));
    models.into_iter().map(|(model, _)| model).collect()
}

pub(super) fn is_sure(split: &Split) -> bool {
    split.at.p_value.is_some_and(|p| p < SURE_P)
}
