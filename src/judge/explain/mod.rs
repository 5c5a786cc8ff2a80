//! Why a signal moved. Every fact of the logs is tried on every change in the same three ways: as a
//! stratum, as a breakdown, and by its date. `docs/method.md` has the rules.

mod epochs;
mod facts;
mod refit;
mod ruled_out;

use std::cmp::Reverse;

use crate::judge::arrivals::Arrivals;
use crate::judge::cause::{Causes, LEFT_UNEXPLAINED};
use crate::judge::explanation::{Explanation, Fact, Grounds};
use crate::judge::result::{Change, Class, Evidence};
use crate::judge::subject::Subject;
use refit::Refit;
pub use ruled_out::ruled_out;

/// An agent's sessions, whose changes are explained before they count towards a verdict.
pub fn sessions() -> Subject {
    Subject {
        explain,
        ..Subject::sessions()
    }
}

fn explain(change: &mut Change, causes: &Causes, arrivals: &Arrivals) {
    change.cli_versions = Some(facts::count_cli_versions(change, arrivals));
    let Some(refit) = Refit::new(change, causes).filter(|_| change.caveat.is_none()) else {
        return;
    };
    let mut found = facts::tried_on(&refit, arrivals);
    // A provider changes everything else that is measured, and dates alone say least.
    found.sort_by_key(|of| {
        let half_shares = of.share.map(|share| (2.0 * share) as u8).min(Some(1));
        (
            of.kind != Fact::Provider,
            Reverse(half_shares.unwrap_or(0)),
            of.kind,
        )
    });
    // One comes every few days, so its date adds nothing to another cause.
    let is_cause =
        |of: &Explanation| of.grounds != Grounds::Breakdown || of.kind == Fact::ToolSearch;
    if found
        .iter()
        .any(|of| of.kind != Fact::CliVersion && is_cause(of))
    {
        found.retain(|of| of.kind != Fact::CliVersion);
    }
    if let Some(class) = class(&found).filter(|class| *class > change.class) {
        (change.class, change.evidence) = (class, Evidence::Explained);
        change.is_regression = false;
    }
    change.explanations = found;
}

/// `None` if they leave the class as it is.
fn class(found: &[Explanation]) -> Option<Class> {
    let mut causes = found.iter().filter(|of| of.grounds != Grounds::Breakdown);
    let own = causes.clone().find(|of| of.is_user_side)?;
    let is_enough = own.kind == Fact::Provider || own.share >= Some(LEFT_UNEXPLAINED);
    match causes
        .find(|other| !other.is_user_side)
        .filter(|_| !is_enough)
    {
        None => Some(Class::UserSide),
        Some(rival) => rival.share.is_none().then_some(Class::Ambiguous),
    }
}
