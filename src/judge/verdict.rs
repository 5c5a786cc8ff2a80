//! The verdict, as a view of the changes.

use super::result::{Change, Class, Evidence, Reason, Verdict};
use crate::signals::{self, Area};

/// HOLDING says that a change of this size would have been caught.
pub const HOLDING_RULES_OUT: f64 = 3.0;

pub struct Conclusion {
    pub verdict: Verdict,
    pub reason: Reason,
    /// The change that the report leads with.
    pub headline: Option<Change>,
}

/// `changes` are in their order of gravity. `detectable` is the size of the smallest log ratio
/// that would have been found in a signal of the `area` that the verdict is about.
pub(super) fn conclude(
    changes: &[&Change],
    area: Area,
    is_thin: bool,
    detectable: Option<f64>,
) -> Conclusion {
    let first = |is_it: &dyn Fn(&Change) -> bool| changes.iter().copied().find(|of| is_it(of));
    let is_judged =
        |change: &Change| change.area.judged_as() == area && change.is_standing_for_worse();
    let is_unexplained = |own: &Change| {
        let size = (own.after / own.before).ln().abs();
        let is_of_new_work = |other: &Change| {
            is_judged(other)
                && other.evidence == Evidence::GoneLikeForLike
                && other.may_begin_within(own.earliest, own.latest)
        };
        is_judged(own)
            && own.class != Class::UserSide
            && signals::find(own.signal).is_some_and(|signal| size >= signal.regresses_from.ln())
            && first(&is_of_new_work).is_none()
    };
    let explained = |is_recording| {
        first(&|of| {
            is_judged(of) && of.class == Class::UserSide && of.caveat.is_some() == is_recording
        })
    };
    let worse = first(&|change| change.is_worse && change.caveat.is_none());
    let (verdict, reason, headline) = if is_thin {
        (Verdict::Inconclusive, Reason::TooLittleData, None)
    } else if let lead @ Some(_) = first(&|change| change.is_regression) {
        (Verdict::SuspectedRegression, Reason::Regression, lead)
    } else if let lead @ Some(_) = first(&is_unexplained) {
        (Verdict::Inconclusive, Reason::UnexplainedBreak, lead)
    } else if let lead @ Some(_) = explained(false) {
        (Verdict::Holding, Reason::WorkChanged, lead)
    } else if let lead @ Some(_) = explained(true) {
        (Verdict::Holding, Reason::RecordingChanged, lead)
    } else if detectable.is_none_or(|size| size > HOLDING_RULES_OUT.ln()) {
        (Verdict::Inconclusive, Reason::TooLittleEvidence, worse)
    } else if let lead @ Some(_) = first(&|of| {
        of.area.judged_as() == area && of.is_better() && of.until.is_none() && of.caveat.is_none()
    }) {
        (Verdict::Holding, Reason::Improved, worse.or(lead))
    } else {
        (Verdict::Holding, Reason::NoBreak, worse)
    };
    Conclusion {
        verdict,
        reason,
        headline: headline.cloned(),
    }
}
