//! Changes in what the logs record. They are listed so that nobody takes them for drift.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use serde::Serialize;

use crate::judge::cause::Causes;
use crate::judge::series::samples::Sample;
use crate::judge::stats::effect::SIGNIFICANT;
use crate::judge::stats::regression::Regression;
use crate::signals::{self, Definition};

const RECOUNT: &str = "counted_by";

#[derive(Debug, Serialize)]
pub struct RecordingChange {
    pub id: &'static str,
    /// `templates/words/recording.plain` words it.
    pub description: String,
    pub date: NaiveDate,
    pub before: Option<f64>,
    pub after: Option<f64>,
    /// Those whose days before it are not compared with the days since.
    pub incomparable_signals: Vec<&'static str>,
}

pub fn changes(causes: &Causes) -> Vec<RecordingChange> {
    let mut changes = Vec::from_iter(signals::all().filter_map(|signal| step(causes, signal)));
    let mut seen = BTreeSet::new();
    let recounts = causes
        .samples
        .cells
        .iter()
        .filter(|cell| seen.insert(&cell.counted_by))
        .skip(1);
    changes.extend(recounts.map(|cell| RecordingChange {
        id: RECOUNT,
        description: String::new(),
        date: cell.day,
        before: None,
        after: None,
        incomparable_signals: Vec::new(),
    }));
    for signal in signals::metrics().filter(|signal| signal.budget > 0.0) {
        let Some(date) = latest_era_began(causes.samples.of(signal.id)) else {
            continue;
        };
        let is_before = |change: &&mut RecordingChange| change.id == RECOUNT && change.date <= date;
        if let Some(recount) = changes.iter_mut().rfind(is_before) {
            recount.incomparable_signals.push(signal.id);
        }
    }
    changes.sort_by_key(|change| change.date);
    changes
}

/// The first day after the last that was counted otherwise.
fn latest_era_began(samples: &[Sample]) -> Option<NaiveDate> {
    let days = |is_latest: bool| {
        let own = samples
            .iter()
            .filter(move |sample| (sample.era == 0) == is_latest);
        own.map(|sample| sample.cell.day)
    };
    let last = days(false).max()?;
    days(true).filter(|day| *day >= last).min()
}

fn step(causes: &Causes, signal: &Definition) -> Option<RecordingChange> {
    let ((smallest, _), samples) = (signal.listed_from?, causes.samples);
    let series = causes
        .track(signal.id)
        .series(0..samples.days.len(), &causes.persistence);
    let model = Regression::new(&series);
    let day = model
        .best_step(model.inner_places(), f64::abs)
        .filter(|best| best.p_value < SIGNIFICANT)?
        .start;
    let [before, after] = [false, true]
        .map(|is_after| samples.rate(signal.id, |sample| (sample.day >= day) == is_after));
    ((after? - before?).abs() >= smallest).then(|| RecordingChange {
        id: signal.id,
        description: String::new(),
        date: samples.days[day],
        before,
        after,
        incomparable_signals: Vec::new(),
    })
}
