//! Model names as OpenAI, Bedrock and gateways spell them.

use chrono::NaiveDate;

/// Names match exactly, but for a provider and a date.
pub fn key(name: &str) -> Option<String> {
    let name = name.rsplit('/').next()?.rsplit("openai.").next()?;
    let is_o_series = matches!(
        name.as_bytes(),
        [b'o', b'1'..=b'9'] | [b'o', b'1'..=b'9', b'-', ..]
    );
    (name.starts_with("gpt-") || is_o_series).then_some(())?;
    let date_at = name.len().checked_sub("-2026-01-01".len());
    let dated = date_at.and_then(|at| name.split_at_checked(at));
    let dated = dated.filter(|(_, date)| NaiveDate::parse_from_str(date, "-%Y-%m-%d").is_ok());
    Some(dated.map_or(name, |(name, _)| name).to_owned())
}
