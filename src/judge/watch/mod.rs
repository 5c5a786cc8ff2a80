//! Is it worse right now? Replays the days in order, so that one run gives what daily runs would have.

mod baseline;
mod sequential;

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::NaiveDate;
use serde::{Deserialize, Serialize};

use super::choices::{self, Efforts};
use super::samples::{Numbering, Sample, Samples};
use super::work::Cell;
use crate::signals::{self, Area, Definition, Worse};
use crate::tables::engine::Engine;
use baseline::{Day, Entry};
pub(crate) use sequential::Alert;
use sequential::{BASELINE_DAYS, Watcher};

/// The person took a standing alert's level as the usual, after this day.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Acceptance {
    pub signal: String,
    pub on: NaiveDate,
}

pub(crate) struct Watched {
    /// In the order that they were raised.
    pub alerts: Vec<Alert>,
    pub days: BTreeSet<NaiveDate>,
    pub days_needed: usize,
}

/// Days from `unfinished` on are left for a later run.
pub(crate) fn replay(
    tables: &Engine,
    unfinished: NaiveDate,
    accepted: &[Acceptance],
) -> Result<Watched> {
    let mut cells: Vec<Cell> = tables.rows("cells")?;
    cells.sort_by_key(|cell| cell.cell);
    let (samples, efforts) = (Samples::read(tables, &cells)?, choices::efforts(&cells));
    let is_judged = |cell: &Cell| cell.is_measured && cell.day < unfinished;
    let mut alerts = Vec::new();
    for signal in
        signals::metrics().filter(|signal| signal.worse != Worse::Neither && signal.is_watched)
    {
        let mut series: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for sample in samples
            .of(signal.id)
            .iter()
            .filter(|sample| is_judged(sample.cell))
        {
            let part = if signal.has_separate_parts {
                sample.fraction.part
            } else {
                sample.fraction.unit
            };
            series
                .entry((part, &sample.cell.member))
                .or_default()
                .push(sample);
        }
        let accepted = BTreeSet::from_iter(
            accepted
                .iter()
                .filter(|of| of.signal == signal.id)
                .map(|of| of.on),
        );
        for ((part, _), samples) in series {
            alerts.extend(watch(
                signal,
                part,
                days_of(signal, &samples, &efforts),
                &accepted,
            ));
        }
    }
    alerts.sort_by_key(|alert| alert.raised_on);
    let days = BTreeSet::from_iter(
        cells
            .iter()
            .filter(|cell| is_judged(cell) && cell.responses > 0)
            .map(|cell| cell.day),
    );
    Ok(Watched {
        alerts,
        days_needed: (BASELINE_DAYS + 1).saturating_sub(days.len()),
        days,
    })
}

fn watch(
    signal: &'static Definition,
    part: &'static str,
    days: Vec<Day>,
    accepted: &BTreeSet<NaiveDate>,
) -> Vec<Alert> {
    let is_further = signal.has_separate_parts && part != signal.fractions[0].part;
    let limit = if is_further {
        signals::USUAL_ALERT_SUM
    } else {
        signal.alert_sum
    };
    let mut watcher = Watcher::new(signal, Some(part).filter(|part| !part.is_empty()), limit);
    let mut accepted = accepted.iter().copied().peekable();
    for day in days {
        while let Some(on) = accepted.next_if(|on| *on < day.date) {
            watcher.accept(on);
        }
        watcher.observe(day);
    }
    accepted.for_each(|on| watcher.accept(on));
    watcher.alerts
}

/// A new project, a new model or a chosen effort level is a group of its own, and so raises nothing.
fn days_of(signal: &Definition, samples: &[&Sample], efforts: &Efforts) -> Vec<Day> {
    let (mut groups, mut strata) = (Numbering::default(), Numbering::default());
    let mut entry = |sample: &&Sample<'_>| {
        let cell = sample.cell;
        let of_work = (signal.area != Area::Service && !signal.is_of_account)
            .then(|| (cell.project.clone(), cell.model.clone()));
        let effort = efforts
            .get(&cell.cell)
            .filter(|_| signal.area == Area::Behaviour);
        let group = groups.of((sample.stratum, of_work, effort));
        let task = (signal.area == Area::Behaviour && !signal.is_by_model).then_some(cell.work);
        Entry {
            group,
            stratum: strata.of((group, task)),
            part: usize::from(sample.fraction.part != signal.fractions[0].part),
            events: sample.events,
            exposure: sample.exposure,
        }
    };
    let days = samples.chunk_by(|a, b| a.cell.day == b.cell.day);
    days.map(|day| Day {
        date: day[0].cell.day,
        entries: day.iter().map(&mut entry).collect(),
    })
    .collect()
}
