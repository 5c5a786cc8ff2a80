//! The span of local days that a command looks at.

use std::fmt;
use std::ops::RangeInclusive;

use anyhow::{Context, Result, bail};
use chrono::{DateTime, NaiveDate, NaiveDateTime};
use chrono_tz::Tz;

use crate::base::columns::Timestamp;

/// Stand for an open end. Timestamps outside these years are refused when they are read.
const EARLIEST: NaiveDate = NaiveDate::from_ymd_opt(1900, 1, 1).unwrap();
const LATEST: NaiveDate = NaiveDate::from_ymd_opt(2300, 1, 1).unwrap();

/// Both ends are inclusive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub first: Option<NaiveDate>,
    pub last: Option<NaiveDate>,
    pub zone: Tz,
}

impl Window {
    pub fn all(zone: Tz) -> Self {
        Self {
            first: None,
            last: None,
            zone,
        }
    }

    pub fn bounds(&self) -> (NaiveDate, NaiveDate) {
        (
            self.first.unwrap_or(EARLIEST).max(EARLIEST),
            self.last.unwrap_or(LATEST).min(LATEST),
        )
    }

    /// Its first and last millisecond. `None` if it has no bound.
    pub fn times(&self) -> Option<RangeInclusive<i64>> {
        // A zone may skip its midnight, but none has two changes in a day.
        let start_of = |day: NaiveDate| {
            let hours = (0..24).filter_map(|hour| day.and_hms_opt(hour, 0, 0));
            let mut times = hours.filter_map(|time| time.and_local_timezone(self.zone).earliest());
            Some(times.next()?.timestamp_millis())
        };
        self.first.or(self.last)?;
        let (first, last) = self.bounds();
        Some(start_of(first)?..=start_of(last.succ_opt()?)? - 1)
    }

    pub fn contains(&self, day: NaiveDate) -> bool {
        let (first, last) = self.bounds();
        (first..=last).contains(&day)
    }

    /// Fails unless one of `days`, which are in order, is in the window. `what` names their source.
    pub fn require_any<'a>(
        &self,
        days: impl IntoIterator<Item = &'a NaiveDate>,
        what: &str,
    ) -> Result<()> {
        let days: Vec<_> = days.into_iter().collect();
        if let (Some(first), Some(last)) = (days.first(), days.last())
            && !days.iter().any(|day| self.contains(**day))
        {
            bail!(
                "nothing in the window ({self}). The {what} cover {first} to {last}: \
                 try --window all, or --since and --until"
            );
        }
        Ok(())
    }
}

impl fmt::Display for Window {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match (self.first, self.last) {
            (Some(first), Some(last)) => write!(out, "{first} to {last}"),
            (Some(first), None) => write!(out, "from {first}"),
            (None, Some(last)) => write!(out, "up to {last}"),
            (None, None) => write!(out, "all dates"),
        }
    }
}

pub fn local(at: Timestamp, zone: Tz) -> NaiveDateTime {
    DateTime::from_timestamp_millis(at.0)
        .unwrap_or_default()
        .with_timezone(&zone)
        .naive_local()
}

pub fn parse_date(text: &str) -> Result<NaiveDate> {
    let format = match text.len() {
        8 if text.bytes().all(|byte| byte.is_ascii_digit()) => "%Y%m%d",
        _ => "%Y-%m-%d",
    };
    let date = NaiveDate::parse_from_str(text, format)
        .ok()
        .filter(|date| (EARLIEST..=LATEST).contains(date));
    date.with_context(|| format!("{text} is not a date. Write it as 2026-05-01 or 20260501"))
}

pub fn parse_zone(text: &str) -> Result<Tz> {
    let known = chrono_tz::TZ_VARIANTS
        .into_iter()
        .find(|zone| zone.name().eq_ignore_ascii_case(text));
    known.with_context(|| {
        format!("{text} is not a time zone. Use an IANA name, such as UTC or Europe/Berlin")
    })
}
