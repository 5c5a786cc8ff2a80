//! The main table: each signal before and after the split, and the ones that moved there.

use serde::Serialize;

use super::basis::Basis;
use super::split::Split;
use crate::judge::assessment::Assessment;
use crate::judge::cause::Causes;
use crate::judge::result::{Caveat, Change, Class, Estimate, Evidence, VersionChange};
use crate::judge::samples::Sample;
use crate::judge::stats::effect::{Effect, SIGNIFICANT};
use crate::judge::verdict::HOLDING_RULES_OUT;
use crate::judge::work::{self, Cell};
use crate::signals::{self, Area, Definition, Scale, TABLED, Worse};

pub(super) const FALSE_DISCOVERY_RATE: f64 = 0.10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    Red,
    Yellow,
    Green,
    /// Even a large change could have been missed.
    Untested,
}

#[derive(Debug, Serialize)]
pub struct Metric {
    pub id: &'static str,
    pub label: &'static str,
    pub area: Area,
    /// With the model, for a metric that is within one.
    pub unit: String,
    pub short_unit: String,
    /// The unit that it is measured in, where it has several, and the one model that it is of.
    #[serde(skip)]
    pub basis: (Option<&'static str>, Option<String>),
    pub meaning: &'static str,
    pub scale: Scale,
    pub worse: Worse,
    pub is_scored: bool,
    pub overall: Option<f64>,
    pub before: Option<f64>,
    pub after: Option<f64>,
    /// Over all work.
    pub raw: Option<Estimate>,
    /// Within the same people, projects and kinds of task.
    pub like_for_like: Option<Estimate>,
    /// The smallest relative change for the worse that would have shown, four times in five.
    pub detectable_change: Option<f64>,
    pub mark: Mark,
    pub band: Option<Band>,
    pub caveat: Option<Caveat>,
}

#[derive(Debug, Serialize)]
pub struct Band {
    pub healthy: f64,
    pub concerning: f64,
}

#[derive(Debug, Serialize)]
pub struct Finding {
    pub metric: &'static str,
    pub class: Class,
    pub is_worse: bool,
    pub counts_for_verdict: bool,
    pub evidence: Evidence,
    pub coincides_with: Vec<VersionChange>,
}

pub(super) fn is_clear(signal: &Definition, estimate: &Estimate, rate: f64) -> bool {
    estimate.q_value < rate && estimate.p_value < SIGNIFICANT && estimate.matters(signal)
}

/// The relative change for the worse that a log ratio of `size` is. It is `None` if that is too
/// large to be worth ruling out, or more than a share at `level` can rise.
pub(super) fn within_reach(
    signal: &Definition,
    size: Option<f64>,
    level: Option<f64>,
) -> Option<f64> {
    let size = size.filter(|size| *size <= HOLDING_RULES_OUT.ln())?;
    let change = (-signal.direction() * size).exp_m1();
    (signal.scale != Scale::Share || level? * (1.0 + change) <= 1.0).then_some(change)
}

fn can_be_finding(signal: &Definition) -> bool {
    signal.worse != Worse::Neither && TABLED.iter().any(|tabled| tabled.id == signal.id)
}

/// The scored metrics in which the smallest change would have shown, best first.
pub(super) fn most_sensitive(metrics: &[Metric]) -> Vec<&'static str> {
    let scored = metrics.iter().filter(|metric| metric.is_scored);
    let mut sizes =
        Vec::from_iter(scored.filter_map(|of| Some((of.detectable_change?.ln_1p().abs(), of.id))));
    sizes.sort_by(|a, b| a.0.total_cmp(&b.0));
    sizes.into_iter().map(|(_, id)| id).collect()
}

