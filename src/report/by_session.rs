//! A signal's level in each session.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use chrono::NaiveDate;

use crate::columns::values;
use crate::counts::COUNTS;
use crate::judge::samples::{Sample, Samples};
use crate::judge::work::{Cell, OF_EVERY_CELL};
use crate::signals::{self, Definition};
use crate::tables::engine::Engine;
use crate::tables::reshape::BY_SESSION;

/// A session is ranked as if it also had this many events at the usual rate, so that a tiny one
/// does not come first.
const PRIOR_EVENTS: f64 = 3.0;

pub(super) struct BySession {
    tables: Engine,
    pub cells: Vec<Cell>,
    sessions: HashMap<i64, String>,
}

pub(super) struct Level<'a> {
    pub session_id: &'a str,
    pub first_day: NaiveDate,
    pub value: f64,
    /// What the same work usually gives.
    pub usual: f64,
    /// Over 1 if it is above the usual, by as much as its size can show.
    pub rank: f64,
}

impl BySession {
    /// Only the signals that are `wanted` are worked out.
    pub(super) fn new(tables: &Engine, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let fractions = signals::fractions().filter(|(signal, _)| wanted(signal.id));
        let needed = BTreeSet::from_iter(
            fractions.flat_map(|(_, of)| [of.numerator, of.denominator].concat()),
        );
        let unneeded = COUNTS
            .iter()
            .map(|count| count.id)
            .filter(|id| !needed.contains(id) && !OF_EVERY_CELL.contains(id));
        let mut activity = tables.table("measured_activity")?.drop_many(unneeded);
        activity.with_column(
            activity
                .column("session_id")?
                .clone()
                .with_name(BY_SESSION.into()),
        )?;
        let tables = tables.with([("measured_activity", activity)]);
        let frame = tables.table("cells")?;
        let sessions = values(&frame, "cell")?
            .into_iter()
            .zip(values(&frame, BY_SESSION)?)
            .collect();
        Ok(Self {
            cells: tables.rows("cells")?,
            tables,
            sessions,
        })
    }

    pub(super) fn samples(&self) -> Result<Samples<'_>> {
        Samples::read(&self.tables, &self.cells)
    }

    /// The sessions of `shown`, highest first, against the rates of `usual`.
    pub(super) fn levels<'s>(
        &self,
        signal: &Definition,
        shown: impl Iterator<Item = &'s Sample<'s>>,
        usual: impl Iterator<Item = &'s Sample<'s>>,
    ) -> Vec<Level<'_>> {
        let mut rates: HashMap<usize, [f64; 2]> = HashMap::new();
        for sample in usual {
            let sums = rates.entry(sample.stratum).or_default();
            *sums = [sums[0] + sample.events, sums[1] + sample.exposure];
        }
        let mut sums: BTreeMap<&str, (NaiveDate, &str, [f64; 3])> = BTreeMap::new();
        for sample in shown {
            let Some([events, exposure]) = rates.get(&sample.stratum).filter(|sums| sums[1] > 0.0)
            else {
                continue;
            };
            let (_, unit, own) = sums.entry(&self.sessions[&sample.cell.cell]).or_insert((
                sample.cell.day,
                sample.fraction.unit,
                [0.0; 3],
            ));
            if *unit == sample.fraction.unit {
                *own = [
                    own[0] + sample.events,
                    own[1] + sample.exposure * events / exposure,
                    own[2] + sample.exposure,
                ];
            }
        }
        let level = |(session_id, (first_day, _, [observed, expected, exposure])): (
            _,
            (_, _, [f64; 3]),
        )| {
            let prior = PRIOR_EVENTS * (expected / exposure).max(1.0);
            (exposure > 0.0).then(|| Level {
                session_id,
                first_day,
                value: signal.scaled(observed / exposure),
                usual: signal.scaled(expected / exposure),
                rank: (observed + prior) / (expected + prior),
            })
        };
        let mut levels = Vec::from_iter(sums.into_iter().filter_map(level));
        levels.sort_by(|a, b| b.rank.total_cmp(&a.rank));
        levels
    }
}
