//! A series of daily health scores and the places where it splits. Sessions and probes share it.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use anyhow::{Result, bail};
use chrono::NaiveDate;

use super::result::{HealthDay, Inflection, Method, Period, Reason, Verdict};
use crate::columns::{keep_rows, result_row, values};
use crate::stats::breaks::{self, Break};
use crate::stats::fit::Search;
use crate::stats::likeness::Likeness;
use crate::stats::mean;
use crate::stats::permutation::Test;
use crate::stats::series::Series;
use crate::tables::engine::Engine;

/// A regression has recovered once this share of its drop has been made good, and stays so.
pub(super) const RECOVERED_SHARE: f64 = 2.0 / 3.0;
/// A CONFIRMED verdict needs a break this sure and this large.
const CONFIRMING_P: f64 = 0.01;
const CONFIRMING_SIGMA: f64 = 1.0;
pub(super) const FEWEST_ACTIVE_DAYS: usize = 10;

result_row! {
    struct Scored {
        series: String,
        day: NaiveDate,
        weight: f64,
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

#[derive(Clone, Debug)]
pub(crate) struct Split {
    pub at: Break,
    pub inflection: Inflection,
    /// The days that are compared, with those between active days and at the window's ends.
    pub dates: RangeInclusive<NaiveDate>,
}

impl Split {
    pub(crate) fn is_significantly_worse(&self) -> bool {
        self.inflection.is_significant && self.inflection.is_worse
    }

    /// For a split that is not significantly worse.
    pub(crate) fn reason_to_hold(&self) -> Reason {
        if self.inflection.is_significant {
            Reason::Improved
        } else {
            Reason::NoBreak
        }
    }

    pub(crate) fn is_beyond_doubt(&self) -> bool {
        self.at.p_value.is_some_and(|p| p < CONFIRMING_P) && self.at.gap.abs() >= CONFIRMING_SIGMA
    }

    /// `Some(true)` after the break, `Some(false)` before it, and `None` beyond its neighbours.
    pub(crate) fn side(&self, day: NaiveDate) -> Option<bool> {
        self.dates
            .contains(&day)
            .then_some(day >= self.inflection.date)
    }
}

pub(crate) struct Outcome {
    /// The number of the split that the report leads with.
    pub headline: Option<usize>,
    pub verdict: Verdict,
    pub reason: Reason,
    pub recovered_on: Option<NaiveDate>,
}

#[derive(Debug, Default)]
pub(crate) struct Timeline {
    pub days: Vec<NaiveDate>,
    /// Responses, or probe records, on each day.
    pub weights: Vec<f64>,
    pub scores: Vec<f64>,
    /// The significant breaks, or else the one split to compare at. Empty with under two days.
    pub splits: Vec<Split>,
}

impl Timeline {
    /// One for each series in the `health` table. A `given` date replaces the search.
    pub(crate) fn all(
        engine: &Engine,
        given: Option<NaiveDate>,
        others: Option<Likeness>,
    ) -> Result<BTreeMap<String, Self>> {
        let mut rows: Vec<Scored> = engine.rows("health")?;
        rows.sort_by_key(|row| row.day);
        let mut all: BTreeMap<String, Self> = BTreeMap::new();
        for row in rows {
            let timeline = all.entry(row.series).or_default();
            timeline.days.push(row.day);
            timeline.weights.push(row.weight);
            timeline.scores.push(row.score);
        }
        for candidate in engine.rows::<Candidate>("inflection")? {
            if let Some(timeline) = all.get_mut(&candidate.series) {
                timeline.splits = match given {
                    Some(date) => Vec::from_iter(timeline.split_at(date, others)),
                    None => timeline.search(engine, &candidate, others)?,
                };
            }
        }
        let days = || all.values().flat_map(|timeline| &timeline.days);
        if let (Some(date), Some(first), Some(last)) = (given, days().min(), days().max())
            && all.values().all(|timeline| timeline.splits.is_empty())
        {
            bail!(
                "--split {date} needs active days on both sides, and there are some only from {first} to {last}"
            );
        }
        Ok(all)
    }

    pub(crate) fn active_days_needed(&self) -> usize {
        FEWEST_ACTIVE_DAYS.saturating_sub(self.days.len())
    }

    pub(super) fn index_of(&self, date: NaiveDate) -> usize {
        self.days.partition_point(|&day| day < date)
    }

    fn split_at(&self, date: NaiveDate, others: Option<Likeness>) -> Option<Split> {
        let index = self.index_of(date);
        let series = Series::even(&self.scores);
        let tested = Test {
            level: breaks::SIGNIFICANT,
            others,
        }
        .run(&series, Search::At(index))?;
        let at = Break::at(&series, 0..self.days.len(), index, Some(tested.p_value));
        let mut split = self.describe(
            Break {
                interval: index..=index,
                ..at
            },
            Method::Given,
        );
        split.inflection = Inflection {
            date,
            earliest: date,
            latest: date,
            ..split.inflection
        };
        Some(split)
    }

    /// Where the `inflection` query puts the break within `range`.
    fn argmax(
        &self,
        engine: &Engine,
        whole: &Candidate,
        range: Range<usize>,
    ) -> Result<Option<usize>> {
        let index = |found: &Candidate| found.argmax_day.map(|day| self.index_of(day));
        if range.len() == self.days.len() {
            return Ok(index(whole));
        }
        let (health, days) = (engine.table("health")?, &self.days[range]);
        let rows = values::<String>(&health, "series")?
            .into_iter()
            .zip(values(&health, "day")?);
        let keep =
            rows.map(|(series, day)| series == whole.series && days.binary_search(&day).is_ok());
        let stretch = engine.with([("health", keep_rows(&health, keep)?)]);
        Ok(stretch.rows("inflection")?.first().and_then(index))
    }

    fn search(
        &self,
        engine: &Engine,
        candidate: &Candidate,
        others: Option<Likeness>,
    ) -> Result<Vec<Split>> {
        let series = Series::even(&self.scores);
        let breaks = breaks::find(&series, others, |range| {
            self.argmax(engine, candidate, range)
        })?;
        if !breaks.found.is_empty() {
            let found = breaks.found.into_iter();
            return Ok(found.map(|at| self.describe(at, Method::Argmax)).collect());
        }
        let at = Break::at(
            &series,
            0..self.days.len(),
            self.index_of(candidate.day),
            breaks.p_value,
        );
        let method = if candidate.method == "argmax" {
            Method::Argmax
        } else {
            Method::MedianSplit
        };
        let mut split = self.describe(at, method);
        split.inflection.is_significant = false;
        Ok(vec![split])
    }

    fn describe(&self, at: Break, method: Method) -> Split {
        let period = |range: &Range<usize>| Period {
            first_day: self.days[range.start],
            last_day: self.days[range.end - 1],
            active_days: range.len(),
            mean_score: mean(&self.scores[range.clone()]),
        };
        let date = self.days[at.after.start];
        let inflection = Inflection {
            date,
            method,
            gap_sigma: at.gap.abs(),
            p_value: at.p_value,
            is_worse: at.gap < 0.0,
            is_significant: at.is_significant(),
            // It may have happened on any day since the last one with data.
            earliest: self.days[at.interval.start() - 1]
                .succ_opt()
                .unwrap_or(date),
            latest: self.days[*at.interval.end()],
            before: period(&at.before),
            after: period(&at.after),
        };
        let first = if at.before.start == 0 {
            NaiveDate::MIN
        } else {
            inflection.before.first_day
        };
        let last = self
            .days
            .get(at.after.end)
            .and_then(NaiveDate::pred_opt)
            .unwrap_or(NaiveDate::MAX);
        Split {
            at,
            inflection,
            dates: first..=last,
        }
    }

    /// The day from which the drop at split number `index` has stayed made good.
    fn recovered_on(&self, index: usize) -> Option<NaiveDate> {
        let drop = &self.splits[index].inflection;
        let level = drop.after.mean_score + RECOVERED_SHARE * drop.gap_sigma;
        let later = self.splits[index + 1..]
            .iter()
            .rev()
            .map(|split| &split.inflection);
        later
            .take_while(|later| later.after.mean_score >= level)
            .last()
            .map(|recovery| recovery.date)
    }

    /// Gives each split a verdict by `rule`, and leads with a regression that still stands, then the
    /// gravest verdict, then the largest gap.
    pub(crate) fn conclude(
        &self,
        is_thin: bool,
        rule: impl Fn(usize, &Split) -> (Verdict, Reason),
    ) -> Outcome {
        let ruled = self
            .splits
            .iter()
            .enumerate()
            .map(|(index, split)| rule(index, split));
        let (verdicts, reasons): (Vec<_>, Vec<_>) = ruled.unzip();
        let rank = |index: usize| {
            let is_standing = verdicts[index] >= Verdict::SuspectedRegression
                && self.recovered_on(index).is_none();
            (
                is_standing,
                verdicts[index],
                (self.splits[index].inflection.gap_sigma * 1e6) as i64,
            )
        };
        let headline = (0..self.splits.len()).max_by_key(|&index| rank(index));
        let Some(index) = headline.filter(|_| !is_thin) else {
            return Outcome {
                headline,
                verdict: Verdict::Inconclusive,
                reason: Reason::TooLittleData,
                recovered_on: None,
            };
        };
        let recovered_on = self
            .recovered_on(index)
            .filter(|_| verdicts[index] > Verdict::Holding);
        Outcome {
            headline,
            verdict: verdicts[index],
            reason: reasons[index],
            recovered_on,
        }
    }

    pub(crate) fn breaks(&self) -> Vec<Inflection> {
        let all = self.splits.iter().map(|split| split.inflection.clone());
        all.filter(|inflection| inflection.is_significant).collect()
    }

    pub(crate) fn health(&self) -> Vec<HealthDay> {
        self.days
            .iter()
            .zip(&self.scores)
            .map(|(&day, &score)| HealthDay { day, score })
            .collect()
    }

    pub(crate) fn weight_of(&self, day: NaiveDate) -> f64 {
        self.days
            .binary_search(&day)
            .map_or(1.0, |index| self.weights[index])
    }
}

#[cfg(test)]
mod tests;
