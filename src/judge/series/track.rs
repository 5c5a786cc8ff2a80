//! One series to judge: a signal, one of its parts, or the health score, with its strata and its noise.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::hash::Hash;
use std::ops::Range;

use rayon::prelude::*;

use crate::judge::series::cells::{Cell, Side};
use crate::judge::series::noise_table::NoiseTable;
use crate::judge::series::samples::{Numbering, Sample, Samples};
use crate::judge::stats::calibration::Moments;
use crate::judge::stats::effect::{self, Effect};
use crate::judge::stats::noise::Component;
use crate::judge::stats::series::{DayCount, Series};
use crate::signals::{self, Area, Definition, FURTHER_SHARE, Fraction};

/// The usual autocorrelation weighs as much as this many pairs of days, over the signals of a pool.
const PRIOR_PAIRS: f64 = 20.0;

/// How much a history's days resemble the ones before. One short series cannot tell that from a
/// step, so signals are pooled: those of behaviour, which follow the work, and the rest.
#[derive(Default)]
pub struct Persistence([Moments; 2]);

impl Persistence {
    fn pool(signal: &Definition) -> usize {
        usize::from(signal.area.judged_as() == Area::Behaviour)
    }

    pub fn of(tracks: &[&Track], days: Range<usize>) -> Self {
        let of_one = |track: &&Track| {
            let mut moments = Moments::default();
            moments.add(&track.series(days.clone(), &Self::default()));
            moments
        };
        let (each, mut all) = (
            Vec::from_par_iter(tracks.par_iter().map(of_one)),
            Self::default(),
        );
        for (track, moments) in tracks.iter().zip(each) {
            all.0[Self::pool(track.signal)] += moments;
        }
        all
    }
}

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub sample: Sample<'a>,
    pub count: DayCount,
    /// Entries of one basis are one person's and of one kind of event. A stratum is a part of a basis.
    pub basis: usize,
    /// Entries of the same work are one person's, on one model, in one project if that matters, and
    /// counted alike. So a change of rule can no more be a recovery than a change of model can.
    pub work: usize,
}

#[derive(Clone)]
pub struct Track<'a> {
    pub signal: &'static Definition,
    /// The part of the signal, or the unit that it was measured in, where it has several.
    pub part: Option<&'static str>,
    /// The chance that its search finds a change in noise.
    pub budget: f64,
    /// In order of day.
    pub entries: Vec<Entry<'a>>,
    pub components: Vec<Component>,
    pub stratum_spread: f64,
}