/// `causes` are of the work that the table is about, which may be one model's.
pub(super) fn at_split(
    assessment: &Assessment,
    causes: &Causes,
    split: Option<&Split>,
) -> (Vec<Metric>, Vec<Finding>) {
    let mut measured =
        Vec::from_iter(signals::metrics().map(|signal| measure(signal, assessment, causes, split)));
    // Those that are never findings are a family of tests of their own.
    for is_judged in [false, true] {
        let is_member = |of: &&mut Measured| can_be_finding(of.signal) == is_judged;
        let family = Vec::from_iter(measured.iter_mut().filter(is_member));
        let [raw, like] = [0, 1]
            .map(|which| Estimate::all(&Vec::from_iter(family.iter().map(|of| of.effects[which]))));
        for (of, estimates) in family.into_iter().zip(raw.into_iter().zip(like)) {
            (of.row.raw, of.row.like_for_like) = estimates;
        }
    }
    let (mut rows, mut findings) = (Vec::new(), Vec::new());
    // What explains the change that leads is as likely to have moved the rest.
    let explained = assessment
        .outcome
        .headline
        .as_ref()
        .filter(|of| of.evidence == Evidence::Explained);
    for Measured {
        signal, mut row, ..
    } in measured
    {
        if let Some(raw) = row.raw.as_mut().filter(|_| row.after == Some(0.0)) {
            // The test stands half an event in for none, but the table shows the figures as they are.
            (raw.change, raw.low) = (-1.0, -1.0);
        }
        let own = Vec::from_iter(
            assessment
                .changes
                .iter()
                .filter(|change| change.signal == signal.id),
        );
        let moved = split
            .filter(|split| split.is_fair)
            .and_then(|split| finding(signal, &row, &own, causes, split));
        let finding =
            moved.and_then(|moved| moved.map_err(|caveat| row.caveat = Some(caveat)).ok());
        let finding = finding.map(|found| {
            match explained.filter(|lead| own.is_empty() && lead.class > found.class) {
                Some(lead) => Finding {
                    class: lead.class,
                    evidence: lead.evidence,
                    ..found
                },
                None => found,
            }
        });
        let worse = finding
            .as_ref()
            .filter(|found| found.is_worse)
            .map(|found| found.class);
        let standing = own.iter().find(|change| change.is_standing_for_worse());
        let size = assessment.detectable.get(signal.id).copied();
        let can_tell = match signal.worse {
            _ if row.overall == Some(0.0) || !own.is_empty() || finding.is_some() => true,
            Worse::Neither => row.raw.is_some(),
            _ => within_reach(signal, size, row.overall).is_some(),
        };
        row.mark = match worse.or(standing.map(|change| change.class)) {
            Some(Class::ModelSide) => Mark::Red,
            Some(_) => Mark::Yellow,
            None if assessment.days_needed > 0
                || !can_tell
                || row.caveat == Some(Caveat::NotEnglish) =>
            {
                Mark::Untested
            }
            None => Mark::Green,
        };
        rows.push(row);
        findings.extend(finding.filter(|_| can_be_finding(signal)));
    }
    findings.sort_by_key(|found| (!found.is_worse, found.class));
    (rows, findings)
}

struct Measured {
    signal: &'static Definition,
    row: Metric,
    /// Over all work, and like for like.
    effects: [Option<Effect>; 2],
}

