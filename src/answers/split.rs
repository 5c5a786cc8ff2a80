//! The date at which a report's tables compare before with after.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use serde::Serialize;

use super::health::{Inflection, Method};
use crate::judge::assessment::Assessment;
use crate::judge::result::VersionChange;
use crate::judge::samples::Samples;
use crate::judge::work::Cell;

#[derive(Clone, Debug, Serialize)]
pub struct Split {
    /// The first day after it.
    pub date: NaiveDate,
    /// Of the change that the headline is about. `None` where the health score chose the date.
    pub signal: Option<&'static str>,
    /// A 95% interval for the date.
    pub earliest: NaiveDate,
    pub latest: NaiveDate,
    /// The first and last day that is compared.
    pub first_day: NaiveDate,
    pub last_day: NaiveDate,
    /// Active days.
    pub days_before: usize,
    pub days_after: usize,
    /// In a team, the one person whose work is compared.
    pub member: Option<String>,
    /// The date was given or passed a test. Any other was picked for its difference, and flatters every one.
    #[serde(skip)]
    pub is_fair: bool,
    #[serde(skip)]
    pub coincides_with: Vec<VersionChange>,
}

impl Split {
    /// `shown` is the work that the tables are of.
    pub(super) fn new(
        assessment: &Assessment,
        shown: &Samples,
        inflection: Option<&Inflection>,
        given: Option<NaiveDate>,
    ) -> Option<Self> {
        let (samples, headline) = (
            assessment.causes.samples,
            assessment.outcome.headline.as_ref(),
        );
        let [date, earliest, latest, first_day, last_day] = match (headline, inflection) {
            (Some(of), _) => [
                given.unwrap_or(of.since),
                of.earliest,
                of.latest,
                of.compared[0],
                of.compared[1],
            ],
            (None, at) => at.map(|at| {
                [
                    at.date,
                    at.earliest,
                    at.latest,
                    at.before.first_day,
                    at.after.last_day,
                ]
            })?,
        };
        let day = samples.index_of(date);
        let mut split = Self {
            date,
            signal: headline.map(|of| of.signal),
            earliest,
            latest,
            first_day,
            last_day,
            days_before: 0,
            days_after: 0,
            member: headline.and_then(|of| of.member.clone()),
            is_fair: assessment.days_needed == 0
                && (headline.is_some()
                    || inflection
                        .is_some_and(|at| at.is_significant || at.method == Method::Given)),
            coincides_with: Vec::new(),
        };
        [split.days_before, split.days_after] = [false, true].map(|is_after| {
            let own = shown
                .cells
                .iter()
                .filter(|cell| cell.responses > 0 && split.side(cell) == Some(is_after));
            BTreeSet::from_iter(own.map(|cell| cell.day)).len()
        });
        let interval = samples.index_of(earliest).saturating_sub(1)..=samples.index_of(latest);
        split.coincides_with = match headline {
            Some(change) => change.coincides_with.clone(),
            None => assessment
                .arrivals
                .near(day, &interval, &|cell| split.side(cell)),
        };
        Some(split)
    }

    /// `Some(true)` after the split, `Some(false)` before it, and `None` if it is not compared.
    pub fn side_of_day(&self, day: NaiveDate) -> Option<bool> {
        (self.first_day..=self.last_day)
            .contains(&day)
            .then_some(day >= self.date)
    }

    pub(super) fn side(&self, cell: &Cell) -> Option<bool> {
        self.side_of_day(cell.day)
            .filter(|_| self.member.as_ref().is_none_or(|own| *own == cell.member))
    }
}
