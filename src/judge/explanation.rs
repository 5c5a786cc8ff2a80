//! A fact of the logs that accounts for a change. `explain` finds it, and `templates/words/explanation.plain` words it.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

/// In the order in which they are preferred, where two account for as much.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Provider,
    /// No model thinks at all.
    ThinkingOff,
    ToolSearch,
    Effort,
    Work,
    Setup,
    Model,
    ContextLength,
    OutputStyle,
    Instructions,
    CliVersion,
    /// These two are only of an allowance. The share of a limit that other devices use has moved.
    UseElsewhere,
    /// The plan is not logged, and the change is as large as one between plans.
    Plan,
    /// It says what else was going on, so it displaces no other fact and sets no class.
    Incident,
}

/// How a fact earned its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Grounds {
    /// The change shrinks when the fact is a stratum.
    Stratum,
    /// It shrinks by a quarter or more, but not clearly by half. That does not change its class.
    Part,
    /// The change lies mostly in one of the fact's values.
    Breakdown,
    /// The fact changed at that date, and seldom otherwise.
    Timing,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Explanation {
    pub kind: Fact,
    pub text: String,
    /// Of the change, in logs. `None` where only the dates speak for it.
    pub share: Option<f64>,
    pub grounds: Grounds,
    /// The person's provider, set-up, instructions, settings or work did it.
    pub is_user_side: bool,
    /// When the fact changed, from what and to what, as far as that can be said.
    pub date: Option<NaiveDate>,
    pub from: Option<String>,
    pub to: Option<String>,
    /// The project that it is a fact of.
    pub project: Option<String>,
    pub incident: Option<&'static ConfirmedIncident>,
    /// What to try. It is empty if there is nothing.
    pub advice: String,
    /// The size of a set-up, before and after.
    #[serde(skip)]
    pub tokens: Option<[f64; 2]>,
    /// The kind and the name of what changed in the set-up on that date, the largest first.
    #[serde(skip)]
    pub items: Vec<(&'static str, String)>,
}

impl Explanation {
    pub fn new(kind: Fact, grounds: Grounds, share: Option<f64>) -> Self {
        Self {
            kind,
            text: String::new(),
            share: share.map(|share| share.clamp(0.0, 1.0)),
            grounds,
            is_user_side: false,
            date: None,
            from: None,
            to: None,
            project: None,
            incident: None,
            advice: String::new(),
            tokens: None,
            items: Vec::new(),
        }
    }
}

/// A fact that was tried on a change, and is not its cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct RuledOut {
    pub kind: Fact,
    pub grounds: Refutation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Refutation {
    /// It was the same on all the days that are compared.
    Unchanged,
    /// Most of the change is left when the fact is a stratum.
    Remains,
}

/// A row of `data/incidents.csv`. A list has spaces between its names. An empty field sets no bound.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ConfirmedIncident {
    pub agent: String,
    pub kind: String,
    pub first_day: Option<NaiveDate>,
    pub last_day: Option<NaiveDate>,
    pub models: String,
    pub provider: String,
    pub first_cli: String,
    pub fixed_in: String,
    /// Those that it would move, with any one part after a slash, or `behaviour` for any of work or behaviour.
    pub signals: String,
    pub what: String,
    pub source: String,
}
