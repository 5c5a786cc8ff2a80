//! Each metric on two sides of a break or of a pair of versions, with its tests.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use chrono::NaiveDate;
use rayon::prelude::*;

use super::result::Estimate;
use super::timeline::Timeline;
use super::totals::Basis;
use crate::columns::{FromFrame, Name, ToFrame, input_row, result_row, values};
use crate::stats::false_discovery_rates;
use crate::stats::ratio::{self, Change, Count};
use crate::tables::engine::{Engine, Input};

/// The variance of a day's true rate, as a share of its square. With it, a day's weight levels off
/// at a few events, so that one very busy day cannot outvote the rest.
const DAY_TO_DAY_VARIANCE: f64 = 0.5;

input_row! {
    struct PeriodDay {
        comparison: i64,
        period_day: NaiveDate,
        is_after: bool,
    }
}

result_row! {
    struct Row {
        comparison: i64,
        metric: Name,
        fraction: i64,
        work: i64,
        day: NaiveDate,
        is_after: bool,
        numerator: f64,
        denominator: f64,
    }
}

/// What every comparison in a judgement shares.
pub(super) struct Comparer<'a> {
    pub timeline: &'a Timeline,
    /// Left out of like for like.
    pub unmatched_work: BTreeSet<i64>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Sides {
    /// The one basis that the figures here are on.
    pub basis: Option<Basis>,
    pub before: Option<f64>,
    pub after: Option<f64>,
    /// Both sides have data, but on no common basis.
    pub is_incomparable: bool,
    pub raw: Option<Change>,
    pub like_for_like: Option<Change>,
}

/// By metric id.
pub(super) type Comparison = BTreeMap<String, Sides>;

/// The days on each side of each of the timeline's splits.
pub(super) fn periods(tables: &Engine, timeline: &Timeline) -> Result<Input> {
    let days = BTreeSet::from_iter(values(&tables.table("cells")?, "day")?);
    let mut periods = Vec::new();
    for (comparison, split) in (0..).zip(&timeline.splits) {
        let sided = |&period_day| {
            Some(PeriodDay {
                comparison,
                period_day,
                is_after: split.side(period_day)?,
            })
        };
        periods.extend(days.iter().filter_map(sided));
    }
    Ok(("periods", PeriodDay::frame(&periods)?))
}

impl Comparer<'_> {
    /// Reads a table that has a row for each comparison, metric, basis, kind of work, day and side.
    pub(super) fn read(
        &self,
        tables: &Engine,
        table: &str,
        count: usize,
    ) -> Result<Vec<Comparison>> {
        let frame = tables.table(table)?;
        let (rows, bases) = (Row::rows(&frame)?, Basis::of_rows(&frame)?);
        let mut groups: HashMap<_, Vec<_>> = HashMap::new();
        for (row, basis) in rows.iter().zip(&bases) {
            groups
                .entry((row.comparison as usize, &row.metric))
                .or_default()
                .push((basis, row));
        }
        let mut comparisons = vec![Comparison::new(); count];
        let each = groups
            .into_par_iter()
            .map(|(key, rows)| (key, sides(rows, self)));
        for ((index, metric), sides) in each.collect::<Vec<_>>() {
            comparisons[index].insert(metric.to_string(), sides);
        }
        Ok(comparisons)
    }
}

fn sides(mut rows: Vec<(&Basis, &Row)>, comparer: &Comparer) -> Sides {
    // Numerator and denominator, before and after.
    let mut bases: BTreeMap<&Basis, [[f64; 2]; 2]> = BTreeMap::new();
    for (basis, row) in &rows {
        let side = &mut bases.entry(basis).or_default()[usize::from(row.is_after)];
        *side = [side[0] + row.numerator, side[1] + row.denominator];
    }
    let support = |sums: &[[f64; 2]; 2]| {
        (
            sums[0][1].min(sums[1][1]) as u64,
            (sums[0][1] + sums[1][1]) as u64,
        )
    };
    let Some((&basis, sums)) = bases.iter().max_by_key(|(_, sums)| support(sums)) else {
        return Sides::default();
    };
    let has_data = |side: usize| bases.values().any(|sums| sums[side][1] > 0.0);
    if support(sums).0 == 0 && has_data(0) && has_data(1) {
        return Sides {
            basis: Some(basis.clone()),
            is_incomparable: true,
            ..Sides::default()
        };
    }
    rows.retain(|(own, _)| *own == basis);
    // Floating-point sums depend on their order, and a query's rows have none.
    rows.sort_by_key(|(_, row)| (row.day, row.work, row.fraction, row.is_after));

    let (mut days, mut strata) = (Vec::new(), HashMap::new());
    let mut counts = Vec::new();
    for (_, row) in rows {
        if days.last() != Some(&row.day) {
            days.push(row.day);
        }
        let next = strata.len();
        counts.push(Count {
            day: days.len() - 1,
            stratum: *strata.entry((row.work, row.fraction)).or_insert(next),
            is_after: row.is_after,
            events: row.numerator,
            exposure: row.denominator,
        });
    }
    let sizes: Vec<_> = days
        .iter()
        .map(|&day| comparer.timeline.weight_of(day))
        .collect();
    let scarcer = (sums[0][0] + sums[1][0]).min(sums[0][1] + sums[1][1]);
    let events_per_size = scarcer / sizes.iter().sum::<f64>();
    let weight = |size: &f64| 1.0 / (1.0 + DAY_TO_DAY_VARIANCE * events_per_size * size);
    let pooled: Vec<_> = counts
        .iter()
        .map(|&count| Count {
            stratum: 0,
            ..count
        })
        .collect();
    strata.retain(|(work, _), _| comparer.unmatched_work.contains(work));
    let unmatched = BTreeSet::from_iter(strata.values());
    counts.retain(|count| !unmatched.contains(&count.stratum));
    let [before, after] =
        sums.map(|[numerator, denominator]| (denominator > 0.0).then(|| numerator / denominator));
    Sides {
        basis: Some(basis.clone()),
        before,
        after,
        is_incomparable: false,
        raw: ratio::compare(&pooled, &vec![1.0; days.len()]),
        like_for_like: ratio::compare(&counts, &sizes.iter().map(weight).collect::<Vec<_>>()),
    }
}

/// Estimates for a family of tests, corrected together.
pub(crate) fn estimates(changes: &[Option<Change>]) -> Vec<Option<Estimate>> {
    let p_values: Vec<_> = changes
        .iter()
        .map(|change| change.map(|change| change.p_value))
        .collect();
    let estimate = |(change, q_value): (&Option<Change>, Option<f64>)| {
        let change = (*change)?;
        Some(Estimate {
            change: change.log_ratio.exp_m1(),
            low: (change.log_ratio - change.margin).exp_m1(),
            // Bounded, since JSON has no infinity.
            high: (change.log_ratio + change.margin).min(700.0).exp_m1(),
            p_value: change.p_value,
            q_value: q_value?,
        })
    };
    changes
        .iter()
        .zip(false_discovery_rates(&p_values))
        .map(estimate)
        .collect()
}
