//! A step in one series, as the scan and the watch both find it.

use std::ops::{Range, RangeInclusive};

use chrono::NaiveDate;

use crate::judge::series::cells::Cell;
use crate::judge::series::level::{Level, UsualRates};
use crate::judge::series::track::Track;
use crate::judge::stats::FEWEST_DAYS;
use crate::judge::stats::search::Shift;

/// All of it is in active days.
#[derive(Clone, Debug)]
pub struct Step {
    /// The days on each side, as far as the neighbouring steps.
    pub before: Range<usize>,
    pub after: Range<usize>,
    /// From the last day known to be before it to the last on which it may have begun.
    pub interval: RangeInclusive<usize>,
    pub p_value: f64,
    /// The same without the help of an episode's other end.
    pub lone_p_value: f64,
    pub level: Level,
}

impl Step {
    /// `None` unless the levels on the two sides of `shift` bear it out, by a size that matters.
    pub fn new(track: &Track, days: Range<usize>, shift: &Shift) -> Option<Self> {
        let sides = [
            days.start..shift.start,
            shift.start..shift.end.unwrap_or(days.end),
        ];
        let step = Self::at(track, sides, shift.interval.clone(), shift.p_value)?;
        let is_borne_out = step.level.log_ratio * shift.test.t > 0.0;
        (is_borne_out && step.level.matters(track.signal, track.signal.matters_from))
            .then_some(step)
    }

    /// `None` if the two sides have no work in common.
    pub fn at(
        track: &Track,
        [before, after]: [Range<usize>; 2],
        interval: RangeInclusive<usize>,
        p_value: f64,
    ) -> Option<Self> {
        let baseline = UsualRates::new(track.within(before.clone()));
        let later = track.within(after.clone()).iter();
        Some(Self {
            level: baseline.level(track, later.filter(|entry| baseline.knows(entry)))?,
            before,
            after,
            interval,
            p_value,
            lone_p_value: p_value,
        })
    }

    pub fn sign(&self) -> f64 {
        self.level.log_ratio.signum()
    }

    /// Whether the two may be of one date.
    pub fn is_near(&self, other: &Self) -> bool {
        let reaches = |a: &Self, b: &Self| a.interval.start() < b.interval.end();
        self.after.start.abs_diff(other.after.start) < FEWEST_DAYS
            || (reaches(self, other) && reaches(other, self))
    }

    /// `Some(true)` for a cell after it, and `None` for one that is not compared.
    pub fn side(&self, days: &[NaiveDate]) -> impl Fn(&Cell) -> Option<bool> + use<> {
        let (since, compared) = (
            days[self.after.start],
            days[self.before.start]..=days[self.after.end - 1],
        );
        move |cell| compared.contains(&cell.day).then_some(cell.day >= since)
    }
}
