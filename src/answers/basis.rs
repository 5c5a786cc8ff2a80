//! How a figure was counted. Figures on different bases are never added up or compared.

use std::collections::BTreeMap;

use crate::judge::samples::Sample;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Basis<'a> {
    /// Empty unless the signal is within one model.
    pub model: &'a str,
    /// Empty unless the signal has several.
    pub unit: &'static str,
    era: i64,
}

impl<'a> Basis<'a> {
    pub(super) fn of(sample: &Sample<'a>) -> Self {
        Self {
            model: if sample.signal.is_by_model {
                &sample.cell.model
            } else {
                ""
            },
            unit: sample.fraction.unit,
            era: sample.era,
        }
    }

    /// The one with the most data on its thinner side. `None` if none is on both.
    pub(super) fn shared(
        samples: &[Sample<'a>],
        side: impl Fn(&Sample) -> Option<bool>,
    ) -> Option<Self> {
        let sizes = sizes(samples, side)
            .into_iter()
            .map(|(basis, [before, after])| (before.min(after), basis));
        Some(sizes.filter(|(size, _)| *size > 0).max()?.1)
    }

    /// The one with the most data.
    pub(super) fn main(samples: &[Sample<'a>]) -> Option<Self> {
        let sizes = sizes(samples, |_| Some(false)).into_iter();
        Some(sizes.max_by_key(|(_, sides)| *sides)?.0)
    }
}

fn sizes<'a>(
    samples: &[Sample<'a>],
    side: impl Fn(&Sample) -> Option<bool>,
) -> BTreeMap<Basis<'a>, [u64; 2]> {
    let mut sizes: BTreeMap<_, [u64; 2]> = BTreeMap::new();
    for sample in samples {
        if let Some(is_after) = side(sample) {
            sizes.entry(Basis::of(sample)).or_default()[usize::from(is_after)] +=
                sample.exposure.ceil() as u64;
        }
    }
    sizes
}
