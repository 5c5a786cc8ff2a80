//! Each signal's changes, in dates and in its own units.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use chrono::NaiveDate;
use rayon::prelude::*;

use super::arrivals::Arrivals;
use super::cause::{Causes, DOUBTED_SHARE};
use super::detection::{self, Detection};
use super::level::UsualRates;
use super::result::{Change, Class, DayValue, Estimate, LatestDays, State, VersionKind};
use super::subject::Subject;
use super::track::{Entry, Track};
use super::watch;
use super::work::Cell;
use crate::signals::{self, Area, Definition};

/// A change is said to be of a model, or a person, that has this much of its work.
const MAIN_SHARE: f64 = 0.8;
/// Fewer days without work are a weekend, across which one date is near enough.
const GAP_DAYS: i64 = 4;

/// Those for the worse that still stand come first, and the gravest of those. A `given` date is
/// tested in place of searching for one.
pub fn find(
    subject: &Subject,
    causes: &Causes,
    arrivals: &Arrivals,
    given: Option<NaiveDate>,
) -> Vec<Change> {
    let given = given.map(|date| causes.samples.index_of(date));
    let persistence = watch::persistence_in_order(causes);
    let of_signal = |signal: &&Definition| {
        let parts = causes.track(signal.id).clone().parts();
        let each = parts.iter().flat_map(|track| {
            let found = detection::all(track, causes, given, &persistence).into_iter();
            found.filter_map(|found| describe(track, &found, causes, arrivals, subject.area))
        });
        let mut changes = Vec::from_iter(each);
        changes
            .iter_mut()
            .for_each(|change| (subject.explain)(change, causes, arrivals));
        changes
    };
    let mut changes: Vec<_> = subject
        .signals
        .par_iter()
        .flat_map_iter(of_signal)
        .collect();
    doubt_lone_regressions(&mut changes);
    mark_shared_evidence(&mut changes);
    mark_overtaken(&mut changes);
    changes.sort_by_key(|change| {
        let gravity = (
            !change.is_standing_for_worse(),
            !change.is_regression,
            !change.is_worse,
        );
        let doubts = (
            change.same_evidence_as.is_some(),
            change.class == Class::UserSide,
            change.is_early,
            change.is_overtaken,
        );
        (
            gravity,
            doubts,
            change.area,
            change.signal == signals::HEALTH.id,
            // The surest regression is also the best dated.
            change.is_regression.then_some(change.p_value.to_bits()),
            Reverse(change.since),
        )
    });
    changes
}

fn describe(
    track: &Track,
    found: &Detection,
    causes: &Causes,
    arrivals: &Arrivals,
    area: Area,
) -> Option<Change> {
    let Detection {
        step,
        course,
        cause,
        ..
    } = found;
    let (signal, days) = (track.signal, &causes.samples.days);
    let is_of_work = |entry: &&Entry| course.changed.iter().any(|of| of.basis == entry.basis);
    let earlier = Vec::from_iter(track.within(step.before.clone()).iter().filter(is_of_work));
    // The levels are those up to the next step, since that is a change of its own.
    let next_step = if found.budget_used.is_some() {
        step.after.end
    } else {
        days.len()
    };
    let changed = &course.changed[..course
        .changed
        .partition_point(|of| of.count.day < next_step)];
    let level = course.baseline.level(track, changed)?;
    let (latest, latest_level) = &course.latest;

    let is_worse = signal.is_worse(step.sign());
    let member = main_label(&course.changed, |cell| &cell.member);
    let dated = step.side(days);
    let side =
        |cell: &Cell| dated(cell).filter(|_| member.as_ref().is_none_or(|own| *own == cell.member));
    let mut coincides_with = arrivals.near(step.after.start, &step.interval, &side);
    coincides_with.retain(|version| {
        (!signal.is_by_model || version.kind != VersionKind::Model)
            && (cause.class != Class::UserSide || version.is_own_choice)
    });
    let is_team = causes
        .samples
        .cells
        .iter()
        .any(|cell| cell.member != causes.samples.cells[0].member);
    let (since, unchanged_until) = (days[step.after.start], days[earlier.last()?.count.day]);
    // It did not begin on a model that came later.
    let was_in_use = |model: &String| {
        causes
            .samples
            .cells
            .iter()
            .any(|cell| cell.day <= since && cell.model == *model)
    };
    let model = main_label(changed, |cell| &cell.model)
        .filter(|own| !signal.is_of_account && was_in_use(own));
    let latest_model = main_label(latest, |cell| &cell.model).filter(|_| !signal.is_of_account);
    let is_used_later = |cell: &&Cell| {
        cell.day > days[found.last_day()]
            && cell.responses > 0
            && Some(&cell.model) == latest_model.as_ref()
            && member.as_ref().is_none_or(|own| *own == cell.member)
    };
    let ended_on = course.recovered_on.unwrap_or(found.last_day());
    Some(Change {
        signal: signal.id,
        area: signal.area,
        // Where it carried over, it may be the next model that recovered.
        model: model
            .filter(|own| course.recovered_on.is_none() || latest_model.as_ref() == Some(own)),
        is_model_dropped: course.state == State::LeftBehind
            && latest_model.is_some()
            && !causes.samples.cells.iter().any(is_used_later),
        is_overtaken: false,
        member: member.filter(|_| is_team),
        part: track.part,
        state: course.state,
        since,
        gap_since: unchanged_until
            .succ_opt()
            .filter(|first| (since - *first).num_days() >= GAP_DAYS),
        until: (course.state != State::Standing).then(|| days[found.last_day()]),
        recovered_on: course.recovered_on.map(|day| days[day]),
        // It may have happened on any day since the last one with data.
        earliest: days[*step.interval.start()].succ_opt()?,
        latest: days[*step.interval.end()],
        before: level.before,
        after: level.after,
        latest_days: LatestDays {
            first_day: latest.first()?.sample.cell.day,
            last_day: latest.last()?.sample.cell.day,
            model: latest_model,
            before: latest_level.before,
            after: latest_level.after,
        },
        is_worse,
        class: cause.class,
        evidence: cause.evidence,
        p_value: step.p_value,
        like_for_like: Estimate::all(&[cause.like_for_like])[0],
        is_regression: is_worse
            && signal.area.judged_as() == area
            && cause.class == Class::ModelSide
            && found.budget_used.is_some()
            && level.matters(signal, signal.regresses_from),
        is_early: found.budget_used.is_none(),
        raised_on: found
            .alert
            .map(|(raised_on, _)| days[raised_on.max(step.after.start)]),
        cleared_on: found
            .alert
            .filter(|_| course.state != State::Standing)
            .map(|(raised_on, seen)| days[seen.unwrap_or(0).max(raised_on).max(ended_on)]),
        budget_used: found.budget_used.unwrap_or(1.0),
        is_pooled: found.is_pooled,
        caveat: cause.caveat,
        same_evidence_as: None,
        coincides_with,
        cli_versions: None,
        explanations: Vec::new(),
        compared: [
            earlier.first()?.sample.cell.day,
            changed.last()?.sample.cell.day,
        ],
        days: day_values(track, found, &course.baseline),
    })
}

