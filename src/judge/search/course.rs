//! What became of a step: whether it still stands, was made good, or was left behind with its work.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::judge::change::State;
use crate::judge::search::step::Step;
use crate::judge::series::level::{Level, LevelSums, UsualRates};
use crate::judge::series::samples::WEEK;
use crate::judge::series::track::{Entry, Track};
use crate::judge::stats::FEWEST_DAYS;

/// Work with less than this share of a change's days is no part of it.
const LEAST_WORK_SHARE: f64 = 0.15;
/// A recovery leaves at most this share of the change, in logs.
const MOST_LEFT: f64 = 1.0 / 3.0;
/// Nor does it leave more than this ratio, unless noise could.
const NEAR_RATIO: f64 = 1.5;
/// Days can tell the old level from the new once those are this many standard errors apart.
const SEPARATION: f64 = 4.0;
/// The standard deviations from which a level is not what noise, or other work, would give.
const FAR: f64 = 2.0;

#[derive(Clone)]
pub struct Course<'a> {
    pub state: State,
    pub baseline: UsualRates,
    /// The changed work, from the step until its recovery or its last day. It is never empty.
    pub changed: Vec<Entry<'a>>,
    /// The last days of that, with their level.
    pub latest: (Vec<Entry<'a>>, Level),
    pub recovered_on: Option<usize>,
}

struct Follower<'t, 'a> {
    track: &'t Track<'a>,
    baseline: UsualRates,
    effect: f64,
}

/// Whether a level is back near the old one. `effect` is the change's log ratio, `left` the level's,
/// and `error` the standard error of that.
pub fn is_back(effect: f64, left: f64, error: f64) -> bool {
    let near = NEAR_RATIO.ln().max(FAR * error);
    left / effect <= MOST_LEFT.min(near / effect.abs())
}

/// `idle_days` are the active days since the changed work was last done.
pub fn state(has_recovered: bool, idle_days: usize) -> State {
    match idle_days {
        _ if has_recovered => State::Recovered,
        ..WEEK => State::Standing,
        _ => State::LeftBehind,
    }
}

/// `subset` is the part of `track` that the step is in. `stops` are the days of later steps, and
/// last the end of the history.
pub fn follow<'a>(
    track: &Track<'a>,
    subset: &Track<'a>,
    step: &Step,
    stops: &[usize],
) -> Option<Course<'a>> {
    let follower = Follower {
        track,
        baseline: UsualRates::new(subset.within(step.before.clone())),
        effect: step.level.log_ratio,
    };
    let (start, end) = (step.after.start, *stops.last()?);
    let known = subset.within(step.after.clone()).iter();
    let mut works = follower.main_works(known.filter(|entry| follower.baseline.knows(entry)));
    loop {
        let own = |stop| {
            let since = track.within(start..stop).iter();
            Vec::from_iter(since.filter(|entry| works.contains(&entry.work)).copied())
        };
        let recovered_on = stops.iter().find_map(|&stop| follower.recovery(&own(stop)));
        let mut changed = own(recovered_on.unwrap_or(end));
        let later = changed.last()?.count.day + 1..end;
        let state = state(recovered_on.is_some(), later.len());
        let heirs = follower.heirs(step, later, &changed);
        if state == State::Recovered || heirs.is_subset(&works) {
            if state == State::LeftBehind {
                follower.trim(&mut changed);
            }
            return Some(Course {
                state,
                latest: follower.latest(&changed)?,
                baseline: follower.baseline,
                changed,
                recovered_on,
            });
        }
        works.extend(heirs);
    }
}

fn by_day<'e, 'a>(entries: &'e [Entry<'a>]) -> impl DoubleEndedIterator<Item = &'e [Entry<'a>]> {
    entries.chunk_by(|a, b| a.count.day == b.count.day)
}

