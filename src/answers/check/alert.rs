//! An alert: a change that the watch raised, and what the person has made of it.

use std::cmp::Reverse;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::judge::change::{Change, LatestDays, MovedHabit, State};
use crate::signals;

/// What one sentence says of a change. The state of `check` stores it.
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
    #[serde(default)]
    pub habits: Vec<MovedHabit>,
    pub resembles: Option<String>,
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
            habits: change.habits.clone(),
            resembles: change.resembles.clone(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    #[serde(flatten)]
    pub gist: Gist,
    pub raised_on: NaiveDate,
    /// The day on which it was seen to have ended, or was accepted.
    pub cleared_on: Option<NaiveDate>,
    pub is_accepted: bool,
    /// As they are printed. They are no part of the state.
    #[serde(skip)]
    pub explanations: Value,
}

/// The person took a standing alert's level as the usual, after this day.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Acceptance {
    pub signal: String,
    pub on: NaiveDate,
}

impl Alert {
    /// `None` unless the watch raised it.
    pub fn of(change: &Change) -> Option<Self> {
        Some(Self {
            gist: change.into(),
            raised_on: change.raised_on?,
            cleared_on: change.cleared_on,
            is_accepted: false,
            explanations: json!(change.explanations),
        })
    }

    pub fn is_standing(&self) -> bool {
        self.cleared_on.is_none()
    }

    /// The gravest is the least: work comes before behaviour, cost and service, and then the larger
    /// change. A change of manner is no harm, so it is last.
    pub fn gravity(&self) -> impl Ord + use<> {
        let Gist { before, after, .. } = self.gist;
        let area = signals::find(&self.gist.signal).map(|signal| signal.area);
        (
            (
                self.gist.is_overtaken,
                self.gist.signal == signals::STYLE.id,
            ),
            area,
            Reverse((after / before).ln().abs().to_bits()),
        )
    }
}

impl Acceptance {
    /// Ends the alerts that stood on its day. A later log can move the day on which one is raised,
    /// so if none had been raised by then, it is of those that had begun.
    pub fn apply(&self, alerts: &mut [Alert]) {
        let is_open = |alert: &Alert| {
            alert.gist.signal == self.signal
                && alert.gist.since <= self.on
                && alert.cleared_on.is_none_or(|day| day > self.on)
        };
        let was_raised = alerts
            .iter()
            .any(|alert| is_open(alert) && alert.raised_on <= self.on);
        for alert in alerts
            .iter_mut()
            .filter(|alert| is_open(alert) && (alert.raised_on <= self.on || !was_raised))
        {
            (alert.cleared_on, alert.is_accepted) = (Some(self.on.max(alert.raised_on)), true);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::change::tests::{fall, march};

    #[test]
    fn an_acceptance_ends_only_the_alerts_that_stood_on_its_day() {
        let raised = |signal, since, day| {
            let raised_on = Some(march(day));
            Alert::of(&Change {
                raised_on,
                ..fall(signal, since)
            })
            .unwrap()
        };
        let mut alerts = [
            raised("a", 5, 8),
            raised("a", 9, 14),
            raised("a", 20, 23),
            raised("b", 5, 8),
        ];
        let (signal, on) = ("a".into(), march(10));
        Acceptance { signal, on }.apply(&mut alerts);
        assert_eq!(
            alerts.map(|alert| alert.cleared_on),
            [Some(on), None, None, None]
        );
    }
}
