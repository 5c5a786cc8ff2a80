//! A request that a usage limit refused: which limit, and when it resets.

use std::sync::LazyLock;

use chrono::{DateTime, Datelike, Month, NaiveDate, NaiveTime, TimeZone, Weekday};
use chrono_tz::Tz;
use regex::Regex;

use super::assistant::{THROTTLE, error_text};
use crate::base::text::has_any;
use crate::logs::jsonl::Json;
use crate::logs::records::notes::{
    FIVE_HOUR_LIMIT, LogNote, NoteKind, SPEND_LIMIT, UNNAMED_LIMIT, WEEKLY_LIMIT,
};

const SIGNS: [&str; 5] = [
    "usage limit",
    "hour limit",
    "weekly limit",
    "hit your",
    "extra usage",
];
/// Each limit's name, and how an error speaks of it.
const NAMES: [(&str, &[&str]); 4] = [
    (FIVE_HOUR_LIMIT, &["session limit", "5-hour"]),
    (
        WEEKLY_LIMIT,
        &["weekly", "opus limit", "sonnet limit", "fable limit"],
    ),
    (SPEND_LIMIT, &["spend limit"]),
    ("extra_usage", &["extra usage", "usage credits"]),
];

/// As in "resets 3pm (Europe/Berlin)", "resets Apr 11 at 3:30pm (UTC)" and "reset at Mon 9am (UTC)".
static RESET: LazyLock<Regex> = LazyLock::new(|| {
    let day = r"(?<word>[a-z]{3,9}),? (?:(?<date>[0-9]{1,2}),? (?:[0-9]{4},? )?)?(?:at )?";
    let time = r"(?<hour>[0-9]{1,2})(?::(?<minute>[0-9]{2}))?\s?(?<half>[ap]m)? \((?<zone>[^)]+)\)";
    Regex::new(&format!("resets? (?:at |on )?(?:{day})?(?:{time})?")).unwrap()
});

pub fn hit(line: Json) -> Option<LogNote> {
    line.get("isApiErrorMessage").is_true().then_some(())?;
    let (text, quota) = (error_text(line)?, line.get("quotaLimits"));
    let says = |words: &[&str]| has_any(&text, words);
    let is_throttle = says(&THROTTLE) || (says(&["api error"]) && !says(&["usage limit"]));
    ((line.get("error").is("rate_limit") || says(&SIGNS)) && !is_throttle).then_some(())?;
    let named = NAMES.iter().find(|(_, signs)| says(signs));
    let words = RESET.captures(&text);
    let name = match (quota.get("rateLimitType").text(), named) {
        ("five_hour", _) => FIVE_HOUR_LIMIT,
        (kind, _) if kind.starts_with("seven_day") => WEEKLY_LIMIT,
        (_, Some((name, _))) => name,
        // A date is given only if it is over a day away.
        _ if words.as_ref().is_some_and(|own| own.name("date").is_some()) => WEEKLY_LIMIT,
        _ => UNNAMED_LIMIT,
    };
    let wait = line.get("timestamp").timestamp_ms().and_then(|now| {
        // The first versions gave Unix seconds after a bar.
        let stated = (quota.get("resetsAt").number())
            .or_else(|| text.rsplit_once('|')?.1.trim().parse().ok())
            .or_else(|| next_time(&words?, now));
        Some(stated? - now as f64 / 1e3)
    });
    Some(LogNote::new(NoteKind::LimitHit, name.into(), 0).resetting_in(wait))
}

/// The first moment after `now_ms` that the words fit, in Unix seconds.
fn next_time(words: &regex::Captures, now_ms: i64) -> Option<f64> {
    let part = |name| Some(words.name(name)?.as_str());
    let number = |name| part(name)?.parse::<u32>().ok();
    let zone = part("zone")?;
    let is_named = |own: &&Tz| own.name().eq_ignore_ascii_case(zone);
    let zone = chrono_tz::TZ_VARIANTS.iter().find(is_named)?;
    let hour = match part("half") {
        Some(half) => number("hour")? % 12 + if half == "pm" { 12 } else { 0 },
        None => number("hour")?,
    };
    let time = NaiveTime::from_hms_opt(hour, number("minute").unwrap_or(0), 0)?;
    let fits = |day: &NaiveDate| match (part("word"), number("date")) {
        (None, _) => true,
        (Some(word), None) => word.parse::<Weekday>() == Ok(day.weekday()),
        (Some(word), Some(date)) => word
            .parse::<Month>()
            .is_ok_and(|month| (month.number_from_month(), date) == (day.month(), day.day())),
    };
    let now = DateTime::from_timestamp_millis(now_ms)?.with_timezone(zone);
    // No window is longer than a week.
    let days = now.date_naive().iter_days().take(9).filter(fits);
    let mut times = days.filter_map(|day| zone.from_local_datetime(&day.and_time(time)).latest());
    // A refusal can come in the very minute of the reset.
    let found = times.find(|at| (now - at).num_minutes() < 2)?;
    Some(found.timestamp() as f64)
}
