//! The daily health score, for sessions and probes alike. The scores and the date that best parts
//! them come from queries. Its breaks are the judge's changes, in the score's own unit.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use chrono::NaiveDate;
use serde::Serialize;

use super::cause::Causes;
use super::change::Change;
use super::judgement::{Focus, Judgement};
use super::search::scan;
use super::stats::mean;
use crate::base::columns::result_row;
use crate::store::tables::engine::Engine;

const ALL_DAYS: RangeInclusive<NaiveDate> = NaiveDate::MIN..=NaiveDate::MAX;

result_row! {
    #[derive(Debug, Serialize)]
    pub struct HealthDay {
        #[serde(skip)]
        series: String,
        day: NaiveDate,
        score: f64,
    }
}

result_row! {
    struct Candidate {
        series: String,
        day: NaiveDate,
        method: String,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Argmax,
    MedianSplit,
    Given,
}

#[derive(Clone, Debug, Serialize)]
pub struct Inflection {
    /// The first day after the break.
    pub date: NaiveDate,
    pub method: Method,
    pub gap_sigma: f64,
    pub p_value: Option<f64>,
    pub is_worse: bool,
    pub is_significant: bool,
    /// A 95% interval for the date.
    pub earliest: NaiveDate,
    pub latest: NaiveDate,
    pub before: Period,
    pub after: Period,
}

#[derive(Clone, Debug, Serialize)]
pub struct Period {
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    pub active_days: usize,
    pub mean_score: f64,
}

/// What the queries give for one series.
#[derive(Default)]
pub struct Scores {
    /// In order.
    days: Vec<HealthDay>,
    candidate: Option<Candidate>,
}

#[derive(Debug, Serialize)]
pub struct Health {
    /// The break that is nearest to the leading change, or else the query's best date.
    pub inflection: Option<Inflection>,
    /// In order.
    pub breaks: Vec<Inflection>,
    #[serde(rename = "health")]
    pub days: Vec<HealthDay>,
}

/// One for each series in the `health` table. A `given` date has to split them.
pub fn read(tables: &Engine, given: Option<NaiveDate>) -> Result<BTreeMap<String, Scores>> {
    let mut rows: Vec<HealthDay> = tables.rows("health")?;
    rows.sort_by_key(|row| row.day);
    if let (Some(date), Some(first), Some(last)) = (given, rows.first(), rows.last()) {
        let (first, last) = (first.day, last.day);
        ensure!(
            first < date && date <= last,
            "--split {date} needs active days on both sides, and there are some only from {first} to {last}"
        );
    }
    let mut all = BTreeMap::<String, Scores>::new();
    for row in rows {
        all.entry(row.series.clone()).or_default().days.push(row);
    }
    for candidate in tables.rows::<Candidate>("inflection")? {
        let scores = all.entry(candidate.series.clone()).or_default();
        scores.candidate = Some(candidate);
    }
    Ok(all)
}

impl Health {
    /// `signals` are those that the judge tests for this score, which is of the work in `shown`.
    pub fn new(scores: Scores, judgement: &Judgement, signals: &[&str], shown: Focus) -> Self {
        let changes = signals
            .iter()
            .flat_map(|signal| judgement.steps_of(signal, shown.model));
        let breaks = changes.flat_map(|change| scores.breaks(change, judgement.given));
        let mut breaks = Vec::from_iter(breaks.flatten());
        breaks.sort_by_key(|found| (found.date, found.is_worse));
        breaks.dedup_by_key(|found| (found.date, found.is_worse));
        let headline = judgement.conclusion.headline.as_ref();
        let distance = |at: &Inflection| headline.map(|change| (at.date - change.since).abs());
        let nearest = breaks.iter().min_by(|a, b| {
            let larger_first = b.gap_sigma.total_cmp(&a.gap_sigma);
            distance(a).cmp(&distance(b)).then(larger_first)
        });
        Self {
            inflection: nearest
                .cloned()
                .or_else(|| scores.best_date(shown.causes, signals, judgement.given)),
            breaks,
            days: scores.days,
        }
    }
}

impl Scores {
    /// A change's start, and its recovery.
    fn breaks(&self, change: &Change, given: Option<NaiveDate>) -> [Option<Inflection>; 2] {
        let tested =
            |date, [first, last]: [NaiveDate; 2], is_worse, [earliest, latest]: [NaiveDate; 2]| {
                Some(Inflection {
                    method: given.map_or(Method::Argmax, |_| Method::Given),
                    p_value: Some(change.p_value),
                    is_worse,
                    is_significant: true,
                    earliest,
                    latest,
                    ..self.at(date, first..=last)?
                })
            };
        let interval = given.map_or([change.earliest, change.latest], |date| [date; 2]);
        let start = given.unwrap_or(change.since);
        let recovery = || {
            let (date, after_it) = (change.recovered_on?, change.until?.succ_opt()?);
            tested(
                date,
                [start, NaiveDate::MAX],
                !change.is_worse,
                [after_it, date],
            )
        };
        [
            tested(start, change.compared, change.is_worse, interval),
            recovery().filter(|_| given.is_none()),
        ]
    }

    /// The query's date or the given one, with the p-value of a step there.
    fn best_date(
        &self,
        causes: &Causes,
        signals: &[&str],
        given: Option<NaiveDate>,
    ) -> Option<Inflection> {
        let candidate = self.candidate.as_ref()?;
        let date = given.unwrap_or(candidate.day);
        let p_values = signals.iter().filter_map(|signal| {
            let day = causes.samples.index_of(date);
            scan::p_value_at(
                causes.track(signal),
                &causes.persistence,
                day,
                given.is_none(),
            )
        });
        Some(Inflection {
            method: match given {
                Some(_) => Method::Given,
                None if candidate.method == "argmax" => Method::Argmax,
                None => Method::MedianSplit,
            },
            p_value: p_values.reduce(f64::min),
            ..self.at(date, ALL_DAYS)?
        })
    }

    /// Untested. `None` unless both sides have a day.
    fn at(&self, date: NaiveDate, within: RangeInclusive<NaiveDate>) -> Option<Inflection> {
        let period = |is_after: bool| {
            let days = self
                .days
                .iter()
                .filter(|scored| within.contains(&scored.day));
            let own = Vec::from_iter(days.filter(|scored| (scored.day >= date) == is_after));
            Some(Period {
                first_day: own.first()?.day,
                last_day: own.last()?.day,
                active_days: own.len(),
                mean_score: mean(&Vec::from_iter(own.iter().map(|day| day.score))),
            })
        };
        let (before, after) = (period(false)?, period(true)?);
        Some(Inflection {
            date,
            method: Method::MedianSplit,
            gap_sigma: (after.mean_score - before.mean_score).abs(),
            p_value: None,
            is_worse: after.mean_score < before.mean_score,
            is_significant: false,
            earliest: date,
            latest: date,
            before,
            after,
        })
    }
}
