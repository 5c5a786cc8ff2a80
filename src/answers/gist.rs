//! What one sentence says of a change, wherever it is said. The state of `check` stores it.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::judge::result::{Change, LatestDays, State};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gist {
    pub signal: String,
    pub part: Option<String>,
    pub since: NaiveDate,
    pub before: f64,
    pub after: f64,
    // An alert that an earlier release stored has none of the rest.
    #[serde(default)]
    pub state: State,
    pub gap_since: Option<NaiveDate>,
    pub member: Option<String>,
    pub model: Option<String>,
    pub until: Option<NaiveDate>,
    pub recovered_on: Option<NaiveDate>,
    pub latest_days: Option<LatestDays>,
    #[serde(default)]
    pub is_model_dropped: bool,
    #[serde(default)]
    pub is_overtaken: bool,
}

impl From<&Change> for Gist {
    fn from(change: &Change) -> Self {
        Self {
            signal: change.signal.into(),
            part: change.part.map(Into::into),
            since: change.since,
            gap_since: change.gap_since,
            before: change.before,
            after: change.after,
            state: change.state,
            member: change.member.clone(),
            model: change.model.clone(),
            until: change.until,
            recovered_on: change.recovered_on,
            latest_days: Some(change.latest_days.clone()),
            is_model_dropped: change.is_model_dropped,
            is_overtaken: change.is_overtaken,
        }
    }
}

impl Gist {
    /// Whether it is what gives the signal's level today.
    pub fn is_present(&self) -> bool {
        self.state == State::Standing && !self.is_overtaken
    }

    /// The usual level and the changed one. Of a present change, both are those of the latest days.
    pub fn levels(&self) -> [f64; 2] {
        let latest = self.latest_days.as_ref().filter(|_| self.is_present());
        latest.map_or([self.before, self.after], |days| [days.before, days.after])
    }
}
