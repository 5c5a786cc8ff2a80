//! Changes against each other: which bear one another out, which count the same events, and which
//! give today's level.

use std::cmp::Reverse;

use super::cause::DOUBTED_SHARE;
use super::change::{Change, Class, State};
use crate::signals::HEALTH;

pub fn against_each_other(changes: &mut [&mut Change]) {
    for index in 0..changes.len() {
        let own = &changes[index];
        // A verdict is posted in public. Among many signals one will stray, but seldom two on one date.
        let is_sure =
            own.budget_used <= DOUBTED_SHARE || changes.iter().any(|other| bears_out(other, own));
        changes[index].is_regression &= is_sure;
    }
    for index in 0..changes.len() {
        let own = &changes[index];
        let whole = changes.iter().find(|other| speaks_for(other, own));
        let whole = whole.map(|whole| whole.signal);
        let is_overtaken = changes.iter().any(|other| overtakes(other, own));
        (changes[index].same_evidence_as, changes[index].is_overtaken) = (whole, is_overtaken);
    }
}

fn is_part_of(part: &Change, whole: &Change) -> bool {
    part.definition().is_part_of.contains(&whole.signal)
}

fn bears_out(other: &Change, own: &Change) -> bool {
    other.signal != own.signal
        && !(is_part_of(own, other) || is_part_of(other, own))
        && (other.is_worse, other.is_early, other.class) == (true, false, own.class)
        && (other.area.judged_as(), &other.member) == (own.area.judged_as(), &own.member)
        && other.may_begin_within(own.earliest, own.latest)
}

/// The health score counts the same events as every scored signal.
fn speaks_for(other: &Change, own: &Change) -> bool {
    (is_part_of(own, other) || (own.signal == HEALTH.id && other.definition().is_scored))
        && (other.is_worse, other.state, &other.member) == (own.is_worse, own.state, &own.member)
        && other.may_begin_within(own.earliest, own.latest)
        && other.caveat.is_none()
        && other.is_regression >= own.is_regression
        && other.is_early <= own.is_early
}

fn overtakes(other: &Change, own: &Change) -> bool {
    (other.signal, other.part, &other.member) == (own.signal, own.part, &own.member)
        && [other.state, own.state] == [State::Standing; 2]
        && other.since > own.since
}

/// Those for the worse that still stand come first, and the gravest of those.
pub fn gravity(change: &Change) -> impl Ord + use<> {
    let harm = [
        change.is_standing_for_worse(),
        change.is_regression,
        change.is_worse,
    ];
    let doubts = [
        change.same_evidence_as.is_some(),
        change.class == Class::UserSide,
        change.is_early,
        change.is_overtaken,
    ];
    (
        Reverse(harm),
        doubts,
        change.area,
        change.signal == HEALTH.id,
        // The surest regression is also the best dated.
        change.is_regression.then_some(change.p_value.to_bits()),
        Reverse(change.since),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::change::tests::fall;

    fn weighed<const N: usize>(mut changes: [Change; N]) -> [Change; N] {
        against_each_other(&mut changes.each_mut());
        changes
    }

    #[test]
    fn a_doubtful_regression_needs_another_signal_on_its_date() {
        let doubtful = Change {
            budget_used: 0.5,
            ..fall("read_edit_ratio", 10)
        };
        let is_borne_out = |other| weighed([doubtful.clone(), other])[0].is_regression;
        assert!(is_borne_out(fall("thinking_share", 10)));
        assert!(!is_borne_out(fall("thinking_share", 20)));
        assert!(!is_borne_out(fall("read_edit_ratio", 10)));
    }

    #[test]
    fn the_health_score_repeats_its_signal_and_a_later_step_overtakes() {
        let [health, first, second] = weighed([
            fall(HEALTH.id, 10),
            fall("thinking_share", 10),
            fall("thinking_share", 20),
        ]);
        assert_eq!(health.same_evidence_as, Some("thinking_share"));
        assert_eq!([first.is_overtaken, second.is_overtaken], [true, false]);
    }
}
