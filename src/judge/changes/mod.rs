//! Searches each signal on its own, with its own dates, under one budget of false alarms.

mod cause;
mod steps;
mod track;

use std::collections::BTreeMap;

use chrono::NaiveDate;
use rayon::prelude::*;

use super::compare;
use super::result::{Change, Class, DayValue, Evidence};
use super::samples::{self, Sample, Samples};
use super::timeline::Timeline;
use super::versions::Versions;
use super::work::Cell;
use crate::signals::{self, Area, Worse};
use crate::stats::breaks::Break;
use crate::stats::fit::Search;
use crate::stats::likeness::Likeness;
use crate::stats::permutation::Test;
use crate::stats::power;
pub(super) use cause::REGRESSION_RATIO;
use cause::Surroundings;
use steps::Step;
use track::Track;

/// A change is said to be of a model that has this much of its evidence.
const MAIN_MODEL_SHARE: f64 = 0.8;
/// A change no longer stands once its model, or its way of counting, is this many active days out of use.
const DAYS_OUT_OF_USE: usize = 7;

pub(super) struct Searches<'a> {
    samples: &'a Samples<'a>,
    /// For each signal.
    tracks: Vec<Vec<Track<'a>>>,
    given: Option<NaiveDate>,
    pub likeness: Likeness,
}

/// The steps of every signal, before anything is known of their causes.
pub(super) struct Found<'a>(Vec<(&'a Track<'a>, Step)>);

impl<'a> Searches<'a> {
    /// A `given` date is tested in place of searching for one.
    pub(super) fn new(samples: &'a Samples<'a>, given: Option<NaiveDate>) -> Self {
        let searched = signals::metrics().filter(|signal| signal.budget > 0.0);
        let tracks: Vec<_> = searched
            .map(|signal| Track::all(signal, samples.of(signal.id)))
            .collect();
        let of_behaviour = tracks
            .iter()
            .filter_map(|of| of.first())
            .filter(|track| track.signal.area == Area::Behaviour);
        let likeness = Likeness::of(of_behaviour.map(|track| (&track.series, track.day_share)));
        Self {
            samples,
            tracks,
            given,
            likeness,
        }
    }

    fn plan(&self, track: &Track) -> (Test, Search) {
        let at = |date| Search::At(track.days.partition_point(|&day| day < date));
        (
            Test {
                level: track.level,
                others: Some(self.likeness.seen_at(track.day_share)),
            },
            self.given.map_or(Search::StepOrEpisode, at),
        )
    }

    /// For each signal, the smallest change for the worse that would show, as the size of a log ratio.
    pub(super) fn detectable(&self) -> BTreeMap<&'static str, f64> {
        let main = self.tracks.iter().filter_map(|of| of.first());
        let of = |track: &Track| {
            let (signal, (test, search)) = (track.signal, self.plan(track));
            let size = power::detectable(
                &track.series,
                &track.tallies,
                test,
                search,
                -signal.direction(),
            )?;
            Some((signal.id, size.max(signal.matters_from.ln())))
        };
        main.filter(|track| track.signal.worse != Worse::Neither)
            .filter_map(of)
            .collect()
    }

    pub(super) fn run(&self) -> Found<'_> {
        let of_signal = |tracks| {
            let steps = <[Track]>::iter(tracks).flat_map(|track| {
                let (test, search) = self.plan(track);
                steps::find(track, test, search)
                    .into_iter()
                    .map(move |step| (track, step))
            });
            once_each(steps.collect())
        };
        let each = self.tracks.par_iter().with_max_len(1).map(Vec::as_slice);
        Found(each.flat_map_iter(of_signal).collect())
    }

    /// Those for the worse that still stand come first, and the gravest of those.
    pub(super) fn changes(
        &self,
        found: &Found,
        cells: &[Cell],
        timeline: &Timeline,
    ) -> Vec<Change> {
        let versions = Versions::new(cells, timeline);
        let around = Surroundings {
            are_days_alike: self.likeness.is_marked(),
            samples: self.samples,
            cells,
            versions: &versions,
        };
        let described = found
            .0
            .iter()
            .filter_map(|(track, step)| describe(track, step, timeline, &around));
        let mut changes = Vec::from_iter(described);
        doubt_amid_new_work(&mut changes);
        mark_shared_evidence(&mut changes);
        changes.sort_by_key(|change| {
            let gravity = (
                !change.is_standing_for_worse(),
                !change.is_regression,
                !change.is_worse,
            );
            (
                gravity,
                change.same_evidence_as.is_some(),
                change.class == Class::UserSide,
                change.area,
                std::cmp::Reverse(change.since),
            )
        });
        changes
    }
}

