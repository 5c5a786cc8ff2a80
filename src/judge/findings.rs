//! Which metrics moved at a split, and whether the model or the work moved them.

use std::collections::BTreeMap;

use super::compare::{self, Comparison, Sides};
use super::result::{
    self, Band, Caveat, Class, Estimate, Evidence, Finding, Mark, Method, Metric, VersionChange,
    WorkShift,
};
use super::timeline::Split;
use super::totals::Totals;
use crate::signals::{self, Definition, Elsewhere, TABLED, Worse};
use crate::stats::breaks::SIGNIFICANT;
use crate::stats::ratio::Change;

pub(super) const FALSE_DISCOVERY_RATE: f64 = 0.10;
/// At a date that was searched for but did not pass as a break, metrics look more different than
/// they are, because the search picked the date where they differ most.
const FALSE_DISCOVERY_RATE_WITHOUT_BREAK: f64 = 0.005;
/// When the mix of work or its recording is seen to move metrics, the break is no evidence about the model, and
/// the like-for-like tests have to carry the verdict alone.
const FALSE_DISCOVERY_RATE_AMID_NEW_WORK: f64 = 0.025;
/// A cause explains a change if less than this share of the change is left without it.
pub(super) const LEFT_UNEXPLAINED: f64 = 0.5;
/// Work has moved out of sight from this ratio, and what is then left of a change must be this sure.
const MOVED_RATIO: f64 = 1.5;
const LEFT_AND_SURE: f64 = 0.005;
/// A signal's own date and the split's are one if they are no further apart than this.
const SAME_DATE_DAYS: i64 = 3;

/// How any signal moved at the date in question.
pub(super) type Moves<'a> = &'a dyn Fn(&str) -> Option<Change>;

/// What is known at one split.
pub(super) struct AtSplit<'a> {
    pub split: Option<&'a Split>,
    pub comparison: &'a Comparison,
    pub totals: &'a Totals,
    pub coinciding: Vec<VersionChange>,
    pub changes: &'a [result::Change],
    pub detectable: &'a BTreeMap<&'static str, f64>,
    pub work_shifts: Vec<WorkShift>,
    pub is_english: bool,
    pub is_thin: bool,
}

pub(crate) struct Findings {
    pub metrics: Vec<Metric>,
    pub found: Vec<Finding>,
    pub coincides_with: Vec<VersionChange>,
    pub work_shifts: Vec<WorkShift>,
    /// The mix of work, or its recording, is seen to move a scored metric.
    pub is_amid_new_work: bool,
}

impl Findings {
    pub(crate) fn most_sensitive(&self) -> Vec<&'static str> {
        let scored = self.metrics.iter().filter(|metric| metric.is_scored);
        let mut sizes: Vec<_> = scored
            .filter_map(|metric| Some((metric.detectable_change?.ln_1p().abs(), metric.id)))
            .collect();
        sizes.sort_by(|a, b| a.0.total_cmp(&b.0));
        sizes.into_iter().map(|(_, id)| id).collect()
    }
}

pub(super) fn is_clear(metric: &Definition, estimate: &Estimate, rate: f64) -> bool {
    estimate.q_value < rate
        && estimate.p_value < SIGNIFICANT
        && estimate.change.ln_1p().abs() >= metric.matters_from.ln()
}

fn can_be_finding(metric: &Definition) -> bool {
    metric.worse != Worse::Neither && TABLED.iter().any(|tabled| tabled.id == metric.id)
}

