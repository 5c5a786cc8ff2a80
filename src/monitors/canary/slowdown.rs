//! Whether a cycle is slower than the baseline by more than noise.

use super::anomaly::{Anomaly, AnomalyKey};
use super::units::{percent_change, seconds};
use crate::judge::stats::{chance_of_so_many, median};

/// Below these nobody would notice, however steady the baseline.
const MIN_RATIO: f64 = 1.2;
const MIN_MILLISECONDS: f64 = 50.0;

/// One-sided p < 0.01. `dev/src/canary.rs` shows the false alarms and misses that follow from it.
const MIN_Z: f64 = 2.326;

/// The most samples of a baseline and of a cycle that the test counts. Samples that are taken together
/// share the network and the load of the moment, so more of them would make it look surer than it is.
const MOST_TELLING: [f64; 2] = [21.0, 9.0];
/// A cycle with fewer samples than this borrows the latest of those before it.
const TELLING_SAMPLES: usize = 8;

/// A sample has stalled from this many times the baseline's median, and twice its second slowest.
const STALLED_FROM: f64 = 5.0;
/// Healthy sites stall on up to this share of requests.
const USUALLY_STALLED: f64 = 0.03;
const STALLS_MATTER_FROM: f64 = 0.2;
const STALLS_SURE_BELOW: f64 = 1e-4;

/// From this many times slower, this deduction. The first that fits applies.
const DEDUCTIONS: [(f64, u32); 3] = [(2.0, 30), (1.5, 20), (1.0, 10)];

/// `earlier` are the times of the cycles just before, oldest first. `established` is for one that has alerted.
pub fn find(
    baseline: &[f64],
    cycle: &[f64],
    earlier: &[f64],
    established: bool,
) -> Option<Anomaly> {
    let borrowed = TELLING_SAMPLES.saturating_sub(cycle.len());
    let tested = [&earlier[earlier.len().saturating_sub(borrowed)..], cycle].concat();
    let whole = ratio(baseline, cycle, established)
        .or_else(|| ratio(baseline, &tested, false).and(ratio(baseline, cycle, true)));
    let Some(ratio) = whole else {
        return stalls(baseline, cycle, earlier, established);
    };
    let [before, after] = [baseline, cycle].map(|times| seconds(median(times)));
    let detail = format!("{after} against {before} ({})", percent_change(ratio));
    Some(slower(ratio, detail))
}

fn slower(ratio: f64, detail: String) -> Anomaly {
    let fitting = DEDUCTIONS.iter().find(|(from, _)| ratio >= *from);
    AnomalyKey::Slower.costs(fitting.map_or(0, |&(_, deduction)| deduction), detail)
}

pub fn stalled_from(baseline: &[f64]) -> Option<f64> {
    let (usual, mut sorted) = (median(baseline)?, baseline.to_vec());
    sorted.sort_by(f64::total_cmp);
    // The very slowest is often the first, on a cold server.
    let slow = sorted[sorted.len().saturating_sub(2)];
    let unusual = f64::max(usual * STALLED_FROM, slow * 2.0);
    Some(unusual.max(usual + MIN_MILLISECONDS))
}

/// Some requests are far slower, which the median and the ranks may not show.
fn stalls(baseline: &[f64], cycle: &[f64], earlier: &[f64], established: bool) -> Option<Anomaly> {
    let from = stalled_from(baseline)?;
    let stalled =
        |times: &[f64]| Vec::from_iter(times.iter().copied().filter(|&time| time >= from));
    let all = [earlier, cycle].concat();
    let (own, pooled) = (stalled(cycle), stalled(&all));
    let is_often = |stalled: usize, total: usize| {
        stalled as f64 >= STALLS_MATTER_FROM * total as f64
            && chance_of_so_many(stalled, total, USUALLY_STALLED) < STALLS_SURE_BELOW
    };
    let is_sure = is_often(pooled.len(), all.len()) || is_often(own.len(), cycle.len());
    if own.len() < if established { 1 } else { 2 } || !(is_sure || established) {
        return None;
    }
    let (count, total) = (pooled.len(), all.len());
    let [after, before] = [&pooled, baseline].map(|times| seconds(median(times)));
    let detail =
        format!("{count} of the last {total} samples took about {after}, against {before}");
    Some(slower(median(&pooled)? / median(baseline)?, detail))
}

/// How many times slower the cycle's median is, if that counts.
///
/// A slowdown that is `established` only has to stay large. Proving it afresh in every cycle would
/// let it clear and alert again by chance.
fn ratio(baseline: &[f64], cycle: &[f64], established: bool) -> Option<f64> {
    let (before, after) = (median(baseline)?, median(cycle)?);
    let matters = after >= before * MIN_RATIO && after - before >= MIN_MILLISECONDS;
    (matters && (established || rank_z(baseline, cycle) >= MIN_Z)).then_some(after / before)
}

/// The Mann–Whitney U statistic (1947) in standard deviations from no difference. Ranks judge the
/// cycle against the baseline's own spread, and no single spike in either can decide.
fn rank_z(baseline: &[f64], cycle: &[f64]) -> f64 {
    let slower_pairs: f64 = cycle
        .iter()
        .flat_map(|after| baseline.iter().map(move |before| after.total_cmp(before)))
        .map(|order| f64::from(order as i8 + 1) / 2.0)
        .sum();
    let (m, n) = (baseline.len() as f64, cycle.len() as f64);
    let excess = slower_pairs / (m * n) - 0.5;
    let (m, n) = (m.min(MOST_TELLING[0]), n.min(MOST_TELLING[1]));
    excess / ((m + n + 1.0) / (12.0 * m * n)).sqrt()
}

#[test]
fn z_agrees_with_a_count_by_hand() {
    // U = 3.5 + 4 + 2 of 12 pairs, against a mean of 6 and a variance of 8.
    let z = rank_z(&[1.0, 2.0, 3.0, 4.0], &[4.0, 5.0, 2.5]);
    assert!((z - 3.5 / 8f64.sqrt()).abs() < 1e-12);
    assert_eq!(median(&[4.0, 1.0, 3.0, 2.0]), Some(2.5));
    assert_eq!(median(&[]), None);
}

#[test]
fn a_slowdown_needs_size_and_evidence() {
    assert_eq!(ratio(&[10.0; 21], &[59.0; 9], false), None);
    assert_eq!(ratio(&[1000.0; 21], &[1190.0; 9], false), None);
    assert_eq!(ratio(&[1000.0; 21], &[1200.0; 9], false), Some(1.2));
    let noisy: Vec<f64> = (1..=21).map(|step| f64::from(step) * 40.0).collect();
    assert_eq!(ratio(&noisy, &[550.0; 9], false), None);
    assert_eq!(ratio(&noisy, &[550.0; 9], true), Some(1.25));
}
