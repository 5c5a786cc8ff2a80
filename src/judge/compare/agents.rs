//! Whether a change shows on the same model through another agent. If it does, the model is the
//! likelier cause, and if it does not, the agent.

use serde::Serialize;

use super::difference::{self, Contrast, Question};
use crate::judge::change::{Change, Estimate, VersionKind};
use crate::judge::series::cells::Cell;
use crate::judge::series::noise_table::NoiseTable;
use crate::judge::series::samples::Samples;
use crate::judge::series::track::Track;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Echo {
    /// It clearly moved the same way, by at least half as much or so.
    Shows,
    /// It clearly moved by less than half as much, if at all.
    DoesNotShow,
    CannotTell,
}

#[derive(Debug, Serialize)]
pub struct OtherAgent {
    pub agent: &'static str,
    pub answer: Echo,
    /// Like for like, over the change's own days.
    #[serde(flatten)]
    pub estimate: Option<Estimate>,
}

/// `None` unless that agent has the signal, on the change's model and on both sides of its date.
pub fn elsewhere(
    change: &Change,
    (agent, samples): (&'static str, &Samples),
    table: &NoiseTable,
) -> Option<OtherAgent> {
    // Where the model is new, no change on it could match this one.
    let is_of_switch = change
        .coincides_with
        .iter()
        .any(|one| one.kind == VersionKind::Model);
    let model = change.model.as_ref().filter(|_| !is_of_switch)?;
    let side = |cell: &Cell| change.side(cell).filter(|_| cell.model == *model);
    let track = Track::whole(change.definition(), samples, table)
        .keeping(|sample| change.is_about(sample.fraction));
    let track = difference::on_one_basis(&track, &side, Contrast::Other);
    let found = difference::between(&[track], &side, Contrast::Other, Question::Suspected).pop()?;
    found.a.and(found.b)?;
    let ratio = change.after / change.before;
    Some(OtherAgent {
        agent,
        answer: found
            .estimate
            .map_or(Echo::CannotTell, |estimate| echo(ratio, estimate)),
        estimate: found.estimate,
    })
}

/// `ratio` is the change's own level after, against before.
fn echo(ratio: f64, estimate: Estimate) -> Echo {
    // A count that began or ceased has no ratio, and a factor of four stands for it.
    let own = ratio.clamp(0.25, 4.0).ln();
    let [one, other] = [estimate.low, estimate.high].map(|end| end.ln_1p() / own);
    // As shares of the change.
    match (one.min(other), one.max(other)) {
        (_, most) if most < 0.5 => Echo::DoesNotShow,
        (least, _) if least > 0.0 => Echo::Shows,
        _ => Echo::CannotTell,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wide_interval_says_nothing_and_a_narrow_one_says_which() {
        for (ratio, low, high, expected) in [
            (0.5, -0.6, -0.3, Echo::Shows),
            (0.5, -0.1, 0.1, Echo::DoesNotShow),
            (0.5, 0.5, 1.5, Echo::DoesNotShow),
            (0.5, -0.1, -0.02, Echo::DoesNotShow),
            (0.5, -0.6, 0.4, Echo::CannotTell),
            (2.0, 0.4, 1.5, Echo::Shows),
            (f64::INFINITY, -0.2, 0.3, Echo::DoesNotShow),
            (f64::NAN, -0.2, 0.3, Echo::CannotTell),
        ] {
            let estimate = Estimate {
                change: 0.0,
                low,
                high,
                p_value: 1.0,
                q_value: 1.0,
            };
            assert_eq!(echo(ratio, estimate), expected, "{ratio} {low} {high}");
        }
    }
}
