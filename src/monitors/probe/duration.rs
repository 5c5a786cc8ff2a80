//! Lengths of time as people type them.

use std::time::Duration;

/// Keeps every deadline far from what the clock can hold.
const LONGEST: Duration = Duration::from_secs(366 * 24 * 3600);

/// A bare number is seconds.
pub fn parse(text: &str) -> Result<Duration, &'static str> {
    let text = text.trim();
    let parsed = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        // To humantime that is months, which nobody means here.
        Err(_) if text.contains('M') => None,
        Err(_) => humantime::parse_duration(text).ok(),
    };
    let advice = "write seconds (90) or a number and a unit (500ms, 3m, 2h), up to a year";
    parsed.filter(|duration| *duration <= LONGEST).ok_or(advice)
}

pub fn parse_positive(text: &str) -> Result<Duration, &'static str> {
    Some(parse(text)?)
        .filter(|duration| *duration >= Duration::from_millis(1))
        .ok_or("it must be at least 1ms")
}

/// The header is seconds or a date.
pub fn of_retry_after(value: &str) -> Option<Duration> {
    let until = |date: chrono::DateTime<_>| date.to_utc() - chrono::Utc::now();
    let wait = match chrono::DateTime::parse_from_rfc2822(value.trim()) {
        Ok(date) => until(date).to_std().unwrap_or_default(),
        Err(_) => Duration::try_from_secs_f64(value.trim().parse().ok()?).ok()?,
    };
    Some(wait.min(LONGEST))
}

#[test]
fn retry_after_is_seconds_or_a_date() {
    assert_eq!(of_retry_after("2"), Some(Duration::from_secs(2)));
    assert_eq!(of_retry_after("-1"), None);
    let dates = [
        "Wed, 21 Oct 2015 07:28:00 GMT",
        "Sat, 01 Jan 2400 00:00:00 GMT",
    ];
    assert_eq!(
        dates.map(of_retry_after),
        [Duration::ZERO, LONGEST].map(Some)
    );
}

#[test]
fn bare_numbers_are_seconds_and_nonsense_is_refused() {
    let parsed = ["90", "0.5", "500ms", "1m 30s", "0"].map(|text| parse(text).unwrap());
    assert_eq!(
        parsed,
        [90_000, 500, 500, 90_000, 0].map(Duration::from_millis)
    );
    for text in ["", "soon", "-1", "nan", "inf", "1e30", "3M", "999years"] {
        assert!(parse(text).is_err(), "{text}");
    }
    assert!(parse_positive("0").is_err());
}
