//! What can take over a person's work, and one such event.

use chrono::NaiveDate;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum VersionKind {
    Model,
    CliVersion,
    Effort,
    Provider,
    Release,
    /// Only `compare` has two agents' work together.
    Agent,
}

impl VersionKind {
    pub const OF_SESSIONS: [Self; 4] =
        [Self::Model, Self::CliVersion, Self::Effort, Self::Provider];

    /// People go back and forth between these, so a switch counts only if it lasts.
    pub fn is_switched_back(self) -> bool {
        matches!(self, Self::Model | Self::Effort | Self::Provider)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct VersionChange {
    pub kind: VersionKind,
    pub from: String,
    pub to: String,
    pub date: NaiveDate,
    /// The person's own command brought it in.
    pub is_own_choice: bool,
}

impl VersionChange {
    /// A model is named from a few days off, but is no cause of what began without it.
    pub fn is_model_after(&self, since: NaiveDate) -> bool {
        self.kind == VersionKind::Model && self.date > since
    }
}
