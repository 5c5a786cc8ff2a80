//! A way in which a cycle is worse than the baseline, and the score and status that follow.

use std::fmt::{self, Display};

use serde::{Serialize, Serializer};

/// The deduction for a page that is of no use to a visitor.
pub const FATAL: u32 = 70;

/// What makes an anomaly the same one in the next cycle.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum AnomalyKey {
    /// However it failed: a 502 that becomes a timeout is one outage.
    PageFailed,
    /// It answers, but renders nothing or lacks what was expected.
    ContentMissing,
    /// It shows a program's debris, reports a failure, is cut off, or is served as something else.
    ContentBroken,
    PageChanged,
    Slower,
    ConsoleError(String),
    FailedRequest(String),
    /// Not an anomaly of its own: the status as a whole got worse and stayed so.
    StatusWorse,
}

impl AnomalyKey {
    pub fn kind(&self) -> &'static str {
        self.words().0
    }

    /// Its name in JSON, and how its messages start.
    fn words(&self) -> (&'static str, &'static str) {
        match self {
            Self::PageFailed => ("page_failed", "Page failed:"),
            Self::ContentMissing => ("content_missing", "Content missing:"),
            Self::ContentBroken => ("content_broken", "Content broken:"),
            Self::PageChanged => ("page_changed", "Page changed:"),
            Self::Slower => ("slower", "Slower:"),
            Self::ConsoleError(_) => ("console_error", "New console error:"),
            Self::FailedRequest(_) => ("failed_request", "Request now fails:"),
            Self::StatusWorse => ("status_worse", "Status is now"),
        }
    }

    pub fn costs(self, deduction: u32, detail: impl Display) -> Anomaly {
        Anomaly {
            message: format!("{} {detail}", self.words().1),
            key: self,
            state: AnomalyState::Flag,
            deduction,
        }
    }
}

impl Serialize for AnomalyKey {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.kind())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum AnomalyState {
    /// Seen once. Nothing is said yet.
    Flag,
    /// Seen twice running. Said now, and not again.
    Alert,
    Active,
    Clear,
}

#[derive(Clone, Debug, Serialize)]
pub struct Anomaly {
    #[serde(rename = "kind")]
    pub key: AnomalyKey,
    pub state: AnomalyState,
    /// What it takes off this cycle's score.
    pub deduction: u32,
    pub message: String,
}

impl Anomaly {
    pub fn is_fatal(&self) -> bool {
        self.deduction >= FATAL
    }

    /// It has alerted and not cleared.
    pub fn stands(&self) -> bool {
        matches!(self.state, AnomalyState::Alert | AnomalyState::Active)
    }
}

pub fn score(anomalies: &[Anomaly]) -> u32 {
    100u32.saturating_sub(anomalies.iter().map(|anomaly| anomaly.deduction).sum())
}

/// In order of severity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Status {
    #[default]
    Healthy,
    Degraded,
    Broken,
}

impl Status {
    pub fn of(score: u32) -> Self {
        match score {
            80.. => Self::Healthy,
            40.. => Self::Degraded,
            _ => Self::Broken,
        }
    }
}

impl Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(out)
    }
}

#[test]
fn statuses_change_at_80_and_40() {
    let names = [80, 79, 40, 39].map(|score| Status::of(score).to_string());
    assert_eq!(names, ["HEALTHY", "DEGRADED", "DEGRADED", "BROKEN"]);
}
