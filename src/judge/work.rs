//! Who worked on what: the cells of the table of sums, and how their mix moved at a split.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::NaiveDate;

use super::result::WorkShift;

use crate::columns::result_row;
use crate::tables::engine::Engine;
use crate::text::prompt::Task;

/// A smaller move in a share of the work is what any two months show.
const NOTABLE_SHIFT: f64 = 0.15;
const UPENDING_SHIFT: f64 = 0.25;

/// The counts that a `Cell` and its query read.
pub(crate) const OF_EVERY_CELL: [&str; 13] = [
    "sessions",
    "responses",
    "tool_calls",
    "prompts",
    "prompt_words",
    "interrupts",
    "rejections",
    "api_errors",
    "model_choices",
    "effort_choices",
    "chosen_effort_levels",
    "fast_responses",
    "reads",
];

result_row! {
    pub(crate) struct Cell {
        cell: i64,
        work: i64,
        day: NaiveDate,
        agent: String,
        member: String,
        project: String,
        task: String,
        model: String,
        cli_version: String,
        effort: String,
        counted_by: String,
        is_english: bool,
        is_measured: bool,
        sessions: i64,
        responses: i64,
        tool_calls: i64,
        prompts: i64,
        prompt_words: i64,
        interrupts: i64,
        rejections: i64,
        api_errors: i64,
        model_choices: Option<i64>,
        effort_choices: Option<i64>,
        chosen_effort_levels: Option<i64>,
        fast_responses: Option<i64>,
    }
}

/// Which side of a date a day is on: `Some(true)` after it, and `None` if it is not compared.
pub(super) type Side<'a> = &'a dyn Fn(NaiveDate) -> Option<bool>;

pub(crate) fn measured_cells(engine: &Engine) -> Result<Vec<Cell>> {
    let mut cells: Vec<Cell> = engine.rows("cells")?;
    cells.retain(|cell| cell.is_measured);
    cells.sort_by_key(|cell| cell.cell);
    Ok(cells)
}

pub(crate) fn is_mostly_english(cells: &[Cell]) -> bool {
    let lead = |cell: &Cell| {
        if cell.is_english {
            cell.prompts
        } else {
            -cell.prompts
        }
    };
    cells.iter().map(lead).sum::<i64>() >= 0
}

/// The work that says nothing like for like. Prompts of no known kind are a mix of all the others,
/// so when the known kinds move a great deal, they must have moved too.
pub(super) fn unmatched(cells: &[Cell], side: Side) -> BTreeSet<i64> {
    let is_upended = has_task_mix_upended(cells, side);
    let unknown = cells
        .iter()
        .filter(|cell| is_upended && cell.task == Task::Other.name());
    unknown.map(|cell| cell.work).collect()
}

fn has_task_mix_upended(cells: &[Cell], side: Side) -> bool {
    let known = cells.iter().filter(|cell| cell.task != Task::Other.name());
    let moves = [
        moved(&shares(cells.iter(), side, |cell| &cell.task)),
        moved(&shares(known, side, |cell| &cell.task)),
    ];
    moves.iter().any(|&moved| moved >= UPENDING_SHIFT)
}

/// Each value's share of the responses, before and after.
fn shares<'a>(
    cells: impl Iterator<Item = &'a Cell>,
    side: Side,
    pick: fn(&Cell) -> &str,
) -> Vec<(&'a str, f64, f64)> {
    let (mut responses, mut totals) = (BTreeMap::<&str, [f64; 2]>::new(), [0.0; 2]);
    for cell in cells {
        if let Some(side) = side(cell.day).map(usize::from) {
            responses.entry(pick(cell)).or_default()[side] += cell.responses as f64;
            totals[side] += cell.responses as f64;
        }
    }
    let share = |counts: [f64; 2], side: usize| counts[side] / totals[side].max(1.0);
    responses
        .into_iter()
        .map(|(key, counts)| (key, share(counts, 0), share(counts, 1)))
        .collect()
}

/// The share of the work that would have to move back to give the earlier mix.
fn moved(shares: &[(&str, f64, f64)]) -> f64 {
    shares
        .iter()
        .map(|(_, before, after)| (after - before).max(0.0))
        .sum()
}

/// For people, projects and kinds of task, the one that gained most, if that is notable.
pub(super) fn shifts(cells: &[Cell], side: Side) -> Vec<WorkShift> {
    let largest = |dimension, pick: fn(&Cell) -> &str| {
        let shares = shares(cells.iter(), side, pick);
        let moved = moved(&shares);
        let (key, before, after) = shares
            .into_iter()
            .max_by(|a, b| (a.2 - a.1).total_cmp(&(b.2 - b.1)))?;
        (moved >= NOTABLE_SHIFT).then(|| WorkShift {
            dimension,
            name: key.to_owned(),
            before,
            after,
        })
    };
    let shifts = [
        largest("person", |cell| &cell.member),
        largest("project", |cell| &cell.project),
        largest("task", |cell| &cell.task),
    ];
    shifts.into_iter().flatten().collect()
}
