//! Who worked on what: the cells of the table of sums, and how their mix moved at a split.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use chrono::NaiveDate;

use super::result::WorkShift;
use super::timeline::Split;
use crate::columns::result_row;
use crate::tables::engine::Engine;

/// A smaller move in a share of the work is what any two months show.
const NOTABLE_SHIFT: f64 = 0.15;

result_row! {
    pub(super) struct Cell {
        day: NaiveDate,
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
    }
}

pub(super) fn measured_cells(engine: &Engine) -> Result<Vec<Cell>> {
    let mut cells: Vec<Cell> = engine.rows("cells")?;
    cells.retain(|cell| cell.is_measured);
    cells.sort_by_key(|cell| cell.day);
    Ok(cells)
}

/// How projects and people are named in a report.
pub(super) struct Naming {
    projects: BTreeSet<String>,
    members: BTreeSet<String>,
    pub is_anonymous: bool,
}

impl Naming {
    pub(super) fn new(cells: &[Cell], is_anonymous: bool) -> Self {
        let distinct = |pick: fn(&Cell) -> &String| {
            BTreeSet::from_iter(cells.iter().map(pick))
                .into_iter()
                .cloned()
                .collect()
        };
        Self {
            projects: distinct(|cell| &cell.project),
            members: distinct(|cell| &cell.member),
            is_anonymous,
        }
    }

    pub(super) fn counts(&self) -> (usize, usize) {
        (self.projects.len(), self.members.len())
    }

    /// Its folder's name, or its path if another project has the same one.
    pub(super) fn project(&self, path: &str) -> String {
        fn folder(path: &str) -> &str {
            path.rsplit('/')
                .find(|part| !part.is_empty())
                .unwrap_or(path)
        }
        if self.is_anonymous {
            return numbered("project", &self.projects, path);
        }
        let is_shared = self
            .projects
            .iter()
            .any(|other| other != path && folder(other) == folder(path));
        if is_shared { path } else { folder(path) }.to_owned()
    }

    fn member(&self, name: &str) -> String {
        if self.is_anonymous {
            numbered("person", &self.members, name)
        } else {
            name.to_owned()
        }
    }
}

fn numbered(noun: &str, names: &BTreeSet<String>, name: &str) -> String {
    format!(
        "{noun} {}",
        names.iter().take_while(|other| *other != name).count() + 1
    )
}

/// For people, projects and kinds of task, the one that gained most, if that is notable.
pub(super) fn shifts(cells: &[Cell], split: &Split, naming: &Naming) -> Vec<WorkShift> {
    let largest = |dimension, pick: fn(&Cell) -> &str, name: &dyn Fn(&str) -> String| {
        let (mut responses, mut totals) = (BTreeMap::<&str, [f64; 2]>::new(), [0.0; 2]);
        for cell in cells {
            if let Some(side) = split.side(cell.day).map(usize::from) {
                responses.entry(pick(cell)).or_default()[side] += cell.responses as f64;
                totals[side] += cell.responses as f64;
            }
        }
        let shares = responses
            .into_iter()
            .map(|(key, counts)| (key, counts[0] / totals[0], counts[1] / totals[1]));
        let shares: Vec<_> = shares.collect();
        let moved: f64 = shares
            .iter()
            .map(|(_, before, after)| (after - before).max(0.0))
            .sum();
        let (key, before, after) = shares
            .into_iter()
            .max_by(|a, b| (a.2 - a.1).total_cmp(&(b.2 - b.1)))?;
        (moved >= NOTABLE_SHIFT).then(|| WorkShift {
            dimension,
            name: name(key),
            before,
            after,
        })
    };
    let shifts = [
        largest("person", |cell| &cell.member, &|name| naming.member(name)),
        largest("project", |cell| &cell.project, &|path| {
            naming.project(path)
        }),
        largest("task", |cell| &cell.task, &str::to_owned),
    ];
    shifts.into_iter().flatten().collect()
}
