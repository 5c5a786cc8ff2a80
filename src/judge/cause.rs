//! Whether the model, the work or the person moved a signal: the same fit again, with each candidate as a stratum.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use foldhash::fast::FixedState;
use rayon::prelude::*;

use crate::judge::change::{Caveat, Change, Class, Evidence};
use crate::judge::search::step::Step;
use crate::judge::series::cells::{self, Cell, Side};
use crate::judge::series::choices::Choices;
use crate::judge::series::habits;
use crate::judge::series::noise_table::NoiseTable;
use crate::judge::series::samples::Samples;
use crate::judge::series::track::{Persistence, Track};
use crate::judge::stats::effect::{Effect, SIGNIFICANT};
use crate::signals::{self, Definition, Elsewhere};

/// A cause explains a change if less than this share of the change is left without it.
pub const LEFT_UNEXPLAINED: f64 = 0.5;

/// The share of its budget that a test gets where there is a reason to doubt it.
pub const DOUBTED_SHARE: f64 = 0.1;

/// Every signal's track, and what else may account for a move in one.
pub struct Causes<'a> {
    pub samples: &'a Samples<'a>,
    pub choices: Choices<'a>,
    pub persistence: Persistence,
    tracks: BTreeMap<&'static str, Track<'a>>,
}

#[derive(Clone, Copy, Debug)]
pub struct Attribution {
    pub class: Class,
    pub evidence: Evidence,
    pub like_for_like: Option<Effect>,
    /// Set if only the recording changed.
    pub caveat: Option<Caveat>,
}

impl<'a> Causes<'a> {
    pub fn new(samples: &'a Samples<'a>, table: &NoiseTable) -> Self {
        let all = signals::all().chain([
            &signals::HEALTH,
            &signals::ALLOWANCE,
            &signals::LATENCY,
            &signals::DOWNTIME,
        ]);
        let mut causes = Self {
            samples,
            choices: Choices::new(samples),
            tracks: Vec::from_iter(all)
                .into_par_iter()
                .map(|signal| (signal.id, Track::whole(signal, samples, table)))
                .collect(),
            persistence: Persistence::default(),
        };
        causes.persistence = causes.persistence_of(0..samples.days.len());
        causes
    }

    pub fn persistence_of(&self, days: Range<usize>) -> Persistence {
        // A signal that repeats others' events would count their days twice.
        let is_own = |signal: &Definition| {
            signal.budget > 0.0 && !signal.fractions.is_empty() && signal.is_part_of.is_empty()
        };
        let own = self.tracks.values().filter(|track| is_own(track.signal));
        Persistence::of(&Vec::from_iter(own), days)
    }

