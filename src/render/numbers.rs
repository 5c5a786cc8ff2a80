//! Numbers as people read them.

const BAR_CELLS: u8 = 20;
const MISSING: &str = "n/a";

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
pub fn number(value: Option<f64>) -> String {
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
pub fn percent(share: Option<f64>, decimals: Option<usize>) -> String {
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

/// A signal's level, to about two digits. `scale` is as its JSON spells it.
pub fn level(value: Option<f64>, scale: &str) -> String {
    match value {
        Some(share) if scale == "share" => {
            percent(value, Some(usize::from(!(0.0995..=0.9).contains(&share))))
        }
        Some(amount) if scale == "usd" && amount < 10.0 => usd(amount),
        Some(amount) if scale == "usd" => dollars(amount),
        Some(whole @ 10.0..1e5) => count(whole),
        _ => number(value),
    }
}

pub fn usd(amount: f64) -> String {
    let text = grouped(amount, 2);
    text.strip_prefix('−')
        .map_or_else(|| format!("${text}"), |size| format!("−${size}"))
}

/// An estimate, whose cents would mean nothing.
pub fn dollars(amount: f64) -> String {
    match amount {
        ..1.0 => usd(amount),
        _ => format!("${}", count(amount)),
    }
}

/// A relative change, with its sign.
pub fn change(change: f64) -> String {
    match (change * 100.0).round() {
        0.0 => "0%".into(),
        100_000.0.. => "over ×1,000".into(),
        1000.0.. => format!("×{}", count(change + 1.0)),
        rise @ 1.0.. => format!("+{}%", count(rise)),
        fall => count(fall) + "%",
    }
}

pub fn p_value(p: Option<f64>) -> String {
    match p {
        None => "too few days to test".into(),
        Some(..0.001) => "p < 0.001".into(),
        // Cut and not rounded, so that 0.0496 does not read as 0.050.
        Some(p @ ..0.1) => format!("p = {:.3}", (p * 1000.0 + 1e-9).floor() / 1000.0),
        Some(p) => format!("p = {p:.2}"),
    }
}

pub fn plural(amount: f64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        count(amount),
        if amount.round() == 1.0 { "" } else { "s" }
    )
}

pub fn duration(minutes: f64) -> String {
    match minutes {
        2880.0.. => plural(minutes / 1440.0, "day"),
        120.0.. => plural(minutes / 60.0, "hour"),
        1.0.. => plural(minutes, "minute"),
        _ => plural(minutes * 60.0, "second"),
    }
}

pub fn bar(value: Option<f64>, largest: Option<f64>, cells: Option<u8>) -> String {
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