fn measure(
    signal: &'static Definition,
    assessment: &Assessment,
    causes: &Causes,
    split: Option<&Split>,
) -> Measured {
    let (samples, side) = (causes.samples, |cell: &Cell| split?.side(cell));
    let is_readable = !signal.needs_english() || work::is_mostly_english(&samples.cells);
    // The row of the headline's signal has to be of the model and unit that the headline gives.
    let headline = assessment
        .outcome
        .headline
        .as_ref()
        .filter(|of| of.signal == signal.id);
    let is_as_headline = |sample: &Sample| {
        headline.is_none_or(|of| {
            (!signal.is_by_model
                || of
                    .model
                    .as_ref()
                    .is_none_or(|model| *model == sample.cell.model))
                && (sample.fraction.unit.is_empty() || of.part == Some(sample.fraction.unit))
        })
    };
    let own = samples.of(signal.id);
    let shared = Basis::shared(own, |sample| {
        side(sample.cell).filter(|_| is_as_headline(sample))
    });
    let basis = shared.or(Basis::main(own));
    let is_on_basis = |sample: &Sample| Some(Basis::of(sample)) == basis;
    let level = |includes: &dyn Fn(&Sample) -> bool| {
        Some(signal.scaled(samples.rate(signal.id, includes)?))
    };
    let [before, after] = [false, true]
        .map(|is_after| level(&|of| side(of.cell) == Some(is_after) && is_on_basis(of)));
    let has_side = |is_after| {
        own.iter()
            .any(|of| of.exposure > 0.0 && side(of.cell) == Some(is_after))
    };

    let track = causes.track(signal.id).keeping(is_on_basis);
    let unmatched = work::unmatched(&samples.cells, &side);
    let like_for_like =
        track.like_for_like(&|cell| side(cell).filter(|_| !unmatched.contains(&cell.work)));
    // The change is that between the two figures beside it, and its margin also spans the test's own.
    let raw = track.effect(&side, |_| ()).map(|tested| {
        let exact = before
            .zip(after)
            .map(|(before, after)| (after / before).ln())
            .filter(|of| of.is_finite());
        let log_ratio = exact.unwrap_or(tested.log_ratio);
        Effect {
            log_ratio,
            margin: tested.margin + (log_ratio - tested.log_ratio).abs(),
            ..tested
        }
    });

    let named = basis.filter(|_| signal.is_by_model);
    let unit_of_block = named.filter(|basis| !basis.unit.is_empty());
    let short_unit = unit_of_block.map_or(signal.unit.to_owned(), |basis| {
        format!("{} per block", basis.unit)
    });
    let row = Metric {
        id: signal.id,
        label: signal.label,
        area: signal.area,
        unit: named.map_or(short_unit.clone(), |basis| {
            format!("{short_unit}, on {}", basis.model)
        }),
        short_unit,
        basis: (
            unit_of_block.map(|basis| basis.unit),
            named.map(|basis| basis.model.to_owned()),
        ),
        meaning: signal.meaning,
        scale: signal.scale,
        worse: signal.worse,
        is_scored: signal.is_scored,
        overall: level(&|of| named.is_none() || is_on_basis(of)),
        before,
        after,
        raw: None,
        like_for_like: None,
        detectable_change: assessment
            .detectable
            .get(signal.id)
            .map(|size| (-signal.direction() * size).exp_m1()),
        mark: Mark::Untested,
        band: signal.band.map(|(healthy, concerning)| Band {
            healthy,
            concerning,
        }),
        caveat: match is_readable {
            false => Some(Caveat::NotEnglish),
            true => (shared.is_none() && has_side(false) && has_side(true))
                .then_some(Caveat::CountedDifferently),
        },
    };
    Measured {
        signal,
        row,
        effects: [raw, like_for_like].map(|effect| effect.filter(|_| is_readable)),
    }
}

/// `None` if it did not move, and a caveat if it only seems to have moved at this split.
fn finding(
    signal: &'static Definition,
    row: &Metric,
    own: &[&Change],
    causes: &Causes,
    split: &Split,
) -> Option<Result<Finding, Caveat>> {
    let is_here = |change: &&&Change| change.may_begin_within(split.earliest, split.latest);
    let (class, evidence, is_worse) = match own
        .iter()
        .filter(is_here)
        .min_by_key(|of| (of.since - split.date).abs())
    {
        Some(change) => (change.class, change.evidence, change.is_worse),
        None => {
            let estimates = [row.raw, row.like_for_like].into_iter().flatten();
            let mut clear = estimates
                .filter(|of| can_be_finding(signal) && is_clear(signal, of, FALSE_DISCOVERY_RATE));
            let sign = clear.next()?.change.signum();
            let cause = causes.across(causes.track(signal.id), &|cell| split.side(cell), sign);
            let has_own_date = own
                .iter()
                .any(|change| change.is_worse == signal.is_worse(sign));
            if let Some(caveat) = cause
                .caveat
                .or(has_own_date.then_some(Caveat::MovedOnAnotherDate))
            {
                return Some(Err(caveat));
            }
            (cause.class, cause.evidence, signal.is_worse(sign))
        }
    };
    Some(Ok(Finding {
        metric: signal.id,
        class,
        is_worse,
        counts_for_verdict: signal.is_scored,
        evidence,
        coincides_with: if class == Class::UserSide {
            Vec::new()
        } else {
            split.coincides_with.clone()
        },
    }))
}
