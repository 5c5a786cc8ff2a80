//! Changes in what the logs record. They are listed so that nobody takes them for drift.

use std::collections::BTreeSet;

use super::result::RecordingChange;
use super::totals::Totals;
use super::work::Cell;
use crate::signals::{self, Definition};
use crate::stats::breaks::SIGNIFICANT;
use crate::stats::fit::Search;
use crate::stats::permutation::Test;
use crate::stats::series::Series;

pub(super) fn changes(totals: &Totals, cells: &[Cell]) -> Vec<RecordingChange> {
    let mut changes: Vec<_> = signals::all()
        .filter_map(|signal| step(totals, signal))
        .collect();
    let mut seen = BTreeSet::new();
    let recounts = cells
        .iter()
        .filter(|cell| seen.insert(&cell.counted_by))
        .skip(1);
    changes.extend(recounts.map(|cell| {
        RecordingChange {
            id: "counted_by",
            description:
                "Counted by another rule or phrase list. The counts that this changes are compared only among themselves"
                    .into(),
            date: cell.day,
            before: None,
            after: None,
        }
    }));
    changes.sort_by_key(|change| change.date);
    changes
}

fn step(totals: &Totals, signal: &Definition) -> Option<RecordingChange> {
    let (id, (smallest, description)) = (signal.id, signal.listed_from?);
    let days: Vec<_> = totals
        .days(id)
        .into_iter()
        .filter(|day| day.denominator > 0.0)
        .collect();
    let shares: Vec<_> = days
        .iter()
        .map(|day| day.numerator / day.denominator)
        .collect();
    let test = Test {
        level: SIGNIFICANT,
        others: None,
    };
    let tested = test
        .run(&Series::even(&shares), Search::Step)
        .filter(|tested| tested.p_value < SIGNIFICANT)?;
    let date = days[tested.fit.span.start].day;
    let (before, after) = (
        totals.rate(id, None, |day| day < date)?,
        totals.rate(id, None, |day| day >= date)?,
    );
    ((after - before).abs() >= smallest).then_some(RecordingChange {
        id,
        description: description.into(),
        date,
        before: Some(before),
        after: Some(after),
    })
}
