//! Changes in what the logs record. They are listed so that nobody takes them for drift.

use std::collections::BTreeSet;

use super::metrics::THINKING_REDACTION_RATE;
use super::result::RecordingChange;
use super::totals::Totals;
use super::work::Cell;
use crate::stats::breaks::SIGNIFICANT;
use crate::stats::fit::Search;
use crate::stats::permutation;

/// Each share, the smallest move of it that is worth listing, and what it is a share of.
const WATCHED: [(&str, f64, &str); 6] = [
    (
        THINKING_REDACTION_RATE,
        0.4,
        "Thinking blocks logged without their text",
    ),
    (
        "unfinished_output_share",
        0.25,
        "Responses whose output count may be a placeholder",
    ),
    ("shell_read_share", 0.08, "File reads made through Bash"),
    (
        "search_tool_share",
        0.05,
        "Tool calls that are Grep or Glob",
    ),
    ("subagent_read_share", 0.15, "File reads made by subagents"),
    (
        "agent_tool_share",
        0.5,
        "Delegations logged as Agent and not as Task",
    ),
];

pub(super) fn changes(totals: &Totals, cells: &[Cell]) -> Vec<RecordingChange> {
    let mut changes: Vec<_> = WATCHED
        .into_iter()
        .filter_map(|watched| step(totals, watched))
        .collect();
    let mut seen = BTreeSet::new();
    let recounts = cells
        .iter()
        .filter(|cell| seen.insert(&cell.counted_by))
        .skip(1);
    changes.extend(recounts.map(|cell| RecordingChange {
        id: "counted_by",
        description: "Rows counted by another parser or phrase list, and compared only among themselves",
        date: cell.day,
        before: None,
        after: None,
    }));
    changes.sort_by_key(|change| change.date);
    changes
}

fn step(
    totals: &Totals,
    (id, smallest, description): (&'static str, f64, &'static str),
) -> Option<RecordingChange> {
    let days: Vec<_> = totals
        .days(id)
        .filter(|day| day.denominator > 0.0)
        .collect();
    let shares: Vec<_> = days
        .iter()
        .map(|day| day.numerator / day.denominator)
        .collect();
    let tested =
        permutation::test(&shares, Search::Step).filter(|tested| tested.p_value < SIGNIFICANT)?;
    let date = days[tested.fit.span.start].day;
    let (before, after) = (
        totals.rate(id, None, |day| day < date)?,
        totals.rate(id, None, |day| day >= date)?,
    );
    ((after - before).abs() >= smallest).then_some(RecordingChange {
        id,
        description,
        date,
        before: Some(before),
        after: Some(after),
    })
}
