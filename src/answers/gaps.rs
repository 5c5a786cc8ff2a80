//! What is missing from an answer: long runs of days with no data, and work that is not measured.

use chrono::NaiveDate;
use serde::Serialize;

/// Longer than a holiday.
const LONG_GAP_DAYS: i64 = 14;

#[derive(Debug, Serialize)]
pub struct Gap {
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub days: i64,
}

pub fn gaps(days: &[NaiveDate]) -> Vec<Gap> {
    let between = |pair: &[NaiveDate]| {
        let days = (pair[1] - pair[0]).num_days() - 1;
        let gap = Gap {
            first_day: pair[0].succ_opt()?,
            last_day: pair[1].pred_opt()?,
            days,
        };
        (days >= LONG_GAP_DAYS).then_some(gap)
    };
    days.windows(2).filter_map(between).collect()
}

/// What brings back work that is left out for this reason.
pub fn flag_for(reason: &str) -> Option<&'static str> {
    match reason {
        "automated" => Some("--include-automated"),
        "too_short" => Some("--min-user-words 0"),
        "subagent" => Some("--include-agents"),
        _ => None,
    }
}
