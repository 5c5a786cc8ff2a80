//! The drift report: a judgement of sessions, and the evidence around it.

use std::path::PathBuf;

use anyhow::Result;
use chrono::NaiveDate;
use serde::Serialize;

use super::SCHEMA_VERSION;
use super::appendices::{self, Appendices};
use super::cost::{self, Trend};
use super::coverage::{self, Coverage};
use super::crowd::{self, Others};
use super::daily::{self, AtSplit, SignalDays};
use super::findings::{self, Finding, Metric};
use super::health::{self, HealthDay, Inflection};
use super::incidents::{self, Incident};
use super::leads::{self, WithLeads};
use super::naming::{self, Naming};
use super::own_side::{self, OwnSetting, WorkShift};
use super::reasons;
use super::recording::{self, RecordingChange};
use super::request_ids;
use super::split::Split;
use super::surroundings::{self, Surroundings};
use super::this_week::{self, ThisWeek};
use super::versions::{self, VersionComparison};
use super::weekly::{self, Week};
use crate::judge::assessment::Assessment;
use crate::judge::cause::Causes;
use crate::judge::crowd::contribution::Contribution;
use crate::judge::explain;
use crate::judge::noise_table::BUILT_IN;
use crate::judge::result::{Caveat, Change, Reason, State, Verdict, VersionChange};
use crate::judge::samples::Observed;
use crate::judge::scan;
use crate::logs::agents::Wording;
use crate::signals::{self, HEALTH};
use crate::store::load::Dataset;
use crate::store::tables::engine::Engine;
use crate::store::tables::settings;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A date to test in place of searching for one.
    pub split: Option<NaiveDate>,
    pub is_anonymous: bool,
    /// Where the release notes may be.
    pub changelogs: Vec<PathBuf>,
    /// Other people's counts of the same agent.
    pub crowd: Option<Vec<Contribution>>,
    /// Read from the logs the ids of some requests around each change.
    pub has_request_ids: bool,
    pub is_for_dashboard: bool,
}

#[derive(Debug, Serialize)]
pub struct Report {
    pub schema_version: u32,
    pub agent: &'static str,
    #[serde(skip)]
    pub wording: Wording,
    pub verdict: Verdict,
    pub reason: Reason,
    /// Of the change that a verdict other than HOLDING is about.
    pub state: Option<State>,
    pub recovered_on: Option<NaiveDate>,
    /// The change that the first sentence is about.
    #[serde(skip)]
    pub headline: Option<Change>,
    /// The verdict rests on one signal's change, and not on the health score.
    pub is_by_changes: bool,
    pub changes: Vec<WithLeads>,
    /// `None` for a report from a table of sums.
    pub cost: Option<Trend>,
    pub own_settings: Vec<OwnSetting>,
    /// The confirmed ones that overlap its days and models.
    pub incidents: Vec<Incident>,
    pub crowd: Option<Others>,
    /// Set when only one model's work shows a regression. All but cost and sessions is then of it.
    pub one_model: Option<OneModel>,
    pub is_simulated: bool,
    pub is_anonymous: bool,
    /// What `metrics` and `findings` are about. `None` with fewer than two active days.
    pub split: Option<Split>,
    /// The health score's break that is nearest to the split, or else its best candidate.
    pub inflection: Option<Inflection>,
    /// Every significant break, in order.
    pub breaks: Vec<Inflection>,
    pub coincides_with: Vec<VersionChange>,
    pub metrics: Vec<Metric>,
    /// The scored metrics in which the smallest change would have shown, best first.
    pub most_sensitive: Vec<&'static str>,
    pub findings: Vec<Finding>,
    pub work_shifts: Vec<WorkShift>,
    pub recording_changes: Vec<RecordingChange>,
    pub version_comparisons: Vec<VersionComparison>,
    /// Which of those makes the verdict CONFIRMED.
    #[serde(skip)]
    pub confirmed_by: Option<usize>,
    pub version_changes: Vec<VersionChange>,
    #[serde(skip)]
    pub signal_days: Vec<SignalDays>,
    /// Only for a dashboard, and from logs.
    #[serde(skip)]
    pub surroundings: Option<Surroundings>,
    pub health: Vec<HealthDay>,
    pub weeks: Vec<Week>,
    /// Only where there is too little for a verdict.
    pub this_week: Option<ThisWeek>,
    pub coverage: Coverage,
    pub appendices: Appendices,
}

