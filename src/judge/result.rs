//! What the judge concludes, as plain data.

use chrono::NaiveDate;
use serde::Serialize;

use crate::signals::{Area, Scale, Worse};

/// The answer to "has it got worse?". `docs/method.md` gives the rule for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[non_exhaustive]
pub enum Verdict {
    /// No break for the worse, or one that a change in the work explains.
    #[serde(rename = "HOLDING")]
    Holding,
    /// Too little data to have seen a large change, or a change for the worse whose cause is unclear.
    #[serde(rename = "INCONCLUSIVE")]
    Inconclusive,
    /// A break for the worse that holds when like is compared with like.
    #[serde(rename = "SUSPECTED REGRESSION")]
    SuspectedRegression,
    /// A large, sure break for the worse that a comparison of versions shows too.
    #[serde(rename = "CONFIRMED REGRESSION")]
    ConfirmedRegression,
}

/// Which rule gave the verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    TooLittleData,
    /// Even a threefold change in thinking or reading could have been missed.
    TooLittleEvidence,
    Regression,
    UnexplainedBreak,
    WorkChanged,
    RecordingChanged,
    Improved,
    /// Probes only: a sure break that is too small to matter.
    TooSmall,
    NoBreak,
}

#[derive(Debug, Serialize)]
pub(crate) struct OneModel {
    pub model: String,
    pub all_models_verdict: Verdict,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Method {
    Argmax,
    MedianSplit,
    Given,
}

#[derive(Debug, Serialize)]
pub(crate) struct HealthDay {
    pub day: NaiveDate,
    pub score: f64,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Inflection {
    /// The first day after the break.
    pub date: NaiveDate,
    pub method: Method,
    pub gap_sigma: f64,
    pub p_value: Option<f64>,
    pub is_worse: bool,
    pub is_significant: bool,
    /// A 95% interval for the date.
    pub earliest: NaiveDate,
    pub latest: NaiveDate,
    pub before: Period,
    pub after: Period,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Period {
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub active_days: usize,
    pub mean_score: f64,
}

/// A relative change, where −0.25 is a quarter less, with its 95% interval.
#[derive(Clone, Copy, Debug, Serialize)]
pub(crate) struct Estimate {
    pub change: f64,
    pub low: f64,
    pub high: f64,
    pub p_value: f64,
    /// The p-value, corrected for testing every metric.
    pub q_value: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Mark {
    Red,
    Yellow,
    Green,
    /// There was too little to test.
    Untested,
}

#[derive(Debug, Serialize)]
pub(crate) struct Metric {
    pub id: &'static str,
    pub label: &'static str,
    pub area: Area,
    /// With the model, for a metric that is within one.
    pub unit: String,
    pub short_unit: String,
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
pub(crate) struct Band {
    pub healthy: f64,
    pub concerning: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Caveat {
    NotEnglish,
    /// This agent's logs do not hold it.
    NotLogged,
    /// The two sides differ in model, unit, parser or phrase list.
    CountedDifferently,
    MovedToSubagents,
    MovedToUnknownTool,
    /// It moved, but not at this split.
    MovedOnAnotherDate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Class {
    ModelSide,
    Ambiguous,
    UserSide,
}

/// Why a finding has its class.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Evidence {
    HoldsLikeForLike,
    GoneLikeForLike,
    MostlyMix,
    UnclearLikeForLike,
    NoSharedWork,
    PromptsChanged,
    SessionsChanged,
    /// The person changed the effort level.
    OwnEffort,
}

#[derive(Debug, Serialize)]
pub(crate) struct Finding {
    pub metric: &'static str,
    pub class: Class,
    pub is_worse: bool,
    pub counts_for_verdict: bool,
    pub evidence: Evidence,
    pub coincides_with: Vec<VersionChange>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum VersionKind {
    Model,
    CliVersion,
    Effort,
    Release,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct VersionChange {
    pub kind: VersionKind,
    pub from: String,
    pub to: String,
    pub date: NaiveDate,
    /// The person's own command brought it in.
    pub is_own_choice: bool,
}

impl VersionChange {
    /// A model is named from a few days off, but is no cause of what began by `latest` without it.
    pub(crate) fn is_model_after(&self, latest: NaiveDate) -> bool {
        self.kind == VersionKind::Model && self.date > latest
    }
}

/// The days on which the person changed a setting, or used fast mode.
#[derive(Debug, Serialize)]
pub(crate) struct OwnSetting {
    pub setting: &'static str,
    pub days: Vec<NaiveDate>,
}

/// One signal that moved, at its own date.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Change {
    pub signal: &'static str,
    pub area: Area,
    /// For a signal that is within a model, the one that most of the evidence is of.
    pub model: Option<String>,
    /// The part of the signal, or the unit that it was measured in, where it has several.
    pub part: Option<&'static str>,
    pub since: NaiveDate,
    /// The last changed day, or `None` while it stands.
    pub until: Option<NaiveDate>,
    /// A 95% interval for `since`.
    pub earliest: NaiveDate,
    pub latest: NaiveDate,
    /// What the work since then would have given at the earlier rates.
    pub before: f64,
    pub after: f64,
    /// Never for a signal that is context.
    pub is_worse: bool,
    pub class: Class,
    pub evidence: Evidence,
    pub p_value: f64,
    pub like_for_like: Option<Estimate>,
    /// It is enough for a regression verdict by itself.
    pub is_regression: bool,
    /// The signal of another change that counts the same events.
    pub same_evidence_as: Option<&'static str>,
    pub coincides_with: Vec<VersionChange>,
    /// The first and last day that `before` and `after` are of.
    pub compared: [NaiveDate; 2],
    pub days: Vec<DayValue>,
}

impl Change {
    pub(crate) fn is_standing_for_worse(&self) -> bool {
        self.is_worse && self.until.is_none()
    }
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct DayValue {
    pub day: NaiveDate,
    pub value: f64,
}

#[derive(Debug, Serialize)]
pub(crate) struct VersionComparison {
    pub kind: VersionKind,
    pub from: String,
    pub to: String,
    pub from_days: usize,
    pub to_days: usize,
    pub shared_days: usize,
    /// The two were hardly in use at the same time, so version and date cannot be told apart.
    pub is_confounded_with_date: bool,
    pub is_at_inflection: bool,
    pub changes: Vec<VersionEffect>,
}

#[derive(Debug, Serialize)]
pub(crate) struct VersionEffect {
    pub metric: &'static str,
    #[serde(flatten)]
    pub estimate: Estimate,
    pub is_clear: bool,
    pub is_worse: bool,
}

/// The person, project or kind of task whose share of responses moved most.
#[derive(Debug, Serialize)]
pub(crate) struct WorkShift {
    pub dimension: &'static str,
    pub name: String,
    pub before: f64,
    pub after: f64,
}

#[derive(Debug, Serialize)]
pub(crate) struct RecordingChange {
    pub id: &'static str,
    pub description: String,
    pub date: NaiveDate,
    pub before: Option<f64>,
    pub after: Option<f64>,
}
