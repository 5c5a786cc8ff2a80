//! The usage limits that Codex logs with each count of tokens.

use crate::logs::jsonl::Json;
use crate::logs::records::names::Names;
use crate::logs::records::notes::{HOUR_MS, LIMITS, LogNote, MODEL_LIMIT};

/// One for each window of `limits`, as they stood at the time `now_ms`.
pub fn readings(limits: Json, now_ms: i64, names: &mut Names) -> Vec<LogNote> {
    let [id, title, plan] = limits.get_all(["limit_id", "limit_name", "plan_type"]);
    // The account's is `codex`, and a model's is such as `codex_bengalfox`.
    let is_of_model = id.text().contains('_') || (title.name().is_some() && !id.is("codex"));
    let plan = names.label(plan.name());
    let reading = |window: Json| {
        // Some versions give a minute less than the whole.
        let hours = (window.get("window_minutes").number()? / 60.0).round() as i64;
        let (limit, _) = LIMITS.iter().find(|(_, ms)| ms / HOUR_MS == hours)?;
        let limit = if is_of_model { MODEL_LIMIT } else { limit };
        let resets_at = window.get("resets_at").number();
        let seconds = resets_at.map(|at| at - now_ms as f64 / 1e3);
        let note = LogNote::reading(limit, window.get("used_percent").number()?, plan.clone());
        Some(note.resetting_in(seconds.or(window.get("resets_in_seconds").number())))
    };
    let windows = limits.get_all(["primary", "secondary"]);
    windows.into_iter().filter_map(reading).collect()
}