pub(super) fn judge(known: AtSplit) -> Findings {
    let at = &known;
    let is_readable = |metric: &Definition| at.is_english || !metric.needs_english();
    let sides_of = |metric: &Definition| at.comparison.get(metric.id).cloned().unwrap_or_default();
    let all: Vec<Sides> = signals::metrics().map(sides_of).collect();
    // Those that are never findings are a family of their own.
    let estimates = |pick: fn(&Sides) -> Option<Change>| {
        let family = |is_context: bool| {
            let members = signals::metrics().zip(&all);
            let tested = members.map(|(metric, sides)| {
                pick(sides).filter(|_| can_be_finding(metric) != is_context)
            });
            compare::estimates(&tested.collect::<Vec<_>>())
        };
        family(false)
            .into_iter()
            .zip(family(true))
            .map(|(judged, context)| judged.or(context))
    };
    let tests: Vec<_> = estimates(|sides| sides.raw)
        .zip(estimates(|sides| sides.like_for_like))
        .collect();
    let is_moved_by_mix =
        |(metric, (raw, like)): (&Definition, &(Option<Estimate>, Option<Estimate>))| {
            raw.is_some_and(|raw| {
                metric.is_scored
                    && is_clear(metric, &raw, FALSE_DISCOVERY_RATE)
                    && (is_mostly_mix(&raw, like.as_ref(), at)
                        || moved_elsewhere(metric, &|id| at.comparison.get(id)?.raw).is_some())
            })
        };
    let is_amid_new_work = signals::metrics().zip(&tests).any(is_moved_by_mix);

    let (mut rows, mut findings) = (Vec::new(), Vec::new());
    for ((metric, sides), (raw, like_for_like)) in signals::metrics().zip(&all).zip(tests) {
        let mut row = describe(metric, sides, at, is_readable(metric));
        (row.raw, row.like_for_like) = (raw.map(|raw| exact_at_zero(raw, sides)), like_for_like);
        let mut finding = raw
            .and_then(|raw| classify(metric, &raw, like_for_like.as_ref(), at, is_amid_new_work));
        let caveat = finding.as_ref().and_then(|found| {
            moved_elsewhere(metric, &|id| at.comparison.get(id)?.raw)
                .or(has_another_date(found, at).then_some(Caveat::MovedOnAnotherDate))
        });
        if caveat.is_some() {
            (finding, row.caveat) = (None, caveat);
        }
        let standing = at
            .changes
            .iter()
            .find(|change| change.signal == metric.id && change.is_standing_for_worse());
        let worse = finding
            .as_ref()
            .filter(|found| found.is_worse)
            .map(|found| found.class);
        row.mark = match worse.or(standing.map(|change| change.class)) {
            Some(Class::ModelSide) => Mark::Red,
            Some(_) => Mark::Yellow,
            None if at.is_thin
                || (raw.is_none() && (sides.before, sides.after) != (Some(0.0), Some(0.0))) =>
            {
                Mark::Untested
            }
            _ => Mark::Green,
        };
        rows.push(row);
        findings.extend(finding);
    }
    findings.sort_by_key(|found| (!found.is_worse, found.class));
    Findings {
        metrics: rows,
        found: findings,
        coincides_with: known.coinciding,
        work_shifts: known.work_shifts,
        is_amid_new_work,
    }
}

/// Whether the metric's own search puts this move somewhere else, and only there.
fn has_another_date(found: &Finding, at: &AtSplit) -> bool {
    let Some(split) = at.split.map(|split| &split.inflection) else {
        return false;
    };
    let mut own = at
        .changes
        .iter()
        .filter(|change| change.signal == found.metric && change.is_worse == found.is_worse)
        .peekable();
    let is_apart = |change: &result::Change| {
        (change.latest < split.earliest || split.latest < change.earliest)
            && (change.since - split.date).num_days().abs() > SAME_DATE_DAYS
    };
    own.peek().is_some() && own.all(is_apart)
}

/// The estimate stands half an event in for none, but the table shows the figures as they are.
fn exact_at_zero(raw: Estimate, sides: &Sides) -> Estimate {
    if sides.after == Some(0.0) {
        Estimate {
            change: -1.0,
            low: -1.0,
            ..raw
        }
    } else {
        raw
    }
}

fn describe(metric: &'static Definition, sides: &Sides, at: &AtSplit, is_readable: bool) -> Metric {
    let basis = sides
        .basis
        .as_ref()
        .or_else(|| at.totals.main_basis(metric.id))
        .filter(|_| metric.is_by_model);
    let overall = at.totals.rate(metric.id, basis, |_| true);
    let short_unit = basis
        .filter(|basis| !basis.unit.is_empty())
        .map_or(metric.unit.to_owned(), |basis| {
            format!("{} per block", basis.unit)
        });

    Metric {
        id: metric.id,
        label: metric.label,
        area: metric.area,
        unit: basis.map_or(short_unit.clone(), |basis| {
            format!("{short_unit}, on {}", basis.model)
        }),
        short_unit,
        meaning: metric.meaning,
        scale: metric.scale,
        worse: metric.worse,
        is_scored: metric.is_scored,
        overall: overall.map(|rate| metric.scaled(rate)),
        before: sides.before.map(|rate| metric.scaled(rate)),
        after: sides.after.map(|rate| metric.scaled(rate)),
        raw: None,
        like_for_like: None,
        detectable_change: at
            .detectable
            .get(metric.id)
            .map(|size| (-metric.direction() * size).exp_m1()),
        mark: Mark::Untested,
        band: metric.band.map(|(healthy, concerning)| Band {
            healthy,
            concerning,
        }),
        caveat: match (is_readable, sides.is_incomparable) {
            (false, _) => Some(Caveat::NotEnglish),
            (_, true) => Some(Caveat::CountedDifferently),
            _ => None,
        },
    }
}

