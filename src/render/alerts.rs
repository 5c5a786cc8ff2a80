//! An alert in words: whole, and cut down for a status line.

use chrono::NaiveDate;

use super::numbers::{self, plural};
use super::sentences;
use crate::answers::alerts::alert::Alert;
use crate::answers::gist::Gist;
use crate::base::escape;
use crate::signals;

/// A weekday names a day within this many.
const WEEK: i64 = 6;
const MOST_IN_STATUS: usize = 2;
/// From this relative rise, a multiple is easier to read.
const MULTIPLE_FROM: f64 = 2.0;

/// As "Thinks on 19% of responses, down from 39%, since 6 March".
pub fn sentence(alert: &Alert, today: NaiveDate) -> String {
    let sentence = sentences::of(&alert.gist, today);
    sentence.lead + &sentence.rest
}

/// As "thinking −48% since Tue".
fn brief(alert: &Gist, today: NaiveDate) -> String {
    let label = signals::find(&alert.signal).map_or(&*alert.signal, |signal| signal.label);
    let [before, after] = alert.levels();
    let size = match after / before - 1.0 {
        rise if rise >= MULTIPLE_FROM => format!("×{}", numbers::count((rise + 1.0).min(999.0))),
        change => numbers::change(change),
    };
    let is_recent = (0..=WEEK).contains(&(today - alert.since).num_days());
    format!(
        "{} {size} since {}",
        label.to_lowercase(),
        alert.since.format(if is_recent { "%a" } else { "%-d %b" })
    )
}

/// Each alert comes with the words that name its agent. `stale_days` is the age of a check that is too old to go by.
pub fn status(
    standing: &[(String, &Alert)],
    days_needed: usize,
    stale_days: Option<i64>,
    today: NaiveDate,
) -> String {
    let mut parts = Vec::from_iter(
        standing
            .iter()
            .rev()
            .take(MOST_IN_STATUS)
            .map(|(agent, alert)| agent.clone() + &brief(&alert.gist, today)),
    );
    parts.extend(
        (standing.len() > MOST_IN_STATUS)
            .then(|| format!("+{} more", standing.len() - MOST_IN_STATUS)),
    );
    let text = match (stale_days, days_needed) {
        _ if !parts.is_empty() => parts.join(", "),
        (Some(_), _) => "coalmine".into(),
        (None, 0) => "no alert".into(),
        (None, days) => format!("learning, {} to go", plural(days as f64, "day")),
    };
    let age =
        stale_days.map(|days| format!(" (stale: checked {} ago)", plural(days as f64, "day")));
    escape::terminal(&(text + &age.unwrap_or_default()))
}
