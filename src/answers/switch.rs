//! The weeks before and after a switch or a date, for where two things were never used side by side.

use std::collections::BTreeSet;

use chrono::NaiveDate;

/// Four working weeks, since anything else is the likelier to have changed the further the days lie apart.
const DAYS_A_SIDE: usize = 20;
const FURTHEST_DAYS: i64 = 60;

pub(super) type Days = BTreeSet<NaiveDate>;

/// The last of `earlier` before `date`, and the first of `later` from it on.
pub(super) fn around(date: NaiveDate, [earlier, later]: [&Days; 2]) -> [Days; 2] {
    let is_near = |day: &NaiveDate| (*day - date).num_days().abs() <= FURTHEST_DAYS;
    let before = earlier.range(..date).rev().copied().filter(is_near);
    let after = later.range(date..).copied().filter(is_near);
    [
        before.take(DAYS_A_SIDE).collect(),
        after.take(DAYS_A_SIDE).collect(),
    ]
}

/// The date that best parts the days of two things, whichever came first, with the days of each around it.
pub(super) fn between(used: &[Days; 2]) -> Option<(NaiveDate, [Days; 2])> {
    let candidates = [[0, 1], [1, 0]].into_iter().flat_map(|[earlier, later]| {
        let parted = move |date: &NaiveDate| {
            used[earlier].range(..date).count() + used[later].range(date..).count()
        };
        used[later]
            .iter()
            .map(move |date| (parted(date), *date, earlier))
    });
    let (_, date, earlier) = candidates.min_by_key(|of| (std::cmp::Reverse(of.0), of.1))?;
    let mut days = around(date, [&used[earlier], &used[1 - earlier]]);
    days.rotate_left(earlier);
    Some((date, days))
}
