//! Whether the model, the work or the person's own choice moved a signal.

use super::steps::Step;
use super::track::Track;
use crate::judge::arrivals::UNKNOWN;
use crate::judge::findings::{self, LEFT_UNEXPLAINED};
use crate::judge::result::{Class, Evidence, VersionChange, VersionKind};
use crate::judge::samples::{self, Sample, Samples};
use crate::judge::versions::Versions;
use crate::judge::work::{self, Cell};
use crate::signals::THINKING_SHARE;
use crate::stats::breaks::{Break, SIGNIFICANT};
use crate::stats::ratio;

/// One change of behaviour for the worse is a regression from this ratio.
pub(crate) const REGRESSION_RATIO: f64 = 1.5;
/// When the mix of work moved too, like for like has to carry the verdict alone, at this many
/// times the signal's budget.
const LEVEL_AMID_NEW_WORK: f64 = 2.0;
/// Where each day resembles the last, noise makes runs of up to about a week.
const LONGER_THAN_A_RUN: usize = 8;

pub(super) struct Surroundings<'a> {
    pub are_days_alike: bool,
    pub samples: &'a Samples<'a>,
    pub cells: &'a [Cell],
    pub versions: &'a Versions<'a>,
}

pub(super) struct Cause {
    pub class: Class,
    pub evidence: Evidence,
    pub like_for_like: Option<ratio::Change>,
    pub coincides_with: Vec<VersionChange>,
    /// It is the model's, at a size and with a certainty that are enough for a verdict.
    pub is_grave: bool,
}

/// `at` is the step among all the active days. `None` if only the recording changed.
pub(super) fn find(track: &Track, step: &Step, at: &Break, around: &Surroundings) -> Option<Cause> {
    let (signal, side) = (track.signal, |day| step.side(day));
    let other = |id: &str| samples::compare(around.samples.of(id), &side, |_| ());
    if findings::moved_elsewhere(signal, &other).is_some() {
        return None;
    }
    let unmatched = work::unmatched(around.cells, &side);
    let is_matched = |sample: &Sample| signal.is_by_model || !unmatched.contains(&sample.cell.work);
    let matched = Vec::from_iter(track.samples.iter().copied().filter(is_matched));
    let like_for_like = samples::compare(&matched, &side, |cell| cell.work);
    let has_work_moved = !work::shifts(around.cells, &side).is_empty();
    let mut coincides_with = around.versions.coinciding(at);
    coincides_with.retain(|version| !signal.is_by_model || version.kind != VersionKind::Model);

    let (class, evidence) =
        if let Some(habit) = findings::moved_by_habit(signal, step.log_ratio, &other) {
            (Class::UserSide, habit)
        } else if signal.follows_effort && is_own_effort(track, step, at, &coincides_with, around) {
            (Class::UserSide, Evidence::OwnEffort)
        } else {
            class_by_work(step, like_for_like, has_work_moved)
        };
    let holds_alone = like_for_like.is_some_and(|like| {
        like.p_value < LEVEL_AMID_NEW_WORK * signal.budget
            && like.log_ratio.abs() >= REGRESSION_RATIO.ln()
    });
    // Real incidents move thinking, and a person may have few active days in one.
    let may_be_a_run =
        around.are_days_alike && at.after.len() < LONGER_THAN_A_RUN && signal.id != THINKING_SHARE;
    coincides_with.retain(|version| class != Class::UserSide || version.is_own_choice);
    Some(Cause {
        class,
        evidence,
        like_for_like,
        coincides_with,
        is_grave: class == Class::ModelSide
            && step.at.p_value <= Some(signal.budget)
            && step.size() >= REGRESSION_RATIO.ln()
            && (holds_alone || !has_work_moved)
            && !may_be_a_run,
    })
}

fn class_by_work(
    step: &Step,
    like: Option<ratio::Change>,
    has_work_moved: bool,
) -> (Class, Evidence) {
    let Some(like) = like else {
        return (Class::Ambiguous, Evidence::NoSharedWork);
    };
    let (is_mostly_left, is_clear) = (
        like.log_ratio / step.log_ratio >= LEFT_UNEXPLAINED,
        like.p_value < SIGNIFICANT,
    );
    if is_mostly_left && (is_clear || !has_work_moved) {
        (Class::ModelSide, Evidence::HoldsLikeForLike)
    } else if is_mostly_left || !has_work_moved {
        (Class::Ambiguous, Evidence::UnclearLikeForLike)
    } else if is_clear && like.log_ratio * step.log_ratio > 0.0 {
        // Kinds of task are told from words, so some of a large change of mix always leaks through.
        (Class::Ambiguous, Evidence::MostlyMix)
    } else if (step.log_ratio - like.log_ratio).abs() > like.margin {
        (Class::UserSide, Evidence::GoneLikeForLike)
    } else {
        (Class::Ambiguous, Evidence::UnclearLikeForLike)
    }
}

fn is_own_effort(
    track: &Track,
    step: &Step,
    at: &Break,
    coinciding: &[VersionChange],
    around: &Surroundings,
) -> bool {
    let side = |day| step.side(day);
    let logged = Vec::from_iter(
        track
            .samples
            .iter()
            .copied()
            .filter(|sample| sample.cell.effort != UNKNOWN),
    );
    let within_level = samples::compare(&logged, &side, |cell| &cell.effort);
    if within_level.is_some_and(|within| within.log_ratio / step.log_ratio >= LEFT_UNEXPLAINED) {
        return false;
    }
    // A command late in a day shows on the next.
    let days = at.after.start.saturating_sub(1)..=at.after.start;
    coinciding
        .iter()
        .any(|version| version.kind == VersionKind::Effort && version.is_own_choice)
        || around
            .versions
            .choices
            .moved_effort(days, step.log_ratio.signum())
}
