//! Judges the counts of sessions: each signal alone, the health score of all models together, and
//! if that shows nothing, each model's.

use std::collections::BTreeMap;

use anyhow::Result;
use chrono::NaiveDate;

use super::changes::Searches;
use super::compare::{self, Comparer, Comparison};
use super::findings::{self, AtSplit, Findings};
use super::result::{
    Change, OneModel, OwnSetting, RecordingChange, Verdict, VersionChange, VersionComparison,
};
use super::samples::Samples;
use super::timeline::{Outcome, Split, Timeline};
use super::totals::Totals;
use super::versions::Versions;
use super::work::{self, Cell};
use super::{one_model, recording, verdict};
use crate::tables::engine::Engine;
use crate::tables::settings::{self, Scope};

const FEWEST_SESSIONS: i64 = 15;

pub(crate) struct Judgement {
    pub outcome: Outcome,
    pub changes: Vec<Change>,
    /// The verdict rests on `changes`, and not on the health score.
    pub is_by_changes: bool,
    pub own_settings: Vec<OwnSetting>,
    pub one_model: Option<OneModel>,
    pub timeline: Timeline,
    /// At the split that the outcome leads with.
    pub findings: Findings,
    pub version_comparisons: Vec<VersionComparison>,
    pub version_changes: Vec<VersionChange>,
    pub recording_changes: Vec<RecordingChange>,
    /// How many more a verdict needs.
    pub sessions_needed: i64,
    /// What was judged: the measured cells, their daily sums, and all the tables.
    pub cells: Vec<Cell>,
    pub totals: Totals,
    pub tables: Engine,
}

impl Judgement {
    pub(crate) fn headline(&self) -> Option<&Split> {
        self.outcome
            .headline
            .map(|index| &self.timeline.splits[index])
    }
}

/// A `given` date is tested in place of searching for one.
pub(crate) fn judge(tables: &Engine, given: Option<NaiveDate>, scope: Scope) -> Result<Judgement> {
    let all_cells = tables.rows("cells")?;
    let samples = Samples::read(tables, &all_cells)?;
    let searches = Searches::new(&samples, given);
    let detectable = searches.detectable();
    let are_days_alike = searches.likeness.is_marked();
    let timeline_of = |tables: &Engine| {
        let first = Timeline::all(tables, given, Some(searches.likeness))?.pop_first();
        anyhow::Ok(first.unwrap_or_default().1)
    };
    let found = tables.preparing(&["inflection", "daily_metrics"], || searches.run());
    let timeline = timeline_of(tables)?;
    let changes = searches.changes(&found, &work::measured_cells(tables)?, &timeline);
    let mut pooled = judge_once(tables, timeline, changes, &detectable, are_days_alike)?;
    let by_health = pooled.outcome.verdict;
    if let Some(outcome) = verdict::of_changes(&pooled.outcome, &pooled.changes, &pooled.timeline) {
        (pooled.outcome, pooled.is_by_changes) = (outcome, true);
    }
    verdict::require_evidence(&mut pooled.outcome, &detectable);
    // Subagents often run on another model, so with them measured no model's work stands alone.
    if by_health >= Verdict::SuspectedRegression || scope.include_agents {
        return Ok(pooled);
    }
    let is_standing = pooled.outcome.verdict >= Verdict::SuspectedRegression
        && pooled.outcome.recovered_on.is_none();
    for model in one_model::candidates(&pooled.cells) {
        let tables = tables.with([settings::focus(Some(model))?]);
        let timeline = timeline_of(&tables)?;
        if !timeline.splits.iter().any(one_model::is_sure) {
            continue;
        }
        let alone = judge_once(&tables, timeline, Vec::new(), &detectable, are_days_alike)?;
        if alone.outcome.verdict >= Verdict::SuspectedRegression
            && alone.headline().is_some_and(one_model::is_sure)
            && (alone.outcome.recovered_on.is_none() || !is_standing)
        {
            let one_model = Some(OneModel {
                model: model.to_owned(),
                all_models_verdict: pooled.outcome.verdict,
            });
            return Ok(Judgement {
                one_model,
                changes: pooled.changes,
                ..alone
            });
        }
    }
    Ok(pooled)
}

fn judge_once(
    tables: &Engine,
    timeline: Timeline,
    changes: Vec<Change>,
    detectable: &BTreeMap<&'static str, f64>,
    are_days_alike: bool,
) -> Result<Judgement> {
    let (cells, totals) = (work::measured_cells(tables)?, Totals::read(tables)?);
    let sessions_needed =
        (FEWEST_SESSIONS - cells.iter().map(|cell| cell.sessions).sum::<i64>()).max(0);
    let is_thin = sessions_needed > 0 || timeline.active_days_needed() > 0;

    let versions = Versions::new(&cells, &timeline);
    let pairs = versions.pairs();
    let tables = tables.with([
        compare::periods(tables, &timeline)?,
        versions.members(&pairs)?,
    ]);
    tables.prepare(&["comparison", "version_comparison"]);
    let comparer = Comparer {
        timeline: &timeline,
        unmatched_work: timeline
            .splits
            .iter()
            .flat_map(|split| work::unmatched(&cells, &|day| split.side(day)))
            .collect(),
    };
    let comparisons = comparer.read(&tables, "comparison", timeline.splits.len())?;
    let of_pairs = comparer.read(&tables, "version_comparison", pairs.len())?;
    let compared = |wanted: &dyn Fn(Option<usize>) -> bool| {
        let each = pairs
            .iter()
            .zip(&of_pairs)
            .filter(|(pair, _)| wanted(pair.split));
        Vec::from_iter(each.map(|(pair, comparison)| pair.describe(comparison)))
    };

    let examine = |index: Option<usize>| {
        let split = index.map(|index| &timeline.splits[index]);
        findings::judge(AtSplit {
            split,
            comparison: index.map_or(&Comparison::new(), |index| &comparisons[index]),
            totals: &totals,
            coinciding: split.map_or(Vec::new(), |split| versions.coinciding(&split.at)),
            changes: &changes,
            detectable,
            work_shifts: split.map_or(Vec::new(), |split| {
                work::shifts(&cells, &|day| split.side(day))
            }),
            is_english: work::is_mostly_english(&cells),
            is_thin,
        })
    };
    let outcome = timeline.conclude(is_thin, |index, split| {
        verdict::at_split(
            split,
            &examine(Some(index)),
            &compared(&|of| of == Some(index)),
            are_days_alike,
        )
    });
    Ok(Judgement {
        one_model: None,
        is_by_changes: false,
        own_settings: versions.choices.settings(),
        findings: examine(outcome.headline),
        version_comparisons: compared(&|of| !is_thin && (of.is_none() || of == outcome.headline)),
        version_changes: versions.changes(),
        recording_changes: recording::changes(&totals, &cells),
        outcome,
        changes,
        timeline,
        sessions_needed,
        cells,
        totals,
        tables,
    })
}
