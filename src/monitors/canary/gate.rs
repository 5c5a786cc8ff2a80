//! Whether a deploy may pass: only on evidence that the page works.

use super::anomaly::Status;
use super::watch::Watch;

/// In order of severity.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gate {
    Passed,
    /// With the reason.
    Unproven(String),
    Failed,
}

impl Gate {
    /// It fails from a standing alert and the status `threshold`.
    pub fn of(watch: &Watch, threshold: Status) -> Self {
        let (judged, planned) = (watch.cycles.len(), watch.plan.cycles());
        let throttled = watch.throttled_cycles as usize;
        if watch.alerts.confirmed_status() >= Some(threshold) {
            return Self::Failed;
        }
        // One bad last cycle is not confirmed, so the one before it still counts.
        let works = watch.cycles.iter().rev().take(2).any(|cycle| cycle.works);
        Self::Unproven(match watch.cycles.last() {
            None if watch.is_cut_short() => "no cycle finished".to_owned(),
            _ if watch.is_cut_short() => {
                format!("the run was stopped after {judged} of {planned} cycles")
            }
            Some(last) if throttled < judged => match last.failure().message {
                _ if works => return Self::Passed,
                why if last.measurement.is_unseen() => why,
                why => format!("the page does not work ({why})"),
            },
            _ => format!(
                "the site answered only 429 (too many requests) in {throttled} of {planned} cycles; lengthen --interval, or exempt this machine from its limit"
            ),
        })
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Unproven(_) => 2,
        }
    }
}
