//! One probe's days through the judge.

use chrono::NaiveDate;
use serde::Serialize;

use super::cycle::Cycle;
use super::uptime::{self, Span};
use crate::answers::health::{Health, HealthDay, Inflection};
use crate::base::columns::result_row;
use crate::judge::assessment::Assessment;
use crate::judge::probes;
use crate::judge::result::{Change, Reason, State, Verdict, VersionChange};
use crate::judge::samples::{Samples, WEEK};
use crate::judge::scan;
use crate::judge::stats::median;
use crate::judge::work::{Cell, UNKNOWN};

result_row! {
    #[derive(Debug, Serialize)]
    pub struct ProbeDay {
        #[serde(skip)]
        probe: String,
        day: NaiveDate,
        records: i64,
        median_ms: Option<f64>,
        uptime: Option<f64>,
    }
}

/// Uptime and latency over some days.
#[derive(Debug, Serialize)]
pub struct Stretch {
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub uptime: Option<f64>,
    /// The median of the daily medians.
    pub typical_ms: Option<f64>,
}

#[derive(Debug, Serialize)]
pub struct Judged {
    pub verdict: Verdict,
    pub reason: Reason,
    /// Of the change that a regression verdict is about.
    pub state: Option<State>,
    pub recovered_on: Option<NaiveDate>,
    pub active_days_needed: usize,
    /// The gravest first.
    pub changes: Vec<Change>,
    pub inflection: Option<Inflection>,
    /// The two sides of `inflection`.
    pub before: Option<Stretch>,
    pub after: Option<Stretch>,
    pub latest: Option<Stretch>,
    pub breaks: Vec<Inflection>,
    pub coincides_with: Vec<VersionChange>,
    pub version_changes: Vec<VersionChange>,
    pub health: Vec<HealthDay>,
}

/// One for each day and release, in order.
fn cells(cycles: &[Cycle]) -> Vec<Cell> {
    let mut cells: Vec<Cell> = Vec::new();
    for cycle in cycles {
        let release = cycle.release.as_deref().unwrap_or(UNKNOWN);
        let mut of_day = cells
            .iter_mut()
            .rev()
            .take_while(|cell| cell.day == cycle.day);
        match of_day.find(|cell| cell.cli_version == release) {
            Some(cell) => cell.responses += 1,
            None => cells.push(Cell {
                cell: cells.len() as i64,
                day: cycle.day,
                cli_version: release.into(),
                is_measured: true,
                responses: 1,
                ..Cell::default()
            }),
        }
    }
    cells
}

pub(super) fn judge(
    cycles: &[Cycle],
    spans: &[Span],
    days: &[ProbeDay],
    health: Health,
    given: Option<NaiveDate>,
) -> Judged {
    let cells = cells(cycles);
    let (mut samples, mut latencies) = (Samples::empty(&cells), Vec::new());
    for day in days {
        if let Some(cell) = cells.iter().find(|cell| cell.day == day.day) {
            latencies.extend(day.median_ms.map(|median| (cell, median)));
            day.uptime
                .into_iter()
                .for_each(|uptime| probes::add_uptime(&mut samples, cell, uptime));
        }
    }
    probes::add_latencies(&mut samples, &latencies);
    let subject = probes::subject();
    let assessment = Assessment::new(&subject, &samples, &probes::own_noise(&samples), given);
    let (causes, headline) = (&assessment.causes, assessment.outcome.headline.as_ref());
    let tracks = Vec::from_iter(
        subject
            .signals
            .iter()
            .map(|signal| causes.track(signal.id).clone()),
    );
    let breaks = if assessment.days_needed > 0 {
        Vec::new()
    } else {
        health.breaks(&tracks, causes, given)
    };
    let inflection = health.inflection(
        &breaks,
        headline.map(|change| change.since),
        given,
        |date| {
            let each = tracks.iter().filter_map(|track| {
                scan::p_value_at(
                    track,
                    &causes.persistence,
                    samples.index_of(date),
                    given.is_none(),
                )
            });
            each.reduce(f64::min)
        },
    );
    let stretch = |first_day: NaiveDate, last_day: NaiveDate| {
        let is_inside = |day: NaiveDate| (first_day..=last_day).contains(&day);
        let medians = days
            .iter()
            .filter(|day| is_inside(day.day))
            .filter_map(|day| day.median_ms);
        let typical_ms = median(&Vec::from_iter(medians));
        let checks = cycles.iter().filter(|cycle| is_inside(cycle.day));
        Stretch {
            first_day,
            last_day,
            uptime: uptime::share_of_days(spans.iter().filter(|span| is_inside(span.day)))
                .or_else(|| uptime::share(checks.map(|cycle| (cycle, &0)))),
            typical_ms,
        }
    };
    let coincides_with = headline.map_or(Vec::new(), |change| change.coincides_with.clone());
    let (verdict, reason) = match (assessment.outcome.verdict, assessment.outcome.reason) {
        (_, Reason::Regression) if !coincides_with.is_empty() => {
            (Verdict::ConfirmedRegression, Reason::Regression)
        }
        // The date splits another probe's days, and not this one's.
        (_, _) if inflection.is_none() => (Verdict::Inconclusive, Reason::TooLittleData),
        (verdict, Reason::NoBreak) if inflection.as_ref().is_some_and(Inflection::is_too_small) => {
            (verdict, Reason::TooSmall)
        }
        outcome => outcome,
    };
    let judged = headline.filter(|_| verdict != Verdict::Holding);
    let latest = &samples.days[samples.days.len().saturating_sub(WEEK)..];
    Judged {
        verdict,
        reason,
        state: judged.map(|change| change.state),
        recovered_on: judged.and_then(|change| change.recovered_on),
        active_days_needed: assessment.days_needed,
        before: inflection
            .as_ref()
            .map(|at| stretch(at.before.first_day, at.before.last_day)),
        after: inflection
            .as_ref()
            .map(|at| stretch(at.after.first_day, at.after.last_day)),
        latest: latest
            .first()
            .zip(latest.last())
            .map(|(&first, &last)| stretch(first, last)),
        version_changes: assessment.arrivals.changes(),
        changes: assessment.changes,
        health: health.days,
        inflection,
        breaks,
        coincides_with,
    }
}
