//! One series to search: a signal, or one model's or one part's share of it.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use chrono::NaiveDate;

use crate::judge::samples::Sample;
use crate::judge::timeline::FEWEST_ACTIVE_DAYS;
use crate::signals::{Definition, Scale};
use crate::stats::deviations::{self, Tally};
use crate::stats::mean;
use crate::stats::series::Series;

/// In standard deviations, so that a wild day or two cannot make a change.
const CAP: f64 = 2.5;
/// Of the usual variance. A few days that happen to agree must not outvote the rest.
const LEAST_VARIANCE: f64 = 0.25;
const FEWEST_EVENTS: f64 = 5.0;
/// Of a budget that is shared with each model alone, or with further parts.
const FIRST_SHARE: f64 = 0.8;
/// A model with more of the work than this is not diluted by the others.
const DILUTED_BELOW: f64 = 0.85;

const INTERLEAVED_FROM: f64 = 0.25;

pub(super) struct Track<'a> {
    pub signal: &'static Definition,
    /// Set for a model that is searched beside the pool.
    pub model: Option<&'a str>,
    pub level: f64,
    pub samples: Vec<Sample<'a>>,
    pub days: Vec<NaiveDate>,
    pub series: Series,
    /// The share of its variance that is the days' own, and not sampling's.
    pub day_share: f64,
    /// Of each day of each person and part, with the day-to-day variance of those.
    pub tallies: Vec<(Tally, f64)>,
}

impl<'a> Track<'a> {
    /// The signal's budget is shared among them. The main one comes first.
    pub(super) fn all(signal: &'static Definition, samples: &[Sample<'a>]) -> Vec<Self> {
        let of = |model, keep: &dyn Fn(&Sample) -> bool| {
            Self::new(
                signal,
                model,
                samples.iter().copied().filter(keep).collect(),
            )
        };
        let mut tracks = Vec::new();
        if signal.has_separate_parts {
            let parts = signal.fractions.iter();
            tracks.extend(
                parts.filter_map(|part| of(None, &|sample| sample.fraction.part == part.part)),
            );
        } else {
            tracks.extend(of(None, &|_| true));
        }
        let mut models: BTreeMap<&str, BTreeSet<NaiveDate>> = BTreeMap::new();
        for sample in samples.iter().filter(|_| signal.is_by_model) {
            models
                .entry(&sample.cell.model)
                .or_default()
                .insert(sample.cell.day);
        }
        let all_days = models.values().map(BTreeSet::len).sum::<usize>() as f64;
        let diluted = models
            .iter()
            .filter(|(_, days)| (days.len() as f64) < DILUTED_BELOW * all_days);
        let alone = Vec::from_iter(
            diluted.filter_map(|(&model, _)| of(Some(model), &|sample| sample.cell.model == model)),
        );
        let alone_days = alone.iter().map(|track| track.days.len()).sum::<usize>() as f64;
        // Models that came one after another have nothing to pool.
        if alone_days > all_days / 2.0 && interleaved_share(samples) < INTERLEAVED_FROM {
            let weigh = |track: Self| Self {
                level: track.level * track.days.len() as f64 / alone_days,
                ..track
            };
            let mut tracks = Vec::from_iter(alone.into_iter().map(weigh));

            tracks.sort_by_key(|track| std::cmp::Reverse(track.days.len()));
            return tracks;
        }
        tracks.extend(alone);
        let further = tracks.len().saturating_sub(1) as f64;
        for (index, track) in tracks.iter_mut().enumerate().filter(|_| further > 0.0) {
            track.level *= if index == 0 {
                FIRST_SHARE
            } else {
                (1.0 - FIRST_SHARE) / further
            };
        }
        tracks
    }

    fn new(
        signal: &'static Definition,
        model: Option<&'a str>,
        samples: Vec<Sample<'a>>,
    ) -> Option<Self> {
        let (mut by_day, mut tallies) = (BTreeMap::<NaiveDate, [f64; 2]>::new(), Vec::new());
        let mut day_shares = Vec::new();
        for days in tally(signal, &samples).into_values() {
            let own = Vec::from_iter(days.values().copied());
            let seen = deviations::day_variance(&own);
            let variance = seen.max(LEAST_VARIANCE * signal.spread * signal.spread);
            day_shares.extend(own.iter().map(|day| seen * day.weight(seen)));
            let series = Series {
                values: own.iter().map(Tally::deviation).collect(),
                weights: own.iter().map(|day| day.weight(variance)).collect(),
            };
            let scaled = series.residuals(&(0..0));
            let cap = CAP
                * (scaled.iter().map(|value| value * value).sum::<f64>() / scaled.len() as f64)
                    .sqrt();
            for ((day, value), weight) in days.into_keys().zip(scaled).zip(series.weights) {
                let sums = by_day.entry(day).or_default();
                *sums = [
                    sums[0] + value.max(-cap).min(cap) * weight.sqrt(),
                    sums[1] + weight,
                ];
            }
            tallies.extend(own.into_iter().map(|day| (day, variance)));
        }
        let events: f64 = tallies.iter().map(|(day, _)| day.observed).sum();
        (by_day.len() >= FEWEST_ACTIVE_DAYS && events >= FEWEST_EVENTS).then(|| Self {
            signal,
            model,
            level: signal.budget,
            samples,
            days: by_day.keys().copied().collect(),
            series: Series {
                values: by_day.values().map(|[sum, weight]| sum / weight).collect(),
                weights: by_day.values().map(|sums| sums[1]).collect(),
            },
            tallies,
            day_share: mean(&day_shares),
        })
    }
}

