//! From tables to a verdict: metrics, breaks, findings and the evidence around them.

mod appendices;
mod arrivals;
mod compare;
mod coverage;
mod findings;
pub(crate) mod history;
pub(crate) mod hits;
pub(crate) mod metrics;
mod naming;
mod one_model;
mod recording;
pub(crate) mod result;
mod timeline;
mod totals;
pub(crate) mod usage;
mod verdict;
mod versions;
mod weekly;
mod work;

use anyhow::Result;
use chrono::NaiveDate;

use crate::columns::{input_row, values};
use crate::load::Dataset;
use crate::tables::engine::Engine;
use crate::tables::inputs;
use compare::{Comparison, Ground};
use findings::Circumstances;
use naming::Naming;
pub use result::Verdict;
use result::{OneModel, Report, SCHEMA_VERSION};
use timeline::{Outcome, Timeline};
use totals::Totals;
use versions::Versions;
use work::Cell;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    /// A date to test in place of searching for one.
    pub split: Option<NaiveDate>,
    pub is_anonymous: bool,
}

input_row! {
    struct ScoredMetric {
        scored_metric: &'static str,
        direction: f64,
    }
}

/// Tells the queries which metrics make up the health score. The `daily` table needs that too.
pub(crate) fn set_scored_metrics(engine: &mut Engine) -> Result<()> {
    let cells = work::measured_cells(engine)?;
    set_metrics(engine, &cells).map(drop)
}

/// Returns whether the phrase metrics can be measured.
fn set_metrics(engine: &mut Engine, cells: &[Cell]) -> Result<bool> {
    let is_english = coverage::is_mostly_english(cells);
    let measurable = metrics::scored().filter(|metric| is_english || metric.phrases.is_none());
    let rows = measurable.map(|metric| ScoredMetric {
        scored_metric: metric.id,
        direction: metric.direction(),
    });
    engine.set_rows("metrics", &rows.collect::<Vec<_>>())?;
    Ok(is_english)
}

pub(crate) fn analyse(dataset: &mut Dataset, options: Options) -> Result<Report> {
    if options.is_anonymous {
        naming::hide_custom_models(dataset)?;
    }
    if dataset.logs.is_some() {
        inputs::deduplicate(&mut dataset.engine)?;
    }
    dataset.engine.table("sums")?;
    let summed = dataset.engine.clone();
    let pooled = report(dataset, options)?;
    // Subagents often run on another model, so with them measured no model's work stands alone.
    if pooled.verdict >= Verdict::SuspectedRegression || dataset.scope.include_agents {
        return Ok(pooled);
    }
    for model in one_model::candidates(&work::measured_cells(&dataset.engine)?) {
        let narrowed = one_model::narrow(summed.clone(), model, dataset.logs.is_some())?;
        let whole = std::mem::replace(&mut dataset.engine, narrowed);
        let alone = report(dataset, options);
        dataset.engine = whole;
        let mut alone = alone?;
        if one_model::is_sure_regression(&alone) {
            alone.one_model = Some(OneModel {
                model: model.to_owned(),
                all_models_verdict: pooled.verdict,
            });
            return Ok(alone);
        }
    }
    Ok(pooled)
}

fn report(dataset: &mut Dataset, options: Options) -> Result<Report> {
    let engine = &mut dataset.engine;
    let cells = work::measured_cells(engine)?;
    let is_english = set_metrics(engine, &cells)?;
    // The way to the inflection is a chain of small queries, which leaves the other cores free.
    let mut wanted = vec!["inflection", "weekly_metrics"];
    if dataset.logs.is_some() {
        wanted.extend([
            "usage",
            "sessions",
            "phrase_hits",
            "tool_mix",
            "thinking_hours",
        ]);
    }
    engine.prepare(&wanted);
    let timeline = Timeline::all(engine, options.split)?
        .pop_first()
        .unwrap_or_default()
        .1;
    let totals = Totals::read(engine)?;
    let days = values(&engine.table("cells")?, "day")?
        .into_iter()
        .collect();
    let is_upended = timeline
        .splits
        .iter()
        .any(|split| work::has_task_mix_upended(&cells, split));
    let ground = Ground {
        timeline: &timeline,
        trusts_other_tasks: !is_upended,
    };
    let comparisons = compare::at_splits(engine, ground, &days)?;
    let versions = Versions::new(&cells, &timeline);
    let mut pairs = versions.compare(engine, ground)?;
    let naming = Naming::new(&cells, options.is_anonymous);
    let coverage = coverage::coverage(dataset, &cells, &timeline, &totals, &naming)?;
    let is_thin = coverage.is_thin();

    let nothing = Comparison::new();
    let examine = |index: Option<usize>| {
        let split = index.map(|index| &timeline.splits[index]);
        let shifts = split.map_or(Vec::new(), |split| work::shifts(&cells, split, &naming));
        let coinciding = split.map_or(Vec::new(), |split| versions.coinciding(split));
        let (metrics, findings) = findings::judge(&Circumstances {
            split,
            comparison: index.map_or(&nothing, |index| &comparisons[index]),
            totals: &totals,
            coinciding: &coinciding,
            has_work_shifted: !shifts.is_empty(),
            is_english,
            is_thin,
        });
        (metrics, findings, shifts, coinciding)
    };
    let judge = |(index, split)| {
        let (metrics, findings, ..) = examine(Some(index));
        let own_pairs = pairs
            .iter()
            .filter(|pair| pair.0 == Some(index))
            .map(|pair| &pair.1);
        verdict::at_split(split, &metrics, &findings, own_pairs)
    };
    let (verdicts, reasons): (Vec<_>, Vec<_>) =
        timeline.splits.iter().enumerate().map(judge).unzip();
    let Outcome {
        headline,
        verdict,
        reason,
        recovered_on,
    } = timeline.outcome(&verdicts, &reasons, is_thin);
    let (metrics, findings, work_shifts, coincides_with) = examine(headline);
    pairs.retain(|pair| !is_thin && (pair.0.is_none() || pair.0 == headline));

    let appendices = headline.filter(|_| !is_thin).map(|index| {
        let split = &timeline.splits[index];
        appendices::build(
            dataset,
            &appendices::Material {
                split,
                cells: &cells,
                totals: &totals,
                naming: &naming,
                is_english,
            },
        )
    });
    Ok(Report {
        schema_version: SCHEMA_VERSION,
        verdict,
        reason,
        recovered_on,
        one_model: None,
        is_simulated: false,
        is_anonymous: options.is_anonymous,
        inflection: headline.map(|index| timeline.splits[index].inflection.clone()),
        breaks: timeline.breaks(),
        coincides_with,
        most_sensitive: findings::most_sensitive(&metrics),
        metrics,
        findings,
        work_shifts,
        recording_changes: recording::changes(&totals, &cells),
        version_comparisons: pairs.into_iter().map(|pair| pair.1).collect(),
        version_changes: versions.changes(),
        health: timeline.health(),
        appendices: appendices.transpose()?.unwrap_or_default(),
        weeks: weekly::weeks(dataset, is_english)?,
        coverage,
    })
}