/// The changed work's days, from the first that is compared to the last that there is.
fn day_values(track: &Track, found: &Detection, baseline: &UsualRates) -> Vec<DayValue> {
    let (step, changed) = (&found.step, &found.course.changed);
    let is_shown = |entry: &&Entry| {
        let is_before = entry.count.day < step.after.start;
        changed.iter().any(|of| {
            of.work == entry.work || (is_before && of.count.stratum == entry.count.stratum)
        })
    };
    let days = track
        .within(step.before.start..usize::MAX)
        .chunk_by(|a, b| a.count.day == b.count.day);
    let value = |day: &[Entry]| {
        Some(DayValue {
            day: day[0].sample.cell.day,
            value: baseline.level(track, day.iter().filter(is_shown))?.after,
        })
    };
    days.filter_map(value).collect()
}

fn main_label(entries: &[Entry], label: fn(&Cell) -> &String) -> Option<String> {
    let mut sizes: BTreeMap<&String, f64> = BTreeMap::new();
    for Entry { sample, .. } in entries {
        *sizes.entry(label(sample.cell)).or_default() += sample.cell.responses as f64;
    }
    let enough = MAIN_SHARE * sizes.values().sum::<f64>();
    Some(
        sizes
            .into_iter()
            .find(|(_, size)| *size >= enough)?
            .0
            .clone(),
    )
}

/// A verdict is posted in public. Among many signals one will stray, but seldom two on one date.
fn doubt_lone_regressions(changes: &mut [Change]) {
    for index in 0..changes.len() {
        let own = &changes[index];
        let repeats = |part: &Change, whole: &Change| {
            signals::find(part.signal).is_some_and(|of| of.is_part_of.contains(&whole.signal))
        };
        let bears_out = |other: &Change| {
            other.signal != own.signal
                && !(repeats(own, other) || repeats(other, own))
                && (other.is_worse, other.is_early, other.class) == (true, false, Class::ModelSide)
                && (other.area.judged_as(), &other.member) == (own.area.judged_as(), &own.member)
                && other.may_begin_within(own.earliest, own.latest)
        };
        let is_sure = own.budget_used <= DOUBTED_SHARE || changes.iter().any(bears_out);
        changes[index].is_regression &= is_sure;
    }
}

/// The health score counts the same events as every scored signal.
fn mark_shared_evidence(changes: &mut [Change]) {
    for index in 0..changes.len() {
        let own = &changes[index];
        let wholes = signals::find(own.signal).map_or(&[][..], |signal| signal.is_part_of);
        let is_same = |other: &&Change| {
            let is_scored = signals::scored().any(|signal| signal.id == other.signal);
            (wholes.contains(&other.signal) || (own.signal == signals::HEALTH.id && is_scored))
                && (other.is_worse, other.state) == (own.is_worse, own.state)
                && other.may_begin_within(own.earliest, own.latest)
                && other.member == own.member
                && other.caveat.is_none()
                && other.is_regression >= own.is_regression
                && other.is_early <= own.is_early
        };
        changes[index].same_evidence_as = changes.iter().find(is_same).map(|other| other.signal);
    }
}

fn mark_overtaken(changes: &mut [Change]) {
    for index in 0..changes.len() {
        let kind = |of: &Change| (of.signal, of.part, of.member.clone(), of.state);
        let own = &changes[index];
        let is_later = |other: &Change| kind(other) == kind(own) && other.since > own.since;
        changes[index].is_overtaken = own.state == State::Standing && changes.iter().any(is_later);
    }
}
