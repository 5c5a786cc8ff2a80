//! Changes in what the logs record. They are listed so that nobody takes them for drift.

use std::collections::BTreeSet;

use chrono::NaiveDate;
use serde::Serialize;

use crate::judge::cause::Causes;
use crate::signals::{self, Definition};
use crate::stats::effect::SIGNIFICANT;
use crate::stats::regression::Regression;

const RECOUNTED: &str = "Counted by another rule or phrase list. The counts that this changes are compared only among themselves";

#[derive(Debug, Serialize)]
pub(crate) struct RecordingChange {
    pub id: &'static str,
    pub description: String,
    pub date: NaiveDate,
    pub before: Option<f64>,
    pub after: Option<f64>,
}

pub(super) fn changes(causes: &Causes) -> Vec<RecordingChange> {
    let mut changes = Vec::from_iter(signals::all().filter_map(|signal| step(causes, signal)));
    let mut seen = BTreeSet::new();
    let recounts = causes
        .samples
        .cells
        .iter()
        .filter(|cell| seen.insert(&cell.counted_by))
        .skip(1);
    changes.extend(recounts.map(|cell| RecordingChange {
        id: "counted_by",
        description: RECOUNTED.into(),
        date: cell.day,
        before: None,
        after: None,
    }));
    changes.sort_by_key(|change| change.date);
    changes
}

fn step(causes: &Causes, signal: &Definition) -> Option<RecordingChange> {
    let ((smallest, description), samples) = (signal.listed_from?, causes.samples);
    let series = causes
        .track(signal.id)
        .series(0..samples.days.len(), &causes.persistence);
    let model = Regression::new(&series);
    let day = model
        .best_step(model.inner_places(), f64::abs)
        .filter(|best| best.p_value < SIGNIFICANT)?
        .start;
    let [before, after] =
        [false, true].map(|is_after| samples.rate(signal.id, |of| (of.day >= day) == is_after));
    ((after? - before?).abs() >= smallest).then(|| RecordingChange {
        id: signal.id,
        description: description.into(),
        date: samples.days[day],
        before,
        after,
    })
}
