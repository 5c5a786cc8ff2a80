//! An alert: a change that the watch raised, and what the person has made of it.

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use crate::answers::gist::Gist;
use crate::judge::explanation::Explanation;
use crate::judge::result::Change;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Alert {
    #[serde(flatten)]
    pub gist: Gist,
    pub raised_on: NaiveDate,
    /// The day on which it was seen to have ended, or was accepted.
    pub cleared_on: Option<NaiveDate>,
    pub is_accepted: bool,
    /// They are worked out on each run, and not stored.
    #[serde(skip)]
    pub explanations: Vec<Explanation>,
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
            explanations: change.explanations.clone(),
        })
    }

    pub fn is_standing(&self) -> bool {
        self.cleared_on.is_none()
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
