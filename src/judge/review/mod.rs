//! A judgement of sessions, with every signal and version compared at the date of its leading change.
//! Nothing here finds a change. It can only confirm the one that was found.

pub mod metrics;
pub mod recording;
pub mod split;

use anyhow::Result;
use serde::Serialize;

use super::cause::Causes;
use super::change::{Change, Class};
use super::compare::difference::{self, Contrast, Question};
use super::compare::versions::{self, VersionComparison};
use super::health::{self, Health};
use super::judgement::{Focus, Judgement};
use super::series::cells::{self, Cell};
use super::verdict::{Conclusion, Reason, Verdict};
use crate::signals::{self, HEALTH};
use crate::store::tables::engine::Engine;
use metrics::{Finding, Metric};
use recording::RecordingChange;
use split::Split;

/// CONFIRMED takes this many scored signals that are worse at the date, and so many of them between two versions.
const WORSE_AT_THE_DATE: usize = 3;
const WORSE_BETWEEN_VERSIONS: usize = 2;

#[derive(Serialize)]
pub struct Review {
    #[serde(flatten)]
    pub conclusion: Conclusion,
    /// What `metrics` and `findings` are about. `None` with fewer than two active days.
    pub split: Option<Split>,
    #[serde(flatten)]
    pub health: Health,
    pub metrics: Vec<Metric>,
    pub findings: Vec<Finding>,
    pub recording_changes: Vec<RecordingChange>,
    pub version_comparisons: Vec<VersionComparison>,
    /// Which of those makes the verdict CONFIRMED.
    #[serde(skip)]
    pub confirmed_by: Option<usize>,
    /// With the inputs of every query, for `dev/` to export.
    #[serde(skip)]
    #[cfg_attr(not(feature = "internals"), expect(dead_code))]
    pub tables: Engine,
}

impl Review {
    /// `tables` are of the work in `focus`.
    pub fn new(judgement: &Judgement, focus: Focus, tables: &Engine) -> Result<Self> {
        let shown = focus.causes;
        let scores = health::read(tables, judgement.given)?.into_values().next();
        let health = Health::new(scores.unwrap_or_default(), judgement, &[HEALTH.id], focus);
        let split = Split::new(judgement, shown.samples, health.inflection.as_ref());
        let tested = split.as_ref().filter(|split| split.is_fair);
        let (mut version_comparisons, tables) = versions::compare(tables, shown, tested)?;
        version_comparisons.retain(|_| judgement.days_needed == 0);
        let mut conclusion = judgement.conclusion.clone();
        let confirmed_by = tested
            .filter(|_| conclusion.reason == Reason::Regression)
            .and_then(|split| confirming(&version_comparisons, &judgement.changes, shown, split));
        if confirmed_by.is_some() {
            conclusion.verdict = Verdict::ConfirmedRegression;
        }
        let findings = tested.map_or(Vec::new(), |split| {
            metrics::findings(&judgement.changes, split)
        });
        Ok(Self {
            conclusion,
            metrics: metrics::at_split(judgement, shown, split.as_ref(), &findings),
            findings,
            recording_changes: recording::changes(shown),
            split,
            health,
            version_comparisons,
            confirmed_by,
            tables,
        })
    }
}

/// The pair that shows the decline too, with the old version used beside the new.
fn confirming(
    pairs: &[VersionComparison],
    changes: &[Change],
    causes: &Causes,
    split: &Split,
) -> Option<usize> {
    let is_beside =
        |pair: &VersionComparison| pair.is_at_inflection && !pair.is_confounded_with_date;
    pairs.iter().any(is_beside).then_some(())?;
    let side = |cell: &Cell| split.side(cell);
    let unlike = cells::unmatched(&causes.samples.cells, &side);
    let contrast = Contrast::Change(&unlike);
    let tracks = signals::scored().map(|signal| causes.track(signal.id));
    let tracks =
        Vec::from_iter(tracks.map(|track| difference::on_one_basis(track, &side, contrast)));
    let at_date = difference::between(&tracks, &side, contrast, Question::Suspected);
    let worse = tracks.iter().zip(at_date).filter(|(track, difference)| {
        match split.nearest(changes, difference.signal) {
            Some(own) => own.is_worse && own.class == Class::ModelSide,
            None => {
                let sign = -track.signal.direction();
                difference.is_worse && causes.across(track, &side, sign).class == Class::ModelSide
            }
        }
    });
    let worse = Vec::from_iter(worse.map(|(track, _)| track.signal.id));
    pairs.iter().position(|pair| {
        let shown = worse.iter().filter(|signal| pair.shows_worse(signal));
        is_beside(pair)
            && worse.len() >= WORSE_AT_THE_DATE
            && shown.count() >= WORSE_BETWEEN_VERSIONS
    })
}
