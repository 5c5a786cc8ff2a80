//! A date in a price file, as people type it or a spreadsheet saves it.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::{Result, bail};
use chrono::{Datelike, NaiveDate};

use crate::store::window;

/// Each is tried, so that a date with two readings is refused and not guessed at.
const FORMATS: [&str; 12] = [
    "%Y %m %d", "%y %m %d", "%Y%m%d", "%Y %B %d", "%d %B %Y", "%d %B %y", "%B %d %Y", "%B %d %y",
    "%d %m %Y", "%d %m %y", "%m %d %Y", "%m %d %y",
];
/// A reading outside these has taken the day for the year.
const YEARS: Range<i32> = 2024..2069;
const MIDNIGHT: [&str; 8] = ["0", "00", "000", "000000", "z", "00z", "000z", "utc"];

/// Every day that `cell` could mean.
pub fn readings(cell: &str) -> BTreeSet<NaiveDate> {
    if let Ok(date) = window::parse_date(cell)
        && cell.len() == "2026-08-21".len()
    {
        return BTreeSet::from([date]);
    }
    let cell = cell.to_lowercase().replace("t00:", " 00:");
    let mut parts = Vec::from_iter(cell.split(|c: char| !c.is_alphanumeric()));
    parts.retain(|part| !part.is_empty());
    // A spreadsheet gives a date the time of midnight.
    while parts.len() > 3 && parts.pop_if(|part| MIDNIGHT.contains(part)).is_some() {}
    let text = parts.join(" ");
    // The digits of a spreadsheet's serial number must not pass for a date.
    let is_whole = parts.len() == 3 || text.len() == "20260821".len();
    let read = FORMATS.map(|format| NaiveDate::parse_from_str(&text, format).ok());
    let dates = read.into_iter().flatten();
    BTreeSet::from_iter(dates.filter(|date| is_whole && YEARS.contains(&date.year())))
}

pub fn parse(cell: &str) -> Result<NaiveDate> {
    match Vec::from_iter(readings(cell))[..] {
        [date] => Ok(date),
        [one, other, ..] => bail!("{cell:?} may be {one} or {other}. Write it as one of those"),
        [] => bail!("{cell:?} is not a date. Write it as 2026-08-21, with no time"),
    }
}