#[derive(Debug, Serialize)]
pub struct OneModel {
    pub model: String,
    pub all_models_verdict: Verdict,
}

impl Report {
    /// The verdict, unless what it is about has passed.
    pub fn standing_verdict(&self) -> Option<Verdict> {
        self.state
            .is_none_or(|state| state == State::Standing)
            .then_some(self.verdict)
    }

    pub fn has_standing_change(&self) -> bool {
        self.changes
            .iter()
            .any(|of| of.change.is_standing_for_worse())
    }
}

/// Worked out on the other cores while the judge runs.
const OF_LOGS: [&str; 7] = [
    "usage",
    "spending",
    "sessions",
    "left_out_work",
    "phrase_hits",
    "tool_mix",
    "thinking_hours",
];

pub fn analyse(dataset: Dataset, options: Options) -> Result<Report> {
    Ok(analyse_with_tables(dataset, options)?.0)
}

/// The tables hold every query's inputs.
pub fn analyse_with_tables(dataset: Dataset, options: Options) -> Result<(Report, Engine)> {
    let mut dataset = naming::prepared(dataset, options.is_anonymous)?;
    let evidence = if dataset.logs.is_some() {
        &OF_LOGS[..]
    } else {
        &[]
    };
    let observed = dataset
        .engine
        .preparing(evidence, || Observed::read(&dataset.engine))?;
    let samples = observed.samples();
    let assess = || Assessment::new(&explain::sessions(), &samples, &BUILT_IN, options.split);
    let assessment = dataset
        .engine
        .preparing(&["inflection", "weekly_metrics"], assess);
    let mut changes = assessment.changes.clone();
    reasons::word(&mut changes, &dataset, &samples.cells, options.is_anonymous)?;
    let mut changes = leads::add(
        changes,
        &assessment.causes,
        &dataset,
        &options.changelogs,
        options.is_anonymous,
    )?;
    if options.has_request_ids {
        request_ids::add(&mut changes, &dataset)?;
    }
    let others = options.crowd.as_ref().map(Vec::from_iter);
    let ends = samples.days.first().zip(samples.days.last());
    let crowd = others.zip(ends).map(|(others, (&first, &last))| {
        for told in &mut changes {
            told.crowd = crowd::turnout(&told.change, &others);
        }
        let models = samples.cells.iter().map(|cell| &*cell.model).collect();
        crowd::others(&others, [first, last], &models)
    });
    let date = options.split.or(assessment
        .outcome
        .headline
        .as_ref()
        .map(|change| change.since));
    // A date with measured days on both sides may still have priced ones on one only.
    let trend = |_| {
        let at = |date| cost::trend(&dataset, date, options.is_anonymous);
        at(date).or_else(|_| at(None))
    };
    let cost = dataset.logs.as_ref().map(trend).transpose()?;
    let surroundings = (options.is_for_dashboard && dataset.logs.is_some())
        .then(|| surroundings::of(&dataset, options.is_anonymous))
        .transpose()?;
    let one_model = one_model(&assessment, &dataset);
    let (report, tables) = match &one_model {
        None => describe(&dataset, &options, &assessment, &assessment.causes, changes)?,
        Some(one) => {
            dataset.engine = dataset.engine.with([settings::focus(Some(&one.model))?]);
            let observed = Observed::read(&dataset.engine)?;
            describe(
                &dataset,
                &options,
                &assessment,
                &Causes::new(&observed.samples(), &BUILT_IN),
                changes,
            )?
        }
    };
    Ok((
        Report {
            one_model,
            cost,
            crowd,
            surroundings,
            ..report
        },
        tables,
    ))
}

/// Subagents often run on another model, so with them measured no model's work stands alone.
fn one_model(assessment: &Assessment, dataset: &Dataset) -> Option<OneModel> {
    let is_alone = assessment.outcome.reason == Reason::Regression
        && assessment.pooled_verdict < Verdict::SuspectedRegression;
    let model = assessment.outcome.headline.as_ref()?.model.clone()?;
    (is_alone && !dataset.scope.include_agents).then_some(OneModel {
        model,
        all_models_verdict: assessment.pooled_verdict,
    })
}

