//! What is judged: an agent's sessions, or a probe.

use super::arrivals::Arrivals;
use super::cause::Causes;
use super::result::{Change, VersionKind};
use crate::judge::stats::search::FEWEST_DAYS;
use crate::signals::{self, Area, Definition};

pub struct Subject {
    pub signals: Vec<&'static Definition>,
    /// The one that the verdict is about.
    pub area: Area,
    pub versions: &'static [VersionKind],
    pub fewest_days: usize,
    /// Gives a change its explanations, which may change its class.
    pub explain: fn(&mut Change, &Causes, &Arrivals),
}

impl Subject {
    pub fn sessions() -> Self {
        let all = signals::metrics().chain([&signals::HEALTH]);
        Self {
            signals: all.filter(|signal| signal.budget > 0.0).collect(),
            area: Area::Behaviour,
            versions: &VersionKind::OF_SESSIONS,
            fewest_days: 2 * FEWEST_DAYS,
            explain: |_, _, _| {},
        }
    }
}
