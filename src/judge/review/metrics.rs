//! The table of signals: each before and after the split, and the changes that began there.

use serde::Serialize;

use super::split::Split;
use crate::judge::cause::Causes;
use crate::judge::change::{Caveat, Change, Class, Estimate, Evidence, Mark, VersionChange};
use crate::judge::compare::basis::Basis;
use crate::judge::compare::difference::{self, Contrast, Difference, Question};
use crate::judge::judgement::{self, Judgement};
use crate::judge::series::cells::{self, Cell, Side};
use crate::judge::series::samples::{self, Sample};
use crate::judge::series::track::Track;
use crate::judge::stats::effect::Effect;
use crate::signals::{self, Area, Band, Definition, Scale, TABLED, Worse};

#[derive(Debug, Serialize)]
pub struct Metric {
    pub id: &'static str,
    pub label: &'static str,
    pub area: Area,
    /// With the model, for a metric that is within one.
    pub unit: String,
    pub short_unit: String,
    /// The unit that it is measured in, where it has several.
    #[serde(skip)]
    pub part: Option<&'static str>,
    /// The one that it is of, for a metric that is within one.
    #[serde(skip)]
    pub model: Option<String>,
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
    /// It has no change of its own, so it is neither worse nor better. But like for like it differs
    /// at the date of another's, so it cannot be called steady either.
    pub differs_at_split: bool,
}

/// A change that began at the split.
#[derive(Debug, Serialize)]
pub struct Finding {
    pub metric: &'static str,
    pub class: Class,
    pub is_worse: bool,
    pub counts_for_verdict: bool,
    pub evidence: Evidence,
    pub coincides_with: Vec<VersionChange>,
}

pub fn findings(changes: &[Change], split: &Split) -> Vec<Finding> {
    let judged = TABLED
        .iter()
        .filter(|signal| signal.worse != Worse::Neither);
    let here = judged.filter_map(|signal| split.nearest(changes, signal.id));
    let mut findings = Vec::from_iter(here.map(|change| Finding {
        metric: change.signal,
        class: change.class,
        is_worse: change.is_worse,
        counts_for_verdict: change.definition().is_scored,
        evidence: change.evidence,
        coincides_with: change.coincides_with.clone(),
    }));
    findings.sort_by_key(|finding| (!finding.is_worse, finding.class));
    findings
}

/// `shown` is the work that the table is about, which may be one model's.
pub fn at_split(
    judgement: &Judgement,
    shown: &Causes,
    split: Option<&Split>,
    findings: &[Finding],
) -> Vec<Metric> {
    let side = |cell: &Cell| split?.side(cell);
    let unlike = cells::unmatched(&shown.samples.cells, &side);
    let contrast = Contrast::Change(&unlike);
    let tracks = Vec::from_iter(signals::metrics().map(|signal| {
        let track = shown
            .track(signal.id)
            .keeping(|sample| is_as_headline(sample, judgement));
        difference::on_one_basis(&track, &side, contrast)
    }));
    let differences = difference::between(&tracks, &side, contrast, Question::Suspected);
    let raw = tracks.iter().zip(&differences);
    let raw = Estimate::all(&Vec::from_iter(
        raw.map(|(track, levels)| raw_effect(track, levels, &side)),
    ));
    let row = |((track, difference), raw): ((&Track, &Difference), _)| {
        let mut row = metric(track, difference, raw, shown);
        let size = judgement.detectable.get(row.id).copied();
        row.detectable_change = size.map(|size| track.signal.worsened_by(size));
        row.caveat = caveat(&row, judgement, shown, split);
        row.differs_at_split = difference.is_different
            && split.is_some_and(|split| split.is_fair)
            && (row.worse != Worse::Neither && row.caveat.is_none())
            && judgement
                .changes
                .iter()
                .all(|change| change.signal != row.id);
        row.mark = mark(&row, track.signal, judgement, findings);
        row
    };
    tracks.iter().zip(&differences).zip(raw).map(row).collect()
}

