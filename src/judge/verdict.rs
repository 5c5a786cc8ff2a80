//! The rules that turn a break, its findings and each signal's own changes into a verdict.

use std::collections::BTreeMap;

use super::changes::REGRESSION_RATIO;
use super::findings::Findings;
use super::result::{Caveat, Change, Class, Evidence, Metric, Reason, Verdict, VersionComparison};
use super::timeline::{Outcome, Split, Timeline};
use crate::signals::{self, Area};

/// HOLDING says that a change of this size in thinking or in reading would have been caught.
const HOLDING_RULES_OUT: f64 = 3.0;
const FINDINGS_TO_SUSPECT: usize = 2;
const FINDINGS_TO_CONFIRM: usize = 3;
/// A version comparison shows the decline if this many of the findings are clear in it too.
const FINDINGS_SHOWN_BY_VERSIONS: usize = 2;

/// `versions` are the comparisons of what changed at this split.
pub(super) fn at_split(
    split: &Split,
    findings: &Findings,
    versions: &[VersionComparison],
    are_days_alike: bool,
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
            && !pair.is_confounded_with_date
    };
    let unexplained = model_side.len() + ambiguous.len();
    let is_large = |metric: &Metric| {
        let size = metric.like_for_like.map(|like| like.change.ln_1p().abs());
        model_side.contains(&metric.id) && size >= Some(REGRESSION_RATIO.ln())
    };
    let are_two_enough = split.is_beyond_doubt() || !are_days_alike;
    // Noise seldom gives so sure a break, unless the work moved or it comes in runs.
    let is_one_enough = split.is_beyond_doubt()
        && !are_days_alike
        && !findings.is_amid_new_work
        && user_side.is_empty()
        && findings.metrics.iter().any(is_large);
    if split.is_beyond_doubt()
        && model_side.len() >= FINDINGS_TO_CONFIRM
        && versions.iter().any(shows_decline)
    {
        (Verdict::ConfirmedRegression, Reason::Regression)
    } else if (model_side.len() >= FINDINGS_TO_SUSPECT && are_two_enough) || is_one_enough {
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

/// The outcome that the signals' own changes give, where it outranks the health score's.
pub(super) fn of_changes(
    health: &Outcome,
    changes: &[Change],
    timeline: &Timeline,
) -> Option<Outcome> {
    let outcome = |verdict, reason, recovered_on| {
        Some(Outcome {
            verdict,
            reason,
            recovered_on,
            headline: health.headline,
        })
    };
    let is_regression = health.verdict >= Verdict::SuspectedRegression;
    if health.reason == Reason::TooLittleData || (is_regression && health.recovered_on.is_none()) {
        return None;
    }
    let regressions = || {
        changes
            .iter()
            .filter(|change| change.is_regression && change.same_evidence_as.is_none())
    };
    if regressions().any(|change| change.until.is_none()) {
        return outcome(Verdict::SuspectedRegression, Reason::Regression, None);
    }
    if let Some(until) = regressions()
        .filter_map(|change| change.until)
        .max()
        .filter(|_| !is_regression)
    {
        let next = timeline.days.iter().find(|&&day| day > until).copied();
        return outcome(
            Verdict::SuspectedRegression,
            Reason::Regression,
            next.or(until.succ_opt()),
        );
    }
    let is_unexplained = |change: &Change| {
        change.is_standing_for_worse()
            && change.area == Area::Behaviour
            && change.class != Class::UserSide
            && (change.after / change.before).ln().abs() >= REGRESSION_RATIO.ln()
    };
    let has_work_changed = health.reason == Reason::WorkChanged
        || changes.iter().any(|change| {
            change.is_standing_for_worse() && change.evidence == Evidence::GoneLikeForLike
        });
    if health.verdict == Verdict::Holding && !has_work_changed && changes.iter().any(is_unexplained)
    {
        return outcome(Verdict::Inconclusive, Reason::UnexplainedBreak, None);
    }
    None
}

/// `detectable` has the size of the log ratio that each signal's search would find.
pub(super) fn require_evidence(outcome: &mut Outcome, detectable: &BTreeMap<&str, f64>) {
    let would_catch = |id| {
        detectable
            .get(id)
            .is_some_and(|size| *size <= HOLDING_RULES_OUT.ln())
    };
    if outcome.verdict == Verdict::Holding
        && !would_catch(signals::THINKING_SHARE)
        && !would_catch(signals::READ_EDIT_RATIO)
    {
        (outcome.verdict, outcome.reason) = (Verdict::Inconclusive, Reason::TooLittleEvidence);
    }
}