/// `dataset` and `causes` are the work that the tables are of: all that was assessed, or one model's.
fn describe(
    dataset: &Dataset,
    options: &Options,
    assessment: &Assessment,
    causes: &Causes,
    mut changes: Vec<WithLeads>,
) -> Result<(Report, Engine)> {
    let (outcome, given, samples) = (&assessment.outcome, options.split, causes.samples);
    let (headline, is_thin) = (outcome.headline.as_ref(), assessment.days_needed > 0);
    let health = health::read(&dataset.engine, given)?
        .pop_first()
        .unwrap_or_default()
        .1;
    let track = causes.track(HEALTH.id);
    let breaks = if is_thin {
        Vec::new()
    } else {
        health.breaks(std::slice::from_ref(track), causes, given)
    };
    let inflection = health.inflection(
        &breaks,
        headline.map(|change| change.since),
        given,
        |date| {
            scan::p_value_at(
                track,
                &causes.persistence,
                samples.index_of(date),
                given.is_none(),
            )
        },
    );
    let mut split = Split::new(assessment, samples, inflection.as_ref(), given);
    let (mut metrics, findings) = findings::at_split(assessment, causes, split.as_ref());
    for (metric, signal) in metrics.iter_mut().zip(signals::metrics()) {
        if !signal.is_given(|count| dataset.agent.gives(count)) {
            metric.caveat = Some(Caveat::NotLogged);
        }
    }
    let (mut version_comparisons, tables) =
        versions::compare(&dataset.engine, causes, split.as_ref())?;
    version_comparisons.retain(|_| !is_thin);
    let confirmed_by = versions::confirming(&findings, &version_comparisons)
        .filter(|_| outcome.reason == Reason::Regression);

    let (naming, wording) = (
        Naming::new(&samples.cells, options.is_anonymous),
        dataset.agent.wording(),
    );
    let appendices = appendices::build(
        dataset,
        samples,
        split.as_ref().filter(|_| !is_thin),
        &naming,
    )?;
    let mut work_shifts = own_side::shifts(&samples.cells, &|cell| split.as_ref()?.side(cell));
    work_shifts
        .iter_mut()
        .for_each(|shift| naming.rename(shift));
    let at_split = AtSplit {
        metrics: &metrics,
        findings: &findings,
        member: split.as_ref().and_then(|split| split.member.as_ref()),
    };
    let signal_days = daily::all(assessment, &at_split, &naming);
    let mut headline = headline.cloned();
    let named = changes
        .iter_mut()
        .map(|of| &mut of.change)
        .chain(&mut headline)
        .map(|change| &mut change.member);
    for member in named
        .chain(split.as_mut().map(|split| &mut split.member))
        .flatten()
    {
        *member = naming.member(member);
    }
    let mut recording_changes = recording::changes(causes);
    for change in &mut recording_changes {
        change.description = wording.fill(&change.description);
    }
    let judged = headline.as_ref().filter(|_| {
        matches!(
            outcome.reason,
            Reason::Regression | Reason::UnexplainedBreak
        )
    });
    let is_too_little = matches!(
        outcome.reason,
        Reason::TooLittleData | Reason::TooLittleEvidence
    );
    let report = Report {
        schema_version: SCHEMA_VERSION,
        agent: dataset.agent.id(),
        wording,
        verdict: if confirmed_by.is_some() {
            Verdict::ConfirmedRegression
        } else {
            outcome.verdict
        },
        reason: outcome.reason,
        state: judged.map(|change| change.state),
        recovered_on: judged.and_then(|change| change.recovered_on),
        is_by_changes: judged.is_some_and(|change| change.signal != HEALTH.id),
        is_simulated: false,
        is_anonymous: options.is_anonymous,
        one_model: None,
        cost: None,
        crowd: None,
        surroundings: None,
        incidents: incidents::met(
            dataset.agent.id(),
            samples.cells.iter().map(|cell| (cell.day, &*cell.model)),
        )?,
        own_settings: own_side::settings(&assessment.causes.samples.cells),
        most_sensitive: findings::most_sensitive(&metrics),
        coincides_with: split
            .as_ref()
            .map_or(Vec::new(), |split| split.coincides_with.clone()),
        version_changes: assessment.arrivals.changes(),
        health: health.days,
        weeks: weekly::weeks(dataset)?,
        this_week: this_week::of(samples).filter(|_| is_too_little),
        coverage: coverage::coverage(dataset, samples, assessment.days_needed, &naming)?,
        headline,
        changes,
        split,
        inflection,
        breaks,
        metrics,
        findings,
        work_shifts,
        recording_changes,
        version_comparisons,
        confirmed_by,
        signal_days,
        appendices,
    };
    Ok((report, tables))
}
