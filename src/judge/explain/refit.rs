//! One change, fitted again with a fact as a stratum, or with one of its values left out.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::ops::Range;

use chrono::NaiveDate;

use crate::judge::cause::{Causes, LEFT_UNEXPLAINED};
use crate::judge::change::Change;
use crate::judge::series::cells::Cell;
use crate::judge::series::track::Track;
use crate::judge::stats::effect::{Effect, SIGNIFICANT};

/// A value that has more of the work than this would hold most of any change.
const LARGEST_PART: f64 = 0.5;
/// A cause of less than this share of a change is not named.
pub const LEAST_PART: f64 = 0.25;
/// A p-value that the choice of the date cannot have made.
const PLAIN: f64 = 0.01;
/// The values with the most events or work are the only ones that can hold a change.
const VALUES_TRIED: usize = 6;

pub struct Refit<'c, 'a> {
    pub change: &'c Change,
    pub causes: &'c Causes<'a>,
    pub track: Track<'a>,
    /// The log ratio within the signal's own strata.
    pub raw: f64,
}

/// What is left of a change once a fact is allowed for.
#[derive(Clone, Copy, PartialEq)]
pub enum Left {
    /// Clearly less than half. The fact accounts for this share.
    Little(f64),
    /// More than that, but the fact accounts for this share.
    Part(f64),
    /// Most of it, so the fact is not its cause.
    Most,
    /// The two sides share too little of any one value to tell.
    Unclear,
}

impl Left {
    /// Too much is left for the fact to be the cause.
    pub fn refutes(self) -> bool {
        matches!(self, Self::Most | Self::Part(..LEFT_UNEXPLAINED))
    }
}

impl<'c, 'a> Refit<'c, 'a> {
    pub fn new(change: &'c Change, causes: &'c Causes<'a>) -> Self {
        let signal = change.definition();
        // Where other models are steady, they would only dilute it.
        let model = change
            .model
            .as_ref()
            .filter(|_| signal.is_by_model || !change.is_pooled);
        let track = causes.track_of(change).keeping(|sample| {
            change
                .part
                .is_none_or(|part| part == signal.part_of(sample.fraction))
                && model.is_none_or(|model| *model == sample.cell.model)
        });
        let mut refit = Self {
            change,
            causes,
            track,
            raw: 0.0,
        };
        let raw = refit.track.raw_effect(&|cell| refit.side(cell));
        let of_levels = (change.after / change.before).ln();
        let raw = raw
            .map(|raw| raw.log_ratio)
            .filter(|raw| raw * of_levels > 0.0);
        refit.raw = raw.unwrap_or(of_levels);
        refit
    }

    pub fn side(&self, cell: &Cell) -> Option<bool> {
        self.change.side(cell)
    }

    fn left(&self, effect: Option<Effect>) -> Left {
        let Some(effect) = effect else {
            return Left::Unclear;
        };
        let left = effect.log_ratio / self.raw;
        if left < LEFT_UNEXPLAINED && (self.raw - effect.log_ratio).abs() > effect.margin {
            Left::Little(1.0 - left)
        } else if 1.0 - left >= LEAST_PART && effect.margin < self.raw.abs() {
            Left::Part(1.0 - left)
        } else if left >= LEFT_UNEXPLAINED && effect.p_value < 2.0 * SIGNIFICANT {
            Left::Most
        } else {
            Left::Unclear
        }
    }

    /// The days between the change's date and `switched_on` are left out, since they are what the date was picked for.
    pub fn within<K: Eq + Hash>(
        &self,
        label: impl Fn(&'a Cell) -> K,
        switched_on: Option<NaiveDate>,
    ) -> Left {
        let (since, other) = (self.change.since, switched_on.unwrap_or(self.change.since));
        let between: Range<_> = since.min(other)..since.max(other);
        let side = |cell: &Cell| self.side(cell).filter(|_| !between.contains(&cell.day));
        self.left(self.track.effect(&side, |entry| {
            (entry.count.stratum, label(entry.sample.cell))
        }))
    }

    /// The same, unless those days plainly show that the change came at another time than the switch.
    pub fn within_dated<K: Eq + Hash>(
        &self,
        label: impl Fn(&'a Cell) -> K,
        switched_on: Option<NaiveDate>,
    ) -> Left {
        let all_days = self.track.effect(&|cell| self.side(cell), |entry| {
            (entry.count.stratum, label(entry.sample.cell))
        });
        match self.left(all_days.filter(|effect| effect.p_value < PLAIN)) {
            plain if plain.refutes() => plain,
            _ => self.within(label, switched_on),
        }
    }

    /// The value without which most of the change is gone, and the share that goes.
    pub fn lies_in<K: Ord + Copy>(&self, label: impl Fn(&Cell) -> K) -> Option<(K, f64)> {
        let (mut sizes, mut whole) = (BTreeMap::<K, [f64; 2]>::new(), [0.0; 2]);
        for entry in self
            .track
            .entries
            .iter()
            .filter(|entry| self.side(entry.sample.cell).is_some())
        {
            for sums in [
                sizes.entry(label(entry.sample.cell)).or_default(),
                &mut whole,
            ] {
                *sums = [sums[0] + entry.count.events, sums[1] + entry.count.exposure];
            }
        }
        let mut values = Vec::from_iter(
            sizes
                .into_iter()
                .filter(|(_, [_, exposure])| *exposure <= LARGEST_PART * whole[1]),
        );
        let weight = |size: &[f64; 2]| size[0] / whole[0] + size[1] / whole[1];
        values.sort_by(|a, b| weight(&b.1).total_cmp(&weight(&a.1)));
        let without = |&(value, [events, _]): &(K, [f64; 2])| {
            let side = |cell: &Cell| self.side(cell).filter(|_| label(cell) != value);
            match self.left(self.track.raw_effect(&side)) {
                Left::Little(share) => Some((value, share)),
                // The rest has no event to compare.
                _ if events == whole[0] && self.raw > 0.0 => Some((value, 1.0)),
                _ => None,
            }
        };
        let found = values.iter().take(VALUES_TRIED).filter_map(without);
        found.max_by(|a, b| a.1.total_cmp(&b.1))
    }
}
