//! Numbers and names as people read them.

use chrono::{Datelike, NaiveDate};

use crate::signals::{Definition, SIGNATURE_UNIT, Scale};

/// Names come from logs and can be of any length, but a table cell cannot.
const NAME_CHARS: usize = 60;
const BAR_CELLS: u8 = 20;
const MISSING: &str = "n/a";

pub fn name(text: &str) -> String {
    crate::base::text::one_line(text, NAME_CHARS)
}

/// A whole number with thousands separators.
pub fn count(value: f64) -> String {
    grouped(value, 0)
}

pub fn grouped(value: f64, decimals: usize) -> String {
    let text = format!("{:.decimals$}", value.abs());
    let (whole, fraction) = text.split_at(text.find('.').unwrap_or(text.len()));
    let groups: Vec<_> = whole
        .as_bytes()
        .rchunks(3)
        .rev()
        .map(String::from_utf8_lossy)
        .collect();
    let is_negative = value < 0.0 && text.bytes().any(|digit| (b'1'..=b'9').contains(&digit));
    format!(
        "{}{}{fraction}",
        if is_negative { "−" } else { "" },
        groups.join(",")
    )
}

/// About three significant digits.
pub(super) fn number(value: Option<f64>) -> String {
    let Some(value) = value else {
        return MISSING.into();
    };
    match value.abs() {
        0.0 => "0".into(),
        1e9.. => number(Some(value / 1e9)) + "B",
        1e6.. => number(Some(value / 1e6)) + "M",
        1e5.. => number(Some(value / 1e3)) + "K",
        100.0.. => grouped(value, 0),
        10.0.. => grouped(value, 1),
        _ => grouped(value, 2),
    }
}

/// A share from 0 to 1. It never rounds to all or nothing unless it is.
pub(super) fn percent(share: Option<f64>, decimals: Option<usize>) -> String {
    let Some(share) = share else {
        return MISSING.into();
    };
    let decimals = decimals.unwrap_or(1);
    let step = 10_f64.powi(-(decimals as i32));
    match share * 100.0 {
        0.0 => "0%".into(),
        100.0 => "100%".into(),
        small if small > 0.0 && small < step => format!("<{}%", grouped(step, decimals)),
        large if large < 100.0 => grouped(large.min(100.0 - step), decimals) + "%",
        above => grouped(above, decimals) + "%",
    }
}

/// A signal's level, to about two digits.
pub(super) fn level(value: f64, scale: Scale) -> String {
    match scale {
        Scale::Share => percent(
            Some(value),
            Some(usize::from(!(0.0995..=0.9).contains(&value))),
        ),

        _ if (10.0..1e5).contains(&value) => count(value),
        _ => number(Some(value)),
    }
}

/// The names of the two units are stored and in JSON, so only here are they put plainly.
pub(super) fn thinking_unit(unit: &str) -> &'static str {
    if unit == SIGNATURE_UNIT {
        "characters of encrypted thinking"
    } else {
        "tokens of thinking"
    }
}

/// As "Thinking after a prompt".
pub(super) fn label(signal: &Definition, part: Option<&str>) -> String {
    match part {
        Some(part) if signal.has_separate_parts => format!("{} {part}", signal.label),
        Some(SIGNATURE_UNIT) => format!("{} (encrypted)", signal.label),
        _ => signal.label.into(),
    }
}

/// As "Thinks on 19% of responses". `part` is one of the signal's parts or units.
pub(super) fn sentence(signal: &Definition, value: f64, part: Option<&str>) -> String {
    let with = |figure: &str| signal.sentence.replace("{}", figure);
    match (level(value, signal.scale), part) {
        (figure, Some(part)) if signal.has_separate_parts => format!("{} {part}", with(&figure)),
        (figure, Some(unit)) => with(&format!("{figure} {}", thinking_unit(unit))),
        (figure, None) => with(&figure),
    }
}

/// What follows a level, as "of responses".
pub(super) fn unit(signal: &Definition, part: Option<&str>) -> String {
    match part {
        Some(part) if signal.has_separate_parts => format!("{} {part}", signal.unit),
        Some(unit) => format!("{} {}", thinking_unit(unit), signal.unit),
        None => signal.unit.into(),
    }
}

/// As "6 March", with the year unless it is that of `latest`.
pub(super) fn day(day: NaiveDate, latest: NaiveDate) -> String {
    day.format(if day.year() == latest.year() {
        "%-d %B"
    } else {
        "%-d %B %Y"
    })
    .to_string()
}

pub(super) fn usd(amount: f64) -> String {
    let text = grouped(amount, 2);
    text.strip_prefix('−')
        .map_or_else(|| format!("${text}"), |size| format!("−${size}"))
}

/// A relative change, with its sign.
pub(super) fn change(change: f64) -> String {
    match (change * 100.0).round() {
        0.0 => "0%".into(),
        100_000.0.. => "over ×1,000".into(),
        1000.0.. => format!("×{}", count(change + 1.0)),
        rise @ 1.0.. => format!("+{}%", count(rise)),
        fall => count(fall) + "%",
    }
}

pub(super) fn p_value(p: Option<f64>) -> String {
    match p {
        None => "too few days to test".into(),
        Some(..0.001) => "p < 0.001".into(),
        // Cut and not rounded, so that 0.0496 does not read as 0.050.
        Some(p @ ..0.1) => format!("p = {:.3}", (p * 1000.0 + 1e-9).floor() / 1000.0),
        Some(p) => format!("p = {p:.2}"),
    }
}

pub(super) fn plural(amount: f64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        count(amount),
        if amount.round() == 1.0 { "" } else { "s" }
    )
}

pub(super) fn duration(minutes: f64) -> String {
    match minutes {
        2880.0.. => plural(minutes / 1440.0, "day"),
        120.0.. => plural(minutes / 60.0, "hour"),
        1.0.. => plural(minutes, "minute"),
        _ => plural(minutes * 60.0, "second"),
    }
}

pub(super) fn bar(value: Option<f64>, largest: Option<f64>, cells: Option<u8>) -> String {
    let cells = f64::from(cells.unwrap_or(BAR_CELLS));
    let share = value
        .zip(largest)
        .map_or(0.0, |(value, largest)| value / largest);
    if share > 0.0 {
        "█".repeat((share * cells).round().clamp(1.0, cells) as usize)
    } else {
        String::new()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_keep_their_meaning_when_rounded() {
        assert_eq!(
            [1_880_793_938.0, 1474.19, 21.04, 0.256].map(|value| number(Some(value))),
            ["1.88B", "1,474", "21.0", "0.26"]
        );
        assert_eq!(
            [0.99999, 1.0, 0.00001, 0.049].map(|share| percent(Some(share), None)),
            ["99.9%", "100%", "<0.1%", "4.9%"]
        );
        assert_eq!([-0.697, 0.001, 1.5].map(change), ["−70%", "0%", "+150%"]);
        assert_eq!(
            [0.0496, 0.0002, 0.5].map(|p| p_value(Some(p))),
            ["p = 0.049", "p < 0.001", "p = 0.50"]
        );
    }
}
