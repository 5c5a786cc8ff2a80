//! How a figure was counted. Figures on different bases are never added up or compared.

use std::collections::BTreeMap;

use crate::judge::series::samples::Sample;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Basis<'a> {
    /// Only for a signal that is compared within one model.
    pub model: Option<&'a str>,
    /// Only for a signal that has several.
    pub unit: Option<&'static str>,
    era: i64,
}

impl<'a> Basis<'a> {
    pub fn of(sample: &Sample<'a>) -> Self {
        Self {
            model: sample.signal.is_by_model.then_some(&sample.cell.model),
            unit: Some(sample.fraction.unit).filter(|unit| !unit.is_empty()),
            era: sample.era,
        }
    }

    /// The one with the most data on its thinner side, or else in all. Each sample comes with its
    /// basis, and whether it is of the second side.
    pub fn best(samples: impl Iterator<Item = (Sample<'a>, Self, Option<bool>)>) -> Option<Self> {
        let mut sizes = BTreeMap::<_, [u64; 3]>::new();
        for (sample, basis, side) in samples {
            sizes.entry(basis).or_default()[side.map_or(2, usize::from)] +=
                sample.exposure.ceil() as u64;
        }
        let size = |[first, second, rest]: [u64; 3]| match first.min(second) {
            0 => (0, first + second + rest),
            thinner => (thinner, 0),
        };
        Some(sizes.into_iter().max_by_key(|(_, sizes)| size(*sizes))?.0)
    }

    /// The one with the most data.
    pub fn main(samples: impl Iterator<Item = Sample<'a>>) -> Option<Self> {
        Self::best(samples.map(|sample| (sample, Self::of(&sample), None)))
    }
}
