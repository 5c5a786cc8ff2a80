//! One series' changes, in dates and in the signal's own units.

use std::collections::{BTreeMap, BTreeSet};

use crate::judge::cause::Causes;
use crate::judge::change::{Change, Class, DayValue, Estimate, LatestDays, State, VersionKind};
use crate::judge::search::detection::{self, Detection};
use crate::judge::series::arrivals::Arrivals;
use crate::judge::series::cells::Cell;
use crate::judge::series::level::UsualRates;
use crate::judge::series::track::{Entry, Persistence, Track};
use crate::signals::Area;

/// A change is said to be of a model, or a person, that has this much of its work.
const MAIN_SHARE: f64 = 0.8;
/// Fewer days without work are a weekend, across which one date is near enough.
const GAP_DAYS: i64 = 4;

/// A `given` day is tested in place of searching. `persistence` is for the watch, and `area` is the verdict's.
pub fn changes(
    track: &Track,
    causes: &Causes,
    arrivals: &Arrivals,
    (given, persistence): (Option<usize>, &[Persistence]),
    area: Area,
) -> Vec<Change> {
    let found = detection::all(track, causes, given, persistence).into_iter();
    found
        .filter_map(|found| describe(track, &found, causes, arrivals, area))
        .collect()
}

pub(super) fn describe(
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
    let bases = BTreeSet::from_iter(course.changed.iter().map(|changed| changed.basis));
    let is_of_work = |entry: &&Entry| bases.contains(&entry.basis);
    let earlier = Vec::from_iter(track.within(step.before.clone()).iter().filter(is_of_work));
    // The levels are those up to the next step, since that is a change of its own.
    let next_step = if found.budget_used.is_some() {
        step.after.end
    } else {
        days.len()
    };
    let changed = &course.changed[..course
        .changed
        .partition_point(|entry| entry.count.day < next_step)];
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
        plan: None,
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
        is_first_seen: found.is_first_seen,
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
        cli_versions: Some(0),
        explanations: Vec::new(),
        compared: [
            earlier.first()?.sample.cell.day,
            changed.last()?.sample.cell.day,
        ],
        days: day_values(track, found, &course.baseline),
        habits: Vec::new(),
        resembles: None,
    })
}

/// The changed work's days, from the first that is compared to the last that there is.
fn day_values(track: &Track, found: &Detection, baseline: &UsualRates) -> Vec<DayValue> {
    let (step, changed) = (&found.step, &found.course.changed);
    let works = BTreeSet::from_iter(changed.iter().map(|own| own.work));
    let strata = BTreeSet::from_iter(changed.iter().map(|own| own.count.stratum));
    let is_shown = |entry: &&Entry| {
        let is_before = entry.count.day < step.after.start;
        works.contains(&entry.work) || (is_before && strata.contains(&entry.count.stratum))
    };
    let days = track
        .within(step.before.start..usize::MAX)
        .chunk_by(|a, b| a.count.day == b.count.day);
    let value = |day: &[Entry]| {
        Some(DayValue {
            day: day[0].sample.cell.day,
            value: baseline.level(track, day.iter().filter(is_shown))?.after,
            people: None,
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