/// Each fraction's place in the order of signals, of parts and units, and of numerators. Numbers
/// are compared many times faster than their names.
struct Ranks(Vec<(&'static Fraction, [usize; 3])>);

impl Ranks {
    fn of(samples: &[Sample]) -> Self {
        let runs = samples.chunk_by(|a, b| std::ptr::eq(a.fraction, b.fraction));
        let mut all = Vec::from_iter(runs.map(|run| (run[0].signal.id, run[0].fraction)));
        all.sort_unstable_by_key(|(_, fraction)| std::ptr::from_ref(*fraction));
        all.dedup_by_key(|(_, fraction)| std::ptr::from_ref(*fraction));
        let ranks = |&(id, own): &(&str, &'static Fraction)| {
            let before = |is_before: &dyn Fn(&str, &Fraction) -> bool| {
                all.iter()
                    .filter(|(id, other)| is_before(id, other))
                    .count()
            };
            let ranks = [
                before(&|other, _| other < id),
                before(&|_, other| (other.part, other.unit) < (own.part, own.unit)),
                before(&|_, other| other.numerator < own.numerator),
            ];
            (own, ranks)
        };
        Self(all.iter().map(ranks).collect())
    }

    fn of_fraction(&self, fraction: &Fraction) -> [usize; 3] {
        let found = self
            .0
            .iter()
            .find(|(known, _)| std::ptr::eq(*known, fraction));
        found.map_or([0; 3], |(_, ranks)| *ranks)
    }
}

impl<'a> Track<'a> {
    pub fn whole(signal: &'static Definition, all: &Samples<'a>, table: &NoiseTable) -> Self {
        let mut samples = all.of(signal.id).to_vec();
        if signal.id == signals::HEALTH.id {
            samples.extend(signals::scored().flat_map(|scored| all.of(scored.id)));
        }
        // Floating-point sums depend on their order, and a query's rows have none.
        let ranks = Ranks::of(&samples);
        samples.sort_by_cached_key(|sample| {
            let [signal, kind, numerator] = ranks.of_fraction(sample.fraction);
            (
                sample.day,
                signal,
                &sample.cell.member,
                kind,
                sample.cell.cell,
                numerator,
            )
        });
        let (mut kinds, mut bases) = (Numbering::new(), Numbering::new());
        let (mut strata, mut works) = (Numbering::new(), Numbering::new());
        let (mut components, mut entries) = (Vec::new(), Vec::with_capacity(samples.len()));
        for sample in samples {
            let (own, cell) = (sample.signal, sample.cell);
            let [rank, kind, numerator] = ranks.of_fraction(sample.fraction);
            let component = kinds.of((rank, &cell.member, kind));
            if component == components.len() {
                components.push(table.component(signal, own));
            }
            // Plans differ by 15 times, so an allowance is never set against another's.
            let plan = (own.id == signals::ALLOWANCE.id).then_some((&cell.project, &cell.model));
            let basis = bases.of((component, numerator, &cell.agent, plan));
            let model = |is_told: bool| is_told.then_some(&cell.model);
            let project = |is_told: bool| is_told.then_some(&cell.project);
            let stratum = (
                basis,
                sample.era,
                model(own.is_by_model),
                project(own.is_by_project),
            );
            let work = (model(!signal.is_of_account), project(signal.is_by_project));
            entries.push(Entry {
                sample,
                count: DayCount {
                    day: sample.day,
                    component,
                    stratum: strata.of(stratum),
                    events: sample.events,
                    exposure: sample.exposure,
                },
                basis,
                work: works.of((&cell.member, sample.era, work)),
            });
        }
        entries.sort_by_key(|entry| (entry.count.day, entry.count.component, entry.count.stratum));
        Self {
            signal,
            part: None,
            budget: signal.budget,
            entries,
            components,
            stratum_spread: table.row(signal).stratum_spread,
        }
    }

    pub fn samples(&self) -> impl Iterator<Item = Sample<'a>> {
        self.entries.iter().map(|entry| entry.sample)
    }

    pub fn keeping(&self, is_kept: impl Fn(&Sample<'a>) -> bool) -> Self {
        let mut entries = Vec::with_capacity(self.entries.len());
        entries.extend(self.entries.iter().filter(|entry| is_kept(&entry.sample)));
        entries.shrink_to_fit();
        Self {
            entries,
            components: self.components.clone(),
            ..*self
        }
    }

    /// One for each part or unit that there is data of.
    pub fn parts(&self) -> Vec<Cow<'_, Self>> {
        let signal = self.signal;
        if signal.parts().count() < 2 {
            return vec![Cow::Borrowed(self)];
        }
        let named = |(name, budget)| Self {
            part: Some(name),
            budget,
            ..self.keeping(|sample| signal.part_of(sample.fraction) == name)
        };
        let mut parts = Vec::from_iter(signal.parts().map(named));
        // A part is a further chance for noise only after one that has data.
        if let Some(first) = parts.iter_mut().find(|part| !part.entries.is_empty()) {
            first.budget = signal.budget;
        }
        parts.into_iter().map(Cow::Owned).collect()
    }

    /// Each model's share and each person's, since the others would dilute a change in it.
    pub fn subsets(&self) -> Vec<Self> {
        let mut subsets = Vec::new();
        let labels: [fn(&Cell) -> &str; 2] = [|cell| &cell.model, |cell| &cell.member];
        for label in labels {
            let mut names = BTreeSet::new();
            names.extend(self.entries.iter().map(|entry| label(entry.sample.cell)));
            subsets.extend(names.iter().filter(|_| names.len() > 1).map(|name| Self {
                budget: self.budget * FURTHER_SHARE.min(1.0 / names.len() as f64),
                ..self.keeping(|sample| label(sample.cell) == *name)
            }));
        }
        subsets
    }

    pub fn within(&self, days: Range<usize>) -> &[Entry<'a>] {
        let [start, end] = [days.start, days.end.max(days.start)]
            .map(|day| self.entries.partition_point(|entry| entry.count.day < day));
        &self.entries[start..end]
    }

    pub fn series(&self, days: Range<usize>, own: &Persistence) -> Series<'_> {
        let counts = self.within(days).iter().map(|entry| entry.count);
        self.series_of(&Vec::from_iter(counts), own)
    }

    fn series_of(&self, counts: &[DayCount], own: &Persistence) -> Series<'_> {
        let usual = self
            .components
            .first()
            .map_or(0.0, |first| first.noise.autocorrelation);
        Series::new(
            counts,
            &self.components,
            own.0[Persistence::pool(self.signal)].autocorrelation(usual, PRIOR_PAIRS),
        )
    }

    /// Compares two sides within the strata that `stratum` gives.
    pub fn effect<K: Eq + Hash>(
        &self,
        side: Side,
        stratum: impl Fn(&Entry<'a>) -> K,
    ) -> Option<Effect> {
        let mut strata = Numbering::new();
        // Where both sides have work on one day, each is a day of the series.
        let sided = |entry: &Entry<'a>| {
            Some(DayCount {
                day: 2 * entry.count.day + usize::from(side(entry.sample.cell)?),
                stratum: strata.of((entry.count.component, stratum(entry))),
                ..entry.count
            })
        };
        let mut counts = Vec::with_capacity(self.entries.len());
        counts.extend(self.entries.iter().filter_map(sided));
        // Work that only one side has would drown the work that is compared.
        let mut seen = vec![[false; 2]; strata.count()];
        for count in &counts {
            seen[count.stratum][count.day % 2] = true;
        }
        counts.retain(|count| seen[count.stratum] == [true; 2]);
        counts.sort_by_key(|count| (count.day, count.component, count.stratum));
        effect::between(&self.series_of(&counts, &Persistence::default()), |day| {
            day % 2 == 1
        })
    }

    /// Within its own strata only.
    pub fn raw_effect(&self, side: Side) -> Option<Effect> {
        self.effect(side, |entry| entry.count.stratum)
    }

    /// Also within the same project and kind of task.
    pub fn like_for_like(&self, side: Side) -> Option<Effect> {
        self.effect(side, |entry| (entry.count.stratum, entry.sample.cell.work))
    }
}
