//! Whether a cycle is slower than the baseline by more than noise.

/// Below these nobody would notice, however steady the baseline.
const MIN_RATIO: f64 = 1.2;
const MIN_MILLISECONDS: f64 = 50.0;

/// One-sided p < 0.01. `simulation.rs` shows the false alarms and misses that follow from it.
const MIN_Z: f64 = 2.326;

pub(super) fn median(values: &[f64]) -> Option<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    let upper = sorted.get(sorted.len() / 2)?;
    Some(sorted[(sorted.len() - 1) / 2].midpoint(*upper))
}

/// How many times slower the cycle's median is, if that counts.
///
/// A slowdown that is `established` only has to stay large. Proving it afresh in every cycle would
/// let it clear and alert again by chance.
pub(super) fn ratio(baseline: &[f64], cycle: &[f64], established: bool) -> Option<f64> {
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
    (slower_pairs - m * n / 2.0) / (m * n * (m + n + 1.0) / 12.0).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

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
}
