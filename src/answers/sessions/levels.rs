//! A signal's level in each session.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::Result;
use chrono::NaiveDate;
use polars::prelude::{Column, PlSmallStr, Scalar};

use crate::base::columns::{Name, keep_rows, values};
use crate::judge::series::cells::OF_EVERY_CELL;
use crate::judge::series::level::UsualRates;
use crate::judge::series::samples::Observed;
use crate::judge::series::track::{Entry, Track};
use crate::signals;
use crate::signals::counts::COUNTS;
use crate::store::tables::cell::BY_SESSION;
use crate::store::tables::engine::Engine;

/// A session is ranked as if it also had this many events at the usual rate, so that a tiny one
/// does not come first.
const PRIOR_EVENTS: f64 = 3.0;

pub struct BySession {
    pub observed: Observed,
    /// Each cell's session.
    pub sessions: HashMap<i64, Name>,
    tables: Engine,
}

pub struct SessionLevel<'a> {
    pub session_id: &'a str,
    pub first_day: NaiveDate,
    pub value: f64,
    /// What the same work usually gives.
    pub usual: f64,
    /// Over 1 if it is above the usual, by as much as its size can show.
    pub rank: f64,
}

impl BySession {
    /// For levels alone, which the versions and the size of the context play no part in. Without
    /// them a session has fewer cells.
    pub fn of_levels(tables: &Engine, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let mut activity = tables.table("measured_activity")?;
        for name in ["cli_version", "effort", "provider", "context_band"] {
            let blank = Scalar::from(PlSmallStr::EMPTY);
            activity.with_column(Column::new_scalar(name.into(), blank, activity.height()))?;
        }
        let has_levels = |id: &str| id != signals::STYLE.id && wanted(id);
        Self::new(&tables.with([("measured_activity", activity)]), has_levels)
    }

    /// It has cells for the signals that are `wanted`, and no observations yet.
    pub fn new(tables: &Engine, wanted: impl Fn(&str) -> bool) -> Result<Self> {
        let fractions = signals::fractions().filter(|(signal, _)| wanted(signal.id));
        let terms = fractions.flat_map(|(_, own)| [own.numerator, own.denominator].concat());
        let needed = BTreeSet::from_iter(terms.chain(["checks"]));
        let unneeded = COUNTS
            .iter()
            .map(|count| count.id)
            .filter(|id| !needed.contains(id) && !OF_EVERY_CELL.contains(id));
        let unneeded = Vec::from_iter(unneeded);
        let fewer = |table| anyhow::Ok(tables.table(table)?.drop_many(unneeded.iter().copied()));
        let mut activity = fewer("measured_activity")?;
        activity.with_column(
            activity
                .column("session_id")?
                .clone()
                .with_name(BY_SESSION.into()),
        )?;
        let habits = tables.table("context_habits")?;
        let tables = tables.with([
            (
                "context_habits",
                if wanted(signals::STYLE.id) {
                    habits
                } else {
                    habits.clear()
                },
            ),
            ("measured_activity", activity),
            ("activity", fewer("activity")?),
        ]);
        let frame = tables.table("cells")?;
        let sessions = values(&frame, "cell")?
            .into_iter()
            .zip(values(&frame, BY_SESSION)?)
            .collect();
        Ok(Self {
            observed: Observed {
                cells: tables.rows("cells")?,
                observations: Vec::new(),
            },
            sessions,
            tables,
        })
    }

    /// These take the place of any earlier ones, since all of a long history's would fill the memory.
    pub fn observe(&mut self, wanted: impl Fn(&str) -> bool) -> Result<()> {
        let signals = self.tables.table("signals")?;
        let asked = values::<Name>(&signals, "metric")?
            .into_iter()
            .map(|id| wanted(&id));
        let tables = self.tables.with([("signals", keep_rows(&signals, asked)?)]);
        self.observed.observations = tables.rows("observations")?;
        Ok(())
    }

    /// The sessions of `shown`, highest first, against the rates of `usual`.
    pub fn levels(&self, shown: &Track, usual: &Track) -> Vec<SessionLevel<'_>> {
        let baseline = UsualRates::new(&usual.entries);
        let mut sessions: BTreeMap<&str, Vec<&Entry>> = BTreeMap::new();
        for entry in shown.entries.iter().filter(|entry| baseline.knows(entry)) {
            let own = sessions
                .entry(&self.sessions[&entry.sample.cell.cell])
                .or_default();
            if own
                .first()
                .is_none_or(|first| first.sample.fraction.unit == entry.sample.fraction.unit)
            {
                own.push(entry);
            }
        }
        let level = |(session_id, entries): (_, Vec<&Entry>)| {
            let level = baseline.level(shown, entries.iter().copied())?;
            let [observed, expected] = [level.after, level.before]
                .map(|rate| rate / shown.signal.scaled(1.0) * level.exposure);
            let prior = PRIOR_EVENTS * (expected / level.exposure).max(1.0);
            Some(SessionLevel {
                session_id,
                first_day: entries[0].sample.cell.day,
                value: level.after,
                usual: level.before,
                rank: (observed + prior) / (expected + prior),
            })
        };
        let mut levels = Vec::from_iter(sessions.into_iter().filter_map(level));
        levels.sort_by(|a, b| {
            b.rank
                .total_cmp(&a.rank)
                .then(b.first_day.cmp(&a.first_day))
        });
        levels
    }
}
