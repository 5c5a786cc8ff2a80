//! What changed on the person's side: their mix of work, and their settings.

use chrono::NaiveDate;
use serde::Serialize;

use crate::judge::series::cells::{Cell, Side, moved, shares};

/// A smaller move in a share of the work is what any two months show.
const NOTABLE_SHIFT: f64 = 0.15;

/// The person, project or kind of task whose share of responses moved most.
#[derive(Debug, Serialize)]
pub struct WorkShift {
    pub dimension: &'static str,
    pub name: String,
    pub before: f64,
    pub after: f64,
}

/// The days on which the person changed a setting, or used fast mode.
#[derive(Debug, Serialize)]
pub struct OwnSetting {
    pub setting: &'static str,
    pub days: Vec<NaiveDate>,
}

/// For people, projects and kinds of task, the one that gained most, if that is notable.
pub fn shifts(cells: &[&Cell], side: Side) -> Vec<WorkShift> {
    let largest = |dimension, pick: fn(&Cell) -> &str| {
        let shares = shares(cells.iter().copied(), side, pick);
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

/// `cells` are in order of day.
pub fn settings(cells: &[&Cell]) -> Vec<OwnSetting> {
    let days_of = |setting, count: fn(&Cell) -> Option<i64>| {
        let used = cells.iter().filter(|cell| count(cell) > Some(0));
        let mut days = Vec::from_iter(used.map(|cell| cell.day));
        days.dedup();
        (!days.is_empty()).then_some(OwnSetting { setting, days })
    };
    let all = [
        days_of("model", |cell| cell.model_choices),
        days_of("effort", |cell| cell.effort_choices),
        days_of("fast_mode", |cell| cell.fast_responses),
    ];
    all.into_iter().flatten().collect()
}