/// The share of the models' days that fall amid that person's days of another, stray ones at its ends apart.
fn interleaved_share(samples: &[Sample]) -> f64 {
    let mut used: BTreeMap<_, BTreeSet<NaiveDate>> = BTreeMap::new();
    for cell in samples.iter().map(|sample| sample.cell) {
        used.entry((&cell.member, &cell.model))
            .or_default()
            .insert(cell.day);
    }
    let is_amid = |day: &NaiveDate, other: &BTreeSet<NaiveDate>| {
        other.range(..day).nth(1).is_some() && other.range(day..).nth(2).is_some()
    };
    let days = || {
        used.iter()
            .flat_map(|(own, days)| days.iter().map(move |day| (own, day)))
    };
    let amid = days().filter(|(own, day)| {
        used.iter()
            .any(|(key, other)| key.0 == own.0 && key != *own && is_amid(day, other))
    });
    amid.count() as f64 / days().count() as f64
}

/// The days of each person and part, against what that day's mix of strata gives at the window's rates.
fn tally<'a>(
    signal: &Definition,
    samples: &[Sample<'a>],
) -> BTreeMap<[&'a str; 2], BTreeMap<NaiveDate, Tally>> {
    let mut strata: HashMap<usize, (f64, f64, BTreeSet<NaiveDate>)> = HashMap::new();
    for sample in samples {
        let (events, exposure, days) = strata.entry(sample.stratum).or_default();
        *events += sample.events;
        *exposure += sample.exposure;
        days.insert(sample.cell.day);
    }
    let mut people: BTreeMap<_, BTreeMap<_, (Tally, f64)>> = BTreeMap::new();
    for sample in samples {
        let (events, exposure, days) = &strata[&sample.stratum];
        // A stratum of one day can only be compared with itself.
        if *events > 0.0 && *exposure > 0.0 && days.len() > 1 {
            let (day, size) = people
                .entry([&*sample.cell.member, sample.fraction.part])
                .or_default()
                .entry(sample.cell.day)
                .or_default();
            day.observed += sample.events;
            day.expected += sample.exposure * events / exposure;
            *size += sample.exposure;
        }
    }
    let finish = |(date, (day, size)): (NaiveDate, (Tally, f64))| {
        let exposure_variance = match signal.scale {
            Scale::Plain => 1.0 / size,
            Scale::Share => -1.0 / size,
            Scale::PerThousand => 0.0,
        };
        (size > 0.0).then_some((
            date,
            Tally {
                exposure_variance,
                ..day
            },
        ))
    };
    people
        .into_iter()
        .map(|(person, days)| (person, days.into_iter().filter_map(finish).collect()))
        .collect()
}
