//! Whether a deploy may pass: only on evidence that the page works.

use super::score::Status;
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
        // One bad last cycle is not confirmed, so the one before it still speaks.
        let mut latest = watch.cycles.iter().rev().take(2);
        if watch.confirmed_status() >= Some(threshold) {
            Self::Failed
        } else if watch.is_cut_short() {
            Self::Unproven(match judged {
                0 => "no cycle finished".to_owned(),
                _ => format!("the run was stopped after {judged} of {planned} cycles"),
            })
        } else if watch.throttled_cycles as usize >= judged {
            Self::Unproven(format!(
                "the site answered only 429 (too many requests) in {} of {planned} cycles; lengthen --interval, or exempt this machine from its limit",
                watch.throttled_cycles
            ))
        } else if let Some(last) = watch
            .cycles
            .last()
            .filter(|_| !latest.any(|cycle| cycle.works))
        {
            let why = last.failure().message;
            Self::Unproven(match last.measurement.is_unseen() {
                true => why,
                false => format!("the page does not work ({why})"),
            })
        } else {
            Self::Passed
        }
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Passed => 0,
            Self::Failed => 1,
            Self::Unproven(_) => 2,
        }
    }
}