impl<'a> Follower<'_, 'a> {
    /// The share of the change that a level shows.
    fn shown(&self, level: &Level) -> f64 {
        level.log_ratio / self.effect
    }

    fn is_informative(&self, level: &Level, days: usize) -> bool {
        let distance = self.effect.abs() * (1.0 - self.shown(level)).max(1.0);
        level.days >= days && SEPARATION * level.standard_error(self.effect / 2.0) <= distance
    }

    /// The work that bears the change out.
    fn main_works<'e>(&self, entries: impl Iterator<Item = &'e Entry<'e>>) -> BTreeSet<usize> {
        let mut tallies: BTreeMap<usize, (LevelSums, f64)> = BTreeMap::new();
        for entry in entries {
            let (tally, size) = tallies.entry(entry.work).or_default();
            self.baseline.add(tally, self.track, entry);
            *size += entry.count.exposure;
        }
        tallies.retain(|_, (tally, _)| {
            let level = tally.level(self.track);
            level.is_some_and(|level| self.shown(&level) > MOST_LEFT)
        });
        let largest = tallies.values().map(|(_, size)| *size).fold(0.0, f64::max);
        tallies.retain(|_, (_, size)| *size >= LEAST_WORK_SHARE * largest);
        tallies.into_keys().collect()
    }

    /// The level from each day on, the latest day first.
    fn tails<'e>(&self, entries: &'e [Entry<'a>]) -> impl Iterator<Item = (usize, Level)> {
        let mut tally = LevelSums::default();
        by_day(entries).rev().filter_map(move |day| {
            day.iter()
                .for_each(|entry| self.baseline.add(&mut tally, self.track, entry));
            Some((day[0].count.day, tally.level(self.track)?))
        })
    }

    /// The day from which the old level is likeliest against the new, with the log of how much likelier.
    fn likeliest_return(&self, entries: &[Entry<'a>]) -> Option<(usize, f64)> {
        let mut sum = 0.0;
        let later = by_day(entries)
            .rev()
            .take_while(|day| day[0].count.day > entries[0].count.day);
        let returns = later.filter_map(|day| {
            let level = self.baseline.level(self.track, day)?;
            let separation = self.effect / level.standard_error(self.effect / 2.0);
            sum += (0.5 - self.shown(&level).clamp(0.0, 1.0)) * separation.powi(2);
            Some((day[0].count.day, sum))
        });
        returns.max_by(|a, b| a.1.total_cmp(&b.1))
    }

    /// The likeliest day from which `entries` are back near the old level.
    fn recovery(&self, entries: &[Entry<'a>]) -> Option<usize> {
        let has_returned = |(_, level): &(usize, Level)| {
            self.is_informative(level, FEWEST_DAYS)
                && is_back(self.effect, level.log_ratio, level.standard_error(0.0))
        };
        let back = BTreeSet::from_iter(self.tails(entries).filter(has_returned).map(|tail| tail.0));
        back.first()?;
        // A day that was still changed cannot make up the days that a recovery takes.
        let (likeliest, _) = self.likeliest_return(entries)?;
        back.range(likeliest..).next().copied()
    }

    /// Leaves out last days that look like the old level, and are too few to be a recovery.
    fn trim(&self, entries: &mut Vec<Entry<'a>>) {
        if let Some((day, _)) = self
            .likeliest_return(entries)
            .filter(|(_, support)| *support >= 1.0)
        {
            entries.retain(|entry| entry.count.day < day);
        }
    }

    /// The fewest last days that can tell the new level from the old, or else all of them.
    fn latest(&self, entries: &[Entry<'a>]) -> Option<(Vec<Entry<'a>>, Level)> {
        let tails = Vec::from_iter(self.tails(entries));
        let enough = tails.iter().find(|tail| self.is_informative(&tail.1, WEEK));
        let &(first, level) = enough.or(tails.last())?;
        let start = entries.partition_point(|entry| entry.count.day < first);
        Some((entries[start..].to_vec(), level))
    }

    /// The same people's next work, if the change carried over to it.
    fn heirs(&self, step: &Step, later: Range<usize>, changed: &[Entry]) -> BTreeSet<usize> {
        let bases = BTreeSet::from_iter(changed.iter().map(|entry| entry.basis));
        let later = self
            .track
            .within(later)
            .iter()
            .filter(|entry| bases.contains(&entry.basis));
        let later = Vec::from_iter(later.copied());
        let first = Vec::from_iter(by_day(&later).take(WEEK).flatten());
        let baseline = UsualRates::new(self.track.within(step.before.clone()));
        // Another model or project may have a level of its own. Another rule is no reason to let a change go.
        let is_recounted = |entry: &Entry| {
            let mut same = changed.iter().filter(|own| own.basis == entry.basis);
            same.all(|own| own.sample.era != entry.sample.era)
        };
        let is_new = first
            .iter()
            .any(|entry| !baseline.knows(entry) && !is_recounted(entry));
        let spread = if is_new {
            self.track.stratum_spread
        } else {
            0.0
        };
        let is_far = |level: Level| {
            let usual = spread.hypot(level.standard_error(0.0));
            self.shown(&level) > 0.5 && level.log_ratio.abs() >= FAR * usual
        };
        if baseline
            .level(self.track, first.iter().copied())
            .is_some_and(is_far)
        {
            self.main_works(first.into_iter())
        } else {
            BTreeSet::new()
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recovery_leaves_a_third_at_most_and_no_large_ratio_that_noise_cannot_give() {
        let is_back = |effect: f64, left: f64, error| is_back(effect.ln(), left.ln(), error);
        assert!(is_back(2.0, 1.2, 0.0) && !is_back(2.0, 1.3, 0.0));
        assert!(is_back(0.5, 1.1, 0.0));
        assert!(is_back(30.0, 2.0, 0.4) && !is_back(30.0, 2.0, 0.1));
    }
}
