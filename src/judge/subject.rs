//! What is judged: an agent's sessions, an account's allowance, or a probe.

use super::change::VersionKind;
use super::stats::FEWEST_DAYS;
use crate::signals::{self, Area, Definition};

/// No table gives a service's noise, so it takes this many days to learn its own.
const FEWEST_PROBE_DAYS: usize = 10;

pub struct Subject {
    pub signals: Vec<&'static Definition>,
    /// The one that the verdict is about.
    pub area: Area,
    pub versions: &'static [VersionKind],
    pub fewest_days: usize,
    /// Its changes are given explanations, which may change their class.
    pub is_explained: bool,
    /// Its verdict is about the present, and not about all its days.
    pub is_about_now: bool,
}

impl Subject {
    pub fn sessions() -> Self {
        let all = signals::metrics().chain([&signals::HEALTH]);
        Self {
            signals: all.filter(|signal| signal.budget > 0.0).collect(),
            area: Area::Behaviour,
            versions: &VersionKind::OF_SESSIONS,
            fewest_days: 2 * FEWEST_DAYS,
            is_explained: true,
            is_about_now: true,
        }
    }

    /// It has no verdict of its own, so a fall is no regression.
    pub fn allowance() -> Self {
        Self {
            signals: vec![&signals::ALLOWANCE],
            versions: &[],
            is_explained: false,
            ..Self::sessions()
        }
    }

    pub fn probe() -> Self {
        Self {
            signals: vec![&signals::LATENCY, &signals::DOWNTIME],
            area: Area::Service,
            versions: &[VersionKind::Release],
            fewest_days: FEWEST_PROBE_DAYS,
            is_explained: false,
            is_about_now: false,
        }
    }
}