/// Where the pool and a model show one step, it is that model's if the others do not share it.
fn once_each<'a>(mut steps: Vec<(&'a Track<'a>, Step)>) -> Vec<(&'a Track<'a>, Step)> {
    let mut is_repeat = vec![false; steps.len()];
    for (pool, (pooled_track, pooled)) in steps
        .iter()
        .enumerate()
        .filter(|(_, step)| step.0.model.is_none())
    {
        for (alone, (track, step)) in steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.0.model.is_some())
        {
            let overlaps = step.dates[1] <= pooled.dates[2] && pooled.dates[1] <= step.dates[2];
            if !overlaps || step.log_ratio * pooled.log_ratio < 0.0 {
                continue;
            }
            let is_other = |sample: &Sample| Some(&*sample.cell.model) != track.model;
            let others = Vec::from_iter(pooled_track.samples.iter().copied().filter(is_other));
            let in_others = samples::compare(&others, &|day| step.side(day), |_| ());
            let is_shared =
                in_others.is_some_and(|others| others.log_ratio / step.log_ratio >= 0.4);
            is_repeat[if is_shared { alone } else { pool }] = true;
        }
    }
    let mut is_repeat = is_repeat.into_iter();
    steps.retain(|_| is_repeat.next() == Some(false));
    steps
}

fn describe(
    track: &Track,
    step: &Step,
    timeline: &Timeline,
    around: &Surroundings,
) -> Option<Change> {
    let (signal, [first, since, last]) = (track.signal, step.dates);
    let latest = track.days[*step.at.interval.end()];
    // It may have happened on any day since the last one with data.
    let earliest = track.days[step.at.interval.start() - 1].succ_opt()?;
    let index = |day| timeline.index_of(day);
    let at = Break {
        before: index(first)..index(since),
        after: index(since)..index(last.succ_opt()?),
        interval: index(earliest)..=index(latest),
        ..step.at.clone()
    };
    let cause = cause::find(track, step, &at, around)?;
    let is_compared = |sample: &&Sample| step.levels.strata.contains(&sample.stratum);
    let compared = Vec::from_iter(track.samples.iter().filter(is_compared));
    let last_seen = compared.last()?.cell.day;
    let is_worse = signal.is_worse(step.log_ratio);
    let is_out_of_use = is_worse && index(last_seen) + DAYS_OUT_OF_USE < timeline.days.len();
    let fraction = compared[0].fraction;
    Some(Change {
        signal: signal.id,
        area: signal.area,
        model: main_model(&compared, step).filter(|_| signal.is_by_model),
        part: Some(if signal.has_separate_parts {
            fraction.part
        } else {
            fraction.unit
        })
        .filter(|part| !part.is_empty()),
        since,
        until: step
            .until
            .map(|until| until.min(last_seen))
            .or(is_out_of_use.then_some(last_seen)),
        earliest,
        latest,
        before: step.levels.before,
        after: step.levels.after,
        is_worse,
        class: cause.class,
        evidence: cause.evidence,
        p_value: step.at.p_value?,
        like_for_like: compare::estimates(&[cause.like_for_like])[0],
        is_regression: is_worse && signal.area == Area::Behaviour && cause.is_grave,
        same_evidence_as: None,
        coincides_with: cause.coincides_with,
        compared: [first.max(compared[0].cell.day), last.min(last_seen)],
        days: compared
            .chunk_by(|a, b| a.cell.day == b.cell.day)
            .filter_map(|day| {
                let (events, exposure) = day.iter().fold((0.0, 0.0), |sums, of| {
                    (sums.0 + of.events, sums.1 + of.exposure)
                });
                (exposure > 0.0).then(|| DayValue {
                    day: day[0].cell.day,
                    value: signal.scaled(events / exposure),
                })
            })
            .collect(),
    })
}

fn main_model(compared: &[&Sample], step: &Step) -> Option<String> {
    let mut sizes: BTreeMap<&str, f64> = BTreeMap::new();
    for sample in compared
        .iter()
        .filter(|sample| step.side(sample.cell.day) == Some(true))
    {
        *sizes.entry(&sample.cell.model).or_default() += sample.exposure;
    }
    let enough = MAIN_MODEL_SHARE * sizes.values().sum::<f64>();
    sizes
        .into_iter()
        .find(|(_, size)| *size >= enough)
        .map(|(model, _)| model.to_owned())
}

/// Where a change of work is seen to move behaviour, some of it leaks into every count of tool calls.
fn doubt_amid_new_work(changes: &mut [Change]) {
    let is_by_work = |change: &Change| {
        change.area == Area::Behaviour
            && change.is_worse
            && change.evidence == Evidence::GoneLikeForLike
    };
    if changes.iter().any(is_by_work) {
        changes
            .iter_mut()
            .for_each(|change| change.is_regression &= change.signal == signals::THINKING_SHARE);
    }
}

fn mark_shared_evidence(changes: &mut [Change]) {
    for index in 0..changes.len() {
        let own = &changes[index];
        let wholes = signals::find(own.signal).map_or(&[][..], |signal| signal.is_part_of);
        let is_same = |other: &&Change| {
            wholes.contains(&other.signal)
                && other.is_worse == own.is_worse
                && other.until.is_some() == own.until.is_some()
                && other.earliest <= own.latest
                && own.earliest <= other.latest
                && other.is_regression >= own.is_regression
        };
        changes[index].same_evidence_as = changes.iter().find(is_same).map(|other| other.signal);
    }
}
