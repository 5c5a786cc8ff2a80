//! An arm's cron schedule, held to what GitHub Actions accepts.

use std::sync::LazyLock;

use anyhow::{Context, Result, anyhow, ensure};
use chrono::{DateTime, TimeDelta, Utc};
use croner::Cron;
use croner::parser::CronParser;
use regex::Regex;

const DEFAULT: &str = "0 */6 * * *";
const ADVICE: &str =
    "write five fields (minute, hour, day, month, weekday), such as \"0 */6 * * *\"";

/// GitHub runs no workflow more often.
const SHORTEST_GAP: TimeDelta = TimeDelta::minutes(5);

#[derive(Clone)]
pub struct Schedule {
    pub text: String,
    cron: Cron,
}

impl Schedule {
    pub fn parse(text: &str) -> Result<Self> {
        // The parser also knows @daily, L, W and #, which GitHub does not.
        static FIELD: LazyLock<Regex> =
            LazyLock::new(|| Regex::new("^([-0-9*/,]|[A-Za-z]{3})+$").unwrap());
        let fields: Vec<&str> = text.split_whitespace().collect();
        let text = fields.join(" ");
        ensure!(
            fields.len() == 5 && fields.iter().all(|field| FIELD.is_match(field)),
            "{text:?} is not a cron schedule; {ADVICE}"
        );
        let cron = (CronParser::builder()
            .sloppy_ranges(true)
            .build()
            .parse(&text))
        .map_err(|error| anyhow!("{text:?} is not a cron schedule ({error}); {ADVICE}"))?;
        let schedule = Self { text, cron };
        let first = schedule.times().next();
        first.with_context(|| {
            format!(
                "{:?} never comes round; check its day and month",
                schedule.text
            )
        })?;
        Ok(schedule)
    }

    pub fn every_six_hours() -> Result<Self> {
        Self::parse(DEFAULT)
    }

    /// Limits that matter only once the schedule goes into a workflow.
    pub(super) fn ensure_fits_github(&self) -> Result<()> {
        let text = &self.text;
        // Enough to wrap round the hour, whatever the list of minutes.
        let times: Vec<_> = self.times().take(61).collect();
        ensure!(
            times
                .windows(2)
                .all(|pair| pair[1] - pair[0] >= SHORTEST_GAP),
            "the schedule {text:?} has runs under 5 minutes apart, which GitHub does not allow"
        );
        let weekdays = text.rsplit(' ').next().unwrap_or_default();
        ensure!(
            !weekdays.contains('7'),
            "the schedule {text:?} has weekday 7; GitHub writes Sunday as 0"
        );
        Ok(())
    }

    /// The failed runs in a row that open an issue, the passes that close it, and the hours in which
    /// it is reopened. An outage is told of within about an hour, or else at the first run that meets it.
    pub(super) fn suited_thresholds(&self) -> (u32, u32, i64) {
        let times = Vec::from_iter(self.times().take(25));
        let mut gaps = Vec::from_iter(times.windows(2).map(|pair| pair[1] - pair[0]));
        gaps.sort();
        let usual = gaps
            .get(gaps.len() / 2)
            .copied()
            .unwrap_or(TimeDelta::days(1));
        let (open_after, close_after) = match usual.num_minutes() {
            ..=15 => (3, 3),
            16..=60 => (2, 2),
            61..=720 => (1, 2),
            _ => (1, 1),
        };
        (
            open_after,
            close_after,
            (4 * usual.num_hours()).clamp(24, 30 * 24),
        )
    }

    fn times(&self) -> impl Iterator<Item = DateTime<Utc>> {
        self.cron.iter_after(DateTime::UNIX_EPOCH)
    }
}

#[test]
fn only_what_github_runs_is_a_schedule() {
    for good in [
        DEFAULT,
        " 5/15  8-18 * JAN-jun mon,WED ",
        "*/5 * * * *",
        "0 0 29 2 *",
    ] {
        Schedule::parse(good).unwrap().ensure_fits_github().unwrap();
    }
    for bad in [
        "",
        "@daily",
        "0 0 * *",
        "0 0 0 * * *",
        "61 * * * *",
        "*/0 * * * *",
        "0 0 L * *",
        "0 0 30 2 *",
    ] {
        assert!(Schedule::parse(bad).is_err(), "{bad}");
    }
    for unfit in ["* * * * *", "0,58 * * * *", "0 0 * * 7"] {
        assert!(
            Schedule::parse(unfit)
                .unwrap()
                .ensure_fits_github()
                .is_err(),
            "{unfit}"
        );
    }
}

#[test]
fn a_frequent_schedule_can_wait_for_more_runs() {
    for (cron, suited) in [
        ("*/5 8-18 * * 1-5", (3, 3, 24)),
        ("7 * * * *", (2, 2, 24)),
        (DEFAULT, (1, 2, 24)),
        ("0 9 * * *", (1, 1, 96)),
    ] {
        assert_eq!(Schedule::parse(cron).unwrap().suited_thresholds(), suited);
    }
}