    pub fn track(&self, id: &str) -> &Track<'a> {
        &self.tracks[id]
    }

    /// That of its signal, or for `style` that of its habits.
    pub fn track_of(&self, change: &Change) -> Cow<'_, Track<'a>> {
        if !change.is_of_style() {
            return Cow::Borrowed(self.track(change.signal));
        }
        Cow::Owned(habits::track(self.samples, &change.habits, |cell| {
            change.model.as_ref() == Some(&cell.model)
                && change.member.as_ref().is_none_or(|own| *own == cell.member)
        }))
    }

    pub fn of(&self, track: &Track, step: &Step) -> Attribution {
        // The other signals are compared on the same work as this one.
        let compared = track.within(step.before.start..step.after.end).iter();
        let works = HashSet::<_, FixedState>::from_iter(
            compared.map(|entry| (&entry.sample.cell.member, &entry.sample.cell.model)),
        );
        let dated = step.side(&self.samples.days);
        let side =
            |cell: &Cell| dated(cell).filter(|_| works.contains(&(&cell.member, &cell.model)));
        self.across(track, &cells::remembered(&side), step.sign())
    }

    /// `sign` is that of the move.
    pub fn across(&self, track: &Track, side: Side, sign: f64) -> Attribution {
        let is_health = track.signal.id == signals::HEALTH.id;
        let parts = signals::scored()
            .filter(|_| is_health)
            .map(|scored| (scored, sign * scored.direction()));
        let parts = parts.chain((!is_health).then_some((track.signal, sign)));
        let excused = BTreeMap::from_iter(
            parts.filter_map(|(signal, sign)| Some((signal.id, self.excuse(signal, side, sign)?))),
        );
        let rest = match excused.is_empty() {
            true => Cow::Borrowed(track),
            false => Cow::Owned(track.keeping(|sample| !excused.contains_key(sample.signal.id))),
        };
        let raw = track.raw_effect(side).map_or(0.0, |raw| raw.log_ratio);
        let is_left = |effect: &Effect| effect.log_ratio * sign >= LEFT_UNEXPLAINED * raw.abs();
        if let Some(&excuse) = excused.values().next()
            && !rest
                .raw_effect(side)
                .is_some_and(|rest| is_left(&rest) && rest.p_value < track.budget)
        {
            return excuse;
        }

        let unmatched = cells::unmatched(&self.samples.cells, side);
        let matched = |cell: &Cell| side(cell).filter(|_| !unmatched.contains(&cell.work));
        let like_for_like = rest.like_for_like(&matched);
        let (class, evidence) = match like_for_like {
            None => (Class::Ambiguous, Evidence::NoSharedWork),
            Some(like) if is_left(&like) => {
                // Where work is seen to move the signals, their break is no evidence about the model.
                let is_amid_new_work = track.signal.area.judged_as() == signals::Area::Behaviour
                    && self.has_work_moved_health(side, &matched);
                // Otherwise the test is one-sided, since the direction is known.
                if like.p_value
                    < if is_amid_new_work {
                        DOUBTED_SHARE * track.budget
                    } else {
                        2.0 * SIGNIFICANT
                    }
                {
                    (Class::ModelSide, Evidence::HoldsLikeForLike)
                } else {
                    (Class::Ambiguous, Evidence::UnclearLikeForLike)
                }
            }
            // Kinds of task are told from words, so some of a large change of mix always leaks through.
            Some(like) if like.p_value < SIGNIFICANT && like.log_ratio * sign > 0.0 => {
                (Class::Ambiguous, Evidence::MostlyMix)
            }
            Some(like) if (raw - like.log_ratio).abs() > like.margin => {
                (Class::UserSide, Evidence::GoneLikeForLike)
            }
            Some(_) => (Class::Ambiguous, Evidence::UnclearLikeForLike),
        };
        Attribution {
            class,
            evidence,
            like_for_like,
            caveat: None,
        }
    }

    fn has_work_moved_health(&self, side: Side, matched: Side) -> bool {
        let health = self.track(signals::HEALTH.id);
        let both = health.raw_effect(side).zip(health.like_for_like(matched));
        both.is_some_and(|(raw, like)| {
            raw.p_value < SIGNIFICANT && like.log_ratio / raw.log_ratio < LEFT_UNEXPLAINED
        })
    }

    /// What accounts for a move in `signal` before its work is looked at.
    fn excuse(&self, signal: &Definition, side: Side, sign: f64) -> Option<Attribution> {
        let moved = |id: &str| self.track(id).raw_effect(side);
        let caveat = self.moved_elsewhere(signal, side, sign);
        // Longer prompts hit more phrases, and longer sessions have larger contexts.
        let is_by_habit = signal.follows.is_some_and(|(habit, ratio)| {
            moved(habit).is_some_and(|effect| {
                effect.p_value < SIGNIFICANT && effect.log_ratio * sign >= ratio.ln()
            })
        });
        let is_by_effort = signal.follows_effort && self.choices.moved_effort(side, sign) && {
            let within = self.track(signal.id).effect(side, |entry| {
                (entry.count.stratum, self.choices.effort(entry.sample.cell))
            });
            let both = within.zip(moved(signal.id));
            both.is_none_or(|(within, raw)| within.log_ratio / raw.log_ratio < LEFT_UNEXPLAINED)
        };
        let evidence = match (caveat, is_by_habit, is_by_effort) {
            (Some(_), ..) => Evidence::GoneLikeForLike,
            (_, true, _) if signal.needs_english() => Evidence::PromptsChanged,
            (_, true, _) => Evidence::SessionsChanged,
            (.., true) => Evidence::OwnEffort,
            _ => return None,
        };
        Some(Attribution {
            class: Class::UserSide,
            evidence,
            like_for_like: None,
            caveat,
        })
    }

    /// Whether a move goes away once the work that left the signal's sight is counted in.
    fn moved_elsewhere(&self, signal: &Definition, side: Side, sign: f64) -> Option<Caveat> {
        let moved = |id: &str| self.track(id).raw_effect(side);
        let explains = |elsewhere: &&Elsewhere| {
            let [there, own, with_moved] = elsewhere.signals().map(moved);
            let Some(((there, own), all)) = there.zip(own).zip(with_moved) else {
                return false;
            };
            // Where that other work is steady, it only dilutes a change.
            let is_sure = there.p_value < SIGNIFICANT;
            let is_large = there.log_ratio.abs() >= signal.regresses_from.ln()
                || all.log_ratio.abs() < LEFT_UNEXPLAINED * there.log_ratio.abs();
            let is_made_up = all.log_ratio / own.log_ratio < LEFT_UNEXPLAINED;
            let has_moved = match elsewhere {
                // There are always searches, and their number swings with the work.
                Elsewhere::Searches => is_sure && is_large && is_made_up,
                _ => (is_sure || is_large) && (is_made_up || all.p_value > signal.budget),
            };
            has_moved && (there.log_ratio > 0.0) == signal.is_worse(sign)
        };
        Some(match signal.explained_by.iter().find(explains)? {
            Elsewhere::Subagents => Caveat::MovedToSubagents,
            Elsewhere::Searches => Caveat::MovedToSearches,
            _ => Caveat::MovedToUnknownTool,
        })
    }
}
