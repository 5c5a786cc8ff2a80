//! The rules that turn a break and its findings into a verdict.

use super::findings::Findings;
use super::result::{Caveat, Class, Reason, Verdict, VersionComparison};
use super::timeline::Split;

const FINDINGS_TO_SUSPECT: usize = 2;
const FINDINGS_TO_CONFIRM: usize = 3;
/// A version comparison shows the decline if this many of the findings are clear in it too.
const FINDINGS_SHOWN_BY_VERSIONS: usize = 2;

/// `versions` are the comparisons of what changed at this split.
pub(super) fn at_split(
    split: &Split,
    findings: &Findings,
    versions: &[VersionComparison],
) -> (Verdict, Reason) {
    if !split.is_significantly_worse() {
        return (Verdict::Holding, split.reason_to_hold());
    }
    let worse = |class| {
        let counted = findings
            .found
            .iter()
            .filter(|found| found.is_worse && found.counts_for_verdict);
        counted
            .filter(|found| found.class == class)
            .map(|found| found.metric)
            .collect::<Vec<_>>()
    };
    let [model_side, ambiguous, user_side] =
        [Class::ModelSide, Class::Ambiguous, Class::UserSide].map(worse);
    let shows_decline = |pair: &VersionComparison| {
        let clear = pair
            .changes
            .iter()
            .filter(|effect| effect.is_clear && effect.is_worse);
        clear
            .filter(|effect| model_side.contains(&effect.metric))
            .count()
            >= FINDINGS_SHOWN_BY_VERSIONS
    };
    let unexplained = model_side.len() + ambiguous.len();
    if split.is_beyond_doubt()
        && model_side.len() >= FINDINGS_TO_CONFIRM
        && versions.iter().any(shows_decline)
    {
        (Verdict::ConfirmedRegression, Reason::Regression)
    } else if model_side.len() >= FINDINGS_TO_SUSPECT {
        (Verdict::SuspectedRegression, Reason::Regression)
    } else if !user_side.is_empty() && (model_side.is_empty() || user_side.len() >= unexplained) {
        (Verdict::Holding, Reason::WorkChanged)
    } else if unexplained == 0
        && findings.metrics.iter().any(|metric| {
            matches!(
                metric.caveat,
                Some(Caveat::MovedToSubagents | Caveat::MovedToUnknownTool)
            )
        })
    {
        (Verdict::Holding, Reason::RecordingChanged)
    } else {
        (Verdict::Inconclusive, Reason::UnexplainedBreak)
    }
}
