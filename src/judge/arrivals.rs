//! When each model, CLI version, effort level or release took over.

use std::collections::BTreeMap;
use std::ops::Range;

use super::result::{VersionChange, VersionKind};
use super::timeline::Timeline;
use crate::stats::breaks::Break;

/// Logs that do not name a version are not a version.
pub(crate) const UNKNOWN: &str = "unknown";
/// The active days that a newcomer's share is compared with.
const DAYS_LOOKED_BACK: usize = 5;
/// How much of the work a version must gain to have taken over.
const TAKEOVER_SHARE: f64 = 0.4;
/// However wide a date's interval, a change further off than this many active days is not named.
const FURTHEST_DAYS: usize = 5;

/// An update lands in the middle of a day.
pub(crate) const UPDATE_SLACK: usize = 1;
/// A new model is rare, so one that is a little further off still says something.
pub(super) const MODEL_SLACK: usize = 3;

/// How much each version was used on each of a timeline's days.
pub(crate) struct Usage<'a>(pub Vec<BTreeMap<&'a str, f64>>);

#[derive(Clone, Debug)]
pub(crate) struct Arrival<'a> {
    /// Into the timeline's days.
    pub index: usize,
    pub from: &'a str,
    pub to: &'a str,
}

impl Arrival<'_> {
    pub(crate) fn change(&self, kind: VersionKind, timeline: &Timeline) -> VersionChange {
        VersionChange {
            kind,
            from: self.from.into(),
            to: self.to.into(),
            date: timeline.days[self.index],
            is_own_choice: false,
        }
    }
}

impl<'a> Usage<'a> {
    pub(crate) fn new(
        timeline: &Timeline,
        uses: impl Iterator<Item = (chrono::NaiveDate, &'a str, f64)>,
    ) -> Self {
        let mut days = vec![BTreeMap::new(); timeline.days.len()];
        for (day, version, amount) in uses.filter(|used| used.1 != UNKNOWN && used.2 > 0.0) {
            if let Ok(index) = timeline.days.binary_search(&day) {
                *days[index].entry(version).or_default() += amount;
            }
        }
        Self(days)
    }

    pub(crate) fn shares(&self, days: Range<usize>) -> BTreeMap<&'a str, f64> {
        let mut amounts = BTreeMap::new();
        for (&version, amount) in self.0[days.start..days.end.min(self.0.len())]
            .iter()
            .flatten()
        {
            *amounts.entry(version).or_default() += amount;
        }
        let total: f64 = amounts.values().sum();
        amounts.values_mut().for_each(|amount| *amount /= total);
        amounts
    }

    /// A version has taken over if it gains its share within `days_to_settle` active days.
    pub(crate) fn arrivals(&self, days_to_settle: usize) -> Vec<Arrival<'a>> {
        // Each with its gain and its last qualifying day: neighbouring days are one arrival.
        let mut found: Vec<(Arrival, f64, usize)> = Vec::new();
        for index in 1..self.0.len() {
            let before = self.shares(index.saturating_sub(DAYS_LOOKED_BACK)..index);
            let just_before = self.shares(index.saturating_sub(days_to_settle)..index);
            let after = self.shares(index..index + days_to_settle);
            let loss = |version: &str| just_before[version] - after.get(version).unwrap_or(&0.0);
            for (&to, share) in after
                .iter()
                .filter(|(to, _)| self.0[index].contains_key(*to))
            {
                let gain = share - before.get(to).unwrap_or(&0.0);
                let from = just_before
                    .keys()
                    .filter(|from| **from != to)
                    .max_by(|a, b| loss(a).total_cmp(&loss(b)));
                let Some(&from) = from.filter(|_| gain >= TAKEOVER_SHARE) else {
                    continue;
                };
                let arrival = Arrival { index, from, to };
                match found
                    .iter_mut()
                    .rfind(|known| known.0.to == to && index - known.2 <= DAYS_LOOKED_BACK)
                {
                    Some(known) if gain > known.1 && days_to_settle > 1 => {
                        *known = (arrival, gain, index)
                    }
                    Some(known) => known.2 = index,
                    None => found.push((arrival, gain, index)),
                }
            }
        }
        found.sort_by_key(|found| found.0.index);
        found.into_iter().map(|found| found.0).collect()
    }
}

/// The arrivals within `slack` active days of the interval of a break's date, nearest first.
pub(crate) fn near<'a>(arrivals: &[Arrival<'a>], at: &Break, slack: usize) -> Vec<Arrival<'a>> {
    let (index, interval) = (at.after.start, &at.interval);

    let is_near = |arrival: &&Arrival| {
        (interval.start().saturating_sub(slack)..=interval.end() + slack).contains(&arrival.index)
            && arrival.index.abs_diff(index) <= FURTHEST_DAYS
    };
    let mut near: Vec<_> = arrivals.iter().filter(is_near).cloned().collect();
    near.sort_by_key(|arrival| (arrival.index.abs_diff(index), arrival.index));
    near
}
