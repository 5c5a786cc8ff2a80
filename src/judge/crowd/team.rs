//! The verdict of a crowd, and of a team, whose members are also judged one by one.

use super::shared::SharedChange;
use crate::judge::stats::people::FEWEST_PEOPLE;
use crate::judge::verdict::{self, Conclusion, Verdict};
use crate::signals::Area;

/// Anyone's regression counts, and one that stands comes first. Too few people have only their own verdicts.
pub fn conclude(changes: &[SharedChange], compared: usize, members: &[&Conclusion]) -> Conclusion {
    let changes = Vec::from_iter(changes.iter().map(|shared| &shared.change));
    let is_thin = compared < FEWEST_PEOPLE && !changes.iter().any(|change| change.is_regression);
    let shared = verdict::conclude(&changes, Area::Behaviour, is_thin, true);
    let regressions = members.iter().copied().chain([&shared]);
    let regression = regressions
        .filter(|own| own.verdict >= Verdict::SuspectedRegression)
        .max_by_key(|own| own.standing_verdict());
    let gravest = members.iter().copied().max_by_key(|own| own.verdict);
    regression
        .or(gravest.filter(|_| is_thin))
        .unwrap_or(&shared)
        .clone()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::change::tests::{fall, march};
    use crate::judge::change::{Change, State};

    #[test]
    fn a_members_regression_counts_until_it_has_passed() {
        let own =
            |changes: &[&Change]| verdict::conclude_for_now(changes, Area::Behaviour, false, true);
        let standing = fall("thinking_share", 10);
        let past = Change {
            state: State::Recovered,
            until: Some(march(15)),
            ..standing.clone()
        };
        let (holding, standing, past) = (own(&[]), own(&[&standing]), own(&[&past]));
        let team = conclude(&[], 9, &[&standing, &past, &holding]);
        assert_eq!(team.standing_verdict(), Some(Verdict::SuspectedRegression));
        assert_eq!(conclude(&[], 9, &[&past]).verdict, Verdict::Holding);
        assert_eq!(conclude(&[], 2, &[&holding]).verdict, Verdict::Holding);
        assert_eq!(conclude(&[], 2, &[]).verdict, Verdict::Inconclusive);
    }
}