/// The row of the headline's signal has to be of the model and unit that the headline gives.
fn is_as_headline(sample: &Sample, judgement: &Judgement) -> bool {
    let (basis, headline) = (Basis::of(sample), judgement.conclusion.headline.as_ref());
    headline
        .filter(|change| change.signal == sample.signal.id)
        .is_none_or(|change| {
            let models = basis.model.zip(change.model.as_deref());
            models.is_none_or(|(own, named)| own == named)
                && (basis.unit.is_none() || change.part == basis.unit)
        })
}

/// The change between the two levels beside it, with a margin that also spans the test's own estimate.
fn raw_effect(track: &Track, levels: &Difference, side: Side) -> Option<Effect> {
    let tested = track.effect(side, |_| ())?;
    let exact = Some((levels.b? / levels.a?).ln()).filter(|ratio| ratio.is_finite());
    let log_ratio = exact.unwrap_or(tested.log_ratio);
    Some(Effect {
        log_ratio,
        margin: tested.margin + (log_ratio - tested.log_ratio).abs(),
        ..tested
    })
}

fn metric(track: &Track, levels: &Difference, mut raw: Option<Estimate>, shown: &Causes) -> Metric {
    let (signal, basis) = (
        track.signal,
        track.samples().next().map(|first| Basis::of(&first)),
    );
    let model = basis.and_then(|basis| basis.model);
    let part = basis.and_then(|basis| basis.unit);
    let short_unit = part.map_or(signal.unit.into(), |unit| format!("{unit} per block"));
    let whole = if signal.is_by_model {
        track
    } else {
        shown.track(signal.id)
    };
    if let Some(raw) = raw.as_mut().filter(|_| levels.b == Some(0.0)) {
        // The test stands half an event in for none, but the table shows the figures as they are.
        (raw.change, raw.low) = (-1.0, -1.0);
    }
    Metric {
        id: signal.id,
        label: signal.label,
        area: signal.area,
        unit: model.map_or(short_unit.clone(), |model| {
            format!("{short_unit}, on {model}")
        }),
        short_unit,
        part,
        model: model.map(Into::into),
        meaning: signal.meaning,
        scale: signal.scale,
        worse: signal.worse,
        is_scored: signal.is_scored,
        overall: samples::rate(whole.samples()).map(|rate| signal.scaled(rate)),
        before: levels.a,
        after: levels.b,
        raw,
        like_for_like: levels.estimate,
        detectable_change: None,
        mark: Mark::Untested,
        band: signal.band,
        caveat: None,
        differs_at_split: false,
    }
}

fn caveat(
    row: &Metric,
    judgement: &Judgement,
    shown: &Causes,
    split: Option<&Split>,
) -> Option<Caveat> {
    let track = shown.track(row.id);
    if track.signal.needs_english() && !cells::is_mostly_english(&shown.samples.cells) {
        return Some(Caveat::NotEnglish);
    }
    let split = split?;
    let has_side = |is_after| {
        let mut counted = track.samples().filter(|sample| sample.exposure > 0.0);
        counted.any(|sample| split.side(sample.cell) == Some(is_after))
    };
    if has_side(false) && has_side(true) && row.before.and(row.after).is_none() {
        return Some(Caveat::CountedDifferently);
    }
    split.nearest(&judgement.unlisted, row.id)?.caveat
}

fn mark(row: &Metric, signal: &Definition, judgement: &Judgement, findings: &[Finding]) -> Mark {
    let own = || {
        judgement
            .changes
            .iter()
            .filter(|change| change.signal == row.id)
    };
    let found = findings
        .iter()
        .find(|found| found.metric == row.id && found.is_worse);
    let standing = own().find(|change| change.is_standing_for_worse());
    let size = judgement.detectable.get(row.id).copied();
    let can_tell = match signal.worse {
        _ if judgement.days_needed > 0 || row.differs_at_split => false,
        _ if row.caveat == Some(Caveat::NotEnglish) => false,
        _ if row.overall == Some(0.0) || own().next().is_some() => true,
        Worse::Neither => row.raw.is_some(),
        _ => judgement::within_reach(signal, size, row.overall).is_some(),
    };
    match found
        .map(|found| found.class)
        .or(standing.map(|change| change.class))
    {
        Some(Class::ModelSide) => Mark::Red,
        Some(_) => Mark::Yellow,
        None if can_tell => Mark::Green,
        None => Mark::Untested,
    }
}
