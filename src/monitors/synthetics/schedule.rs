//! An arm's cron schedule, held to what GitHub Actions accepts.

use anyhow::{Result, anyhow, ensure};
use chrono::{DateTime, TimeDelta};
use croner::Cron;
use croner::parser::CronParser;
use regex::regex;

pub const DEFAULT: &str = "0 */6 * * *";
const ADVICE: &str =
    "write five fields (minute, hour, day, month, weekday), such as \"0 */6 * * *\"";

/// GitHub runs no workflow more often.
const SHORTEST_GAP: TimeDelta = TimeDelta::minutes(5);

pub struct Schedule {
    pub text: String,
    cron: Cron,
}

impl Schedule {
    pub fn parse(text: &str) -> Result<Self> {
        // The parser also knows @daily, L, W and #, which GitHub does not.
        let field = regex!("^([-0-9*/,]|[A-Za-z]{3})+$");
        let fields: Vec<&str> = text.split_whitespace().collect();
        let text = fields.join(" ");
        ensure!(
            fields.len() == 5 && fields.iter().all(|text| field.is_match(text)),
            "{text:?} is not a cron schedule; {ADVICE}"
        );
        let parser = CronParser::builder().sloppy_ranges(true).build();
        let cron = parser
            .parse(&text)
            .map_err(|error| anyhow!("{text:?} is not a cron schedule ({error}); {ADVICE}"))?;
        ensure!(
            cron.iter_after(DateTime::UNIX_EPOCH).next().is_some(),
            "{text:?} never comes round; check its day and month"
        );
        Ok(Self { text, cron })
    }

    /// Limits that matter only once the schedule goes into a workflow.
    pub fn ensure_fits_github(&self) -> Result<()> {
        let text = &self.text;
        // Enough to wrap round the hour, whatever the list of minutes.
        ensure!(
            self.gaps(60).iter().all(|gap| *gap >= SHORTEST_GAP),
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
    pub fn suited_thresholds(&self) -> (u32, u32, i64) {
        let mut gaps = self.gaps(24);
        gaps.sort();
        let usual = *gaps.get(gaps.len() / 2).unwrap_or(&TimeDelta::days(1));
        let (open_after, close_after) = match usual.num_minutes() {
            ..=15 => (3, 3),
            16..=60 => (2, 2),
            61..=720 => (1, 2),
            _ => (1, 1),
        };
        let reopen_hours = (4 * usual.num_hours()).clamp(24, 30 * 24);
        (open_after, close_after, reopen_hours)
    }

    /// The times between its first runs.
    fn gaps(&self, count: usize) -> Vec<TimeDelta> {
        let times = Vec::from_iter(self.cron.iter_after(DateTime::UNIX_EPOCH).take(count + 1));
        times.windows(2).map(|pair| pair[1] - pair[0]).collect()
    }
}

#[test]
fn only_what_github_runs_is_a_schedule() {
    let fits = |text| Schedule::parse(text).unwrap().ensure_fits_github().is_ok();
    let odd = " 5/15  8-18 * JAN-jun mon,WED ";
    for good in [DEFAULT, odd, "*/5 * * * *", "0 0 29 2 *"] {
        assert!(fits(good), "{good}");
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
        assert!(!fits(unfit), "{unfit}");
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
