//! The daily health score and its breaks, for sessions and probes alike. The scores and the best
//! date come from queries, and whether a break is real comes from the judge.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Result, bail};
use chrono::NaiveDate;
use serde::Serialize;

use crate::base::columns::result_row;
use crate::judge::cause::Causes;
use crate::judge::scan;
use crate::judge::stats::effect::SIGNIFICANT;
use crate::judge::stats::mean;
use crate::judge::stats::search::FEWEST_DAYS;
use crate::judge::track::Track;
use crate::store::tables::engine::Engine;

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
        argmax_day: Option<NaiveDate>,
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

#[derive(Default)]
pub(super) struct Health {
    /// In order.
    pub days: Vec<HealthDay>,
    candidate: Option<Candidate>,
}

/// One for each series in the `health` table. A `given` date has to split one of them.
pub(super) fn read(tables: &Engine, given: Option<NaiveDate>) -> Result<BTreeMap<String, Health>> {
    let mut rows: Vec<HealthDay> = tables.rows("health")?;
    rows.sort_by_key(|row| row.day);
    let span = rows
        .first()
        .zip(rows.last())
        .map(|(first, last)| (first.day, last.day));
    let mut all: BTreeMap<String, Health> = BTreeMap::new();
    for row in rows {
        all.entry(row.series.clone()).or_default().days.push(row);
    }
    for candidate in tables.rows::<Candidate>("inflection")? {
        let health = all.entry(candidate.series.clone()).or_default();
        health.candidate = Some(candidate);
    }
    if let Some((date, (first, last))) = given.zip(span)
        && all
            .values()
            .all(|health| health.at(date, NaiveDate::MIN..=NaiveDate::MAX).is_none())
    {
        bail!(
            "--split {date} needs active days on both sides, and there are some only from {first} to {last}"
        );
    }
    Ok(all)
}

impl Health {
    /// The steps that the judge finds in `tracks`, in order.
    pub(super) fn breaks(
        &self,
        tracks: &[Track],
        causes: &Causes,
        given: Option<NaiveDate>,
    ) -> Vec<Inflection> {
        let (samples, mut breaks) = (causes.samples, Vec::<Inflection>::new());
        let (days, given_day) = (&samples.days, given.map(|date| samples.index_of(date)));
        let argmax = self.candidate.as_ref().and_then(|of| of.argmax_day);
        for track in tracks {
            let steps = scan::steps(track, &causes.persistence, 0..days.len(), given_day);
            for step in &steps {
                let is_near = |date: &NaiveDate| {
                    steps.len() == 1
                        && samples.index_of(*date).abs_diff(step.after.start) < FEWEST_DAYS
                };
                let date = given
                    .or(argmax.filter(is_near))
                    .unwrap_or(days[step.after.start]);
                let Some(at) = self.at(date, days[step.before.start]..=days[step.after.end - 1])
                else {
                    continue;
                };
                // It may have happened on any day since the last one with data.
                let earliest = days[*step.interval.start()].succ_opt().unwrap_or(date);
                let found = Inflection {
                    method: if given.is_some() {
                        Method::Given
                    } else {
                        Method::Argmax
                    },
                    p_value: Some(step.p_value),
                    is_worse: track.signal.is_worse(step.sign()),
                    is_significant: true,
                    earliest: given.unwrap_or(earliest.min(date)),
                    latest: given.unwrap_or(days[*step.interval.end()].max(date)),
                    ..at
                };
                if !breaks
                    .iter()
                    .any(|of| (of.date, of.is_worse) == (date, found.is_worse))
                {
                    breaks.push(found);
                }
            }
        }
        breaks.sort_by_key(|found| found.date);
        breaks
    }

    /// The break nearest to `date`, or the largest one. Without any, the query's best split.
    pub(super) fn inflection(
        &self,
        breaks: &[Inflection],
        date: Option<NaiveDate>,
        given: Option<NaiveDate>,
        p_value: impl Fn(NaiveDate) -> Option<f64>,
    ) -> Option<Inflection> {
        let distance = |of: &Inflection| date.map(|date| (of.date - date).num_days().abs());
        let nearest = breaks.iter().min_by(|a, b| {
            distance(a)
                .cmp(&distance(b))
                .then(b.gap_sigma.total_cmp(&a.gap_sigma))
        });
        nearest.cloned().or_else(|| {
            let candidate = self.candidate.as_ref()?;
            let at = self.at(
                given.unwrap_or(candidate.day),
                NaiveDate::MIN..=NaiveDate::MAX,
            )?;
            let method = match given {
                Some(_) => Method::Given,
                None if candidate.method == "argmax" => Method::Argmax,
                None => Method::MedianSplit,
            };
            Some(Inflection {
                method,
                p_value: p_value(at.date),
                ..at
            })
        })
    }

    /// Untested. `None` unless both sides have a day.
    fn at(&self, date: NaiveDate, within: RangeInclusive<NaiveDate>) -> Option<Inflection> {
        let period = |is_after: bool| {
            let is_own = |of: &&HealthDay| within.contains(&of.day) && (of.day >= date) == is_after;
            let own = Vec::from_iter(self.days.iter().filter(is_own));
            Some(Period {
                first_day: own.first()?.day,
                last_day: own.last()?.day,
                active_days: own.len(),
                mean_score: mean(&Vec::from_iter(own.iter().map(|of| of.score))),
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

impl Inflection {
    /// More than noise, though the judge lists no step there.
    pub(super) fn is_too_small(&self) -> bool {
        !self.is_significant && self.is_worse && self.p_value.is_some_and(|p| p < SIGNIFICANT)
    }
}
