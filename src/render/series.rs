//! A signal's days as text, for a bug report: a calendar of its values, and the versions on each side.

use std::collections::BTreeMap;

use chrono::{Datelike, NaiveDate, Weekday};
use serde::Serialize;

use super::lists::heaviest;
use super::numbers::{self, count, name};
use super::story_charts::thin_below;
use crate::answers::daily::{SignalDay, SignalDays};
use crate::judge::result::Change;
use crate::judge::stats::median;
use crate::judge::work::UNKNOWN;

/// A longer series keeps the weeks that are nearest to its step, or to its end.
const MOST_WEEKS: usize = 16;
const MODELS_NAMED: usize = 3;

#[derive(Serialize)]
pub(super) struct Calendar {
    /// Each Monday, with the text of its seven days. It holds no text from the logs.
    weeks: Vec<(NaiveDate, [String; 7])>,
    weeks_left_out: usize,
    has_thin_days: bool,
    /// As "120 responses".
    median_sample: String,
}

/// The days from `since` to `until` are starred.
pub(super) fn calendar(
    all: &SignalDays,
    since: NaiveDate,
    until: Option<NaiveDate>,
) -> Option<Calendar> {
    let (mut weeks, thin_below) = (BTreeMap::<_, [String; 7]>::new(), thin_below(&all.days));
    for of in &all.days {
        let mut text = numbers::level(of.value, all.signal.scale);
        if of.sample < thin_below {
            text = format!("({text})");
        }
        let is_changed = since <= of.day && until.is_none_or(|until| of.day <= until);
        text.push(if is_changed { '*' } else { ' ' });
        let monday = of.day.week(Weekday::Mon).checked_first_day()?;
        weeks.entry(monday).or_default()[of.day.weekday().num_days_from_monday() as usize] = text;
    }
    let (mut weeks, end) = (Vec::from_iter(weeks), until.unwrap_or(all.days.last()?.day));
    let weeks_left_out = weeks.len().saturating_sub(MOST_WEEKS);
    weeks.sort_by_key(|(monday, _)| (*monday - since).abs().min((*monday - end).abs()));
    weeks.truncate(MOST_WEEKS);
    weeks.sort();
    let sample = median(&Vec::from_iter(all.days.iter().map(|of| of.sample)))?;
    Some(Calendar {
        has_thin_days: weeks
            .iter()
            .flat_map(|of| &of.1)
            .any(|text| text.starts_with('(')),
        weeks,
        weeks_left_out,
        median_sample: format!("{} {}", count(sample), all.signal.sample),
    })
}

/// Before the change and during it, as "claude-opus-4-6; CLI 2.1.50 to 2.1.68".
pub(super) fn versions(all: &SignalDays, change: &Change) -> [String; 2] {
    [false, true].map(|is_after| {
        let is_own = |of: &&SignalDay| {
            (change.compared[0]..=change.compared[1]).contains(&of.day)
                && (of.day >= change.since) == is_after
        };
        let days = Vec::from_iter(all.days.iter().filter(is_own));
        let samples = days.iter().map(|of| (name(&of.model), of.sample));
        let models = heaviest(samples, MODELS_NAMED);
        let known = days.iter().filter(|of| of.cli_version != UNKNOWN);
        let known = Vec::from_iter(known.map(|of| name(&of.cli_version)));
        let cli = match known.first().zip(known.last()) {
            Some((first, last)) if first == last => format!("; CLI {first}"),
            Some((first, last)) => format!("; CLI {first} to {last}"),
            None => String::new(),
        };
        models.join(", ") + &cli
    })
}