fn share_left(raw: &Estimate, like: &Estimate) -> f64 {
    like.change.ln_1p() / raw.change.ln_1p()
}

fn is_mostly_mix(raw: &Estimate, like: Option<&Estimate>, at: &AtSplit) -> bool {
    !at.work_shifts.is_empty() && like.is_some_and(|like| share_left(raw, like) < LEFT_UNEXPLAINED)
}

fn classify(
    metric: &'static Definition,
    raw: &Estimate,
    like: Option<&Estimate>,
    at: &AtSplit,
    is_amid_new_work: bool,
) -> Option<Finding> {
    let inflection = &at
        .split
        .filter(|_| !at.is_thin && can_be_finding(metric))?
        .inflection;
    let is_fair_date = inflection.is_significant || inflection.method == Method::Given;
    let rate = if is_fair_date {
        FALSE_DISCOVERY_RATE
    } else {
        FALSE_DISCOVERY_RATE_WITHOUT_BREAK
    };
    let like_rate = if is_amid_new_work {
        rate.min(FALSE_DISCOVERY_RATE_AMID_NEW_WORK)
    } else {
        rate
    };
    let holds =
        like.is_some_and(|like| is_clear(metric, like, like_rate) && share_left(raw, like) > 0.0);
    if !holds && !is_clear(metric, raw, rate) {
        return None;
    }
    let is_mostly_mix = is_mostly_mix(raw, like, at);
    let habit = moved_by_habit(metric, raw.change, &|id| at.comparison.get(id)?.raw);
    let (class, evidence) = match like {
        _ if let Some(habit) = habit => (Class::UserSide, habit),
        None => (Class::Ambiguous, Evidence::NoSharedWork),
        // Kinds of task are told from words, so some of a large change of mix always leaks through.
        Some(_) if holds && is_mostly_mix => (Class::Ambiguous, Evidence::MostlyMix),
        Some(_) if holds => (Class::ModelSide, Evidence::HoldsLikeForLike),
        Some(like) if is_mostly_mix && !(like.low..=like.high).contains(&raw.change) => {
            (Class::UserSide, Evidence::GoneLikeForLike)
        }
        Some(_) => (Class::Ambiguous, Evidence::UnclearLikeForLike),
    };
    Some(Finding {
        metric: metric.id,
        class,
        is_worse: raw.change * metric.direction() < 0.0,
        counts_for_verdict: metric.is_scored,
        evidence,
        coincides_with: if class == Class::UserSide {
            Vec::new()
        } else {
            at.coinciding.to_vec()
        },
    })
}

/// Longer prompts hit more phrases, and longer sessions have larger contexts.
pub(super) fn moved_by_habit(
    metric: &Definition,
    direction: f64,
    change: Moves,
) -> Option<Evidence> {
    let (habit, ratio) = metric.follows?;
    let moved = change(habit)?;
    let evidence = if metric.needs_english() {
        Evidence::PromptsChanged
    } else {
        Evidence::SessionsChanged
    };
    (moved.p_value < SIGNIFICANT && moved.log_ratio * direction.signum() >= ratio.ln())
        .then_some(evidence)
}

/// Whether a change goes away once the work that moved out of the metric's sight is counted in.
pub(super) fn moved_elsewhere(metric: &Definition, change: Moves) -> Option<Caveat> {
    let explains = |elsewhere: &&Elsewhere| {
        let [own, with_moved] = elsewhere.twins().map(change);
        // Where that other work is steady, it only dilutes a change.
        let is_large = |there: &Change| there.log_ratio.abs() >= MOVED_RATIO.ln();
        let there = match elsewhere {
            Elsewhere::Subagents => change("subagent_reads_per_edit")
                .filter(|reads| is_large(reads) || reads.p_value < SIGNIFICANT),
            _ => change("unknown_tool_share").filter(is_large),
        };
        let is_worse =
            change(metric.id).is_some_and(|own| own.log_ratio * metric.direction() < 0.0);
        let has_moved = there.is_some_and(|there| (there.log_ratio > 0.0) == is_worse);
        has_moved
            && own.zip(with_moved).is_some_and(|(own, all)| {
                let is_much_moved = (own.log_ratio - all.log_ratio).abs() >= MOVED_RATIO.ln();
                all.log_ratio / own.log_ratio < LEFT_UNEXPLAINED
                    || (is_much_moved && all.p_value > LEFT_AND_SURE)
            })
    };
    Some(match metric.explained_by.iter().find(explains)? {
        Elsewhere::Subagents => Caveat::MovedToSubagents,
        _ => Caveat::MovedToUnknownTool,
    })
}
