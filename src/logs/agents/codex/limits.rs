//! The usage limits that Codex logs with each count of tokens.

use crate::logs::jsonl::Json;
use crate::logs::records::notes::{FIVE_HOUR_LIMIT, LogNote, NoteKind, WEEKLY_LIMIT};

const HOUR_MINUTES: f64 = 60.0;
/// A later reset is a damaged number.
const LONGEST_WAIT_SECONDS: f64 = 1e8;

/// One for each window of `limits`, as they stood at the time `now_ms`.
pub fn readings(limits: Json, now_ms: i64) -> Vec<LogNote> {
    let reading = |window: Json| {
        let used = window.get("used_percent").number()?.clamp(0.0, 100.0);
        // Some versions give a minute less than the whole.
        let name = match (window.get("window_minutes").number()? / HOUR_MINUTES).round() as i64 {
            5 => FIVE_HOUR_LIMIT.into(),
            168 => WEEKLY_LIMIT.into(),
            hours => format!("{hours}_hour").into(),
        };
        let resets_at = window.get("resets_at").number();
        let seconds = resets_at.map(|at| at - now_ms as f64 / 1e3);
        let seconds = seconds.or(window.get("resets_in_seconds").number());
        let seconds = seconds.filter(|seconds| (0.0..LONGEST_WAIT_SECONDS).contains(seconds));
        Some(LogNote {
            kind: NoteKind::LimitReading,
            name,
            size: (used * 100.0).round() as i64,
            duration_ms: seconds.map(|seconds| (seconds * 1e3).round() as i64),
        })
    };
    let windows = limits.get_all(["primary", "secondary"]);
    windows.into_iter().filter_map(reading).collect()
}
