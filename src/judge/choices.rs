//! What the person's own commands changed: the model, the effort level or the speed.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::RangeInclusive;

use super::arrivals::UNKNOWN;
use super::result::{OwnSetting, VersionKind};
use super::timeline::Timeline;
use super::work::Cell;

/// A choice may take this many active days to show in most of the work.
const DAYS_TO_TAKE_HOLD: usize = 2;
/// The level that is taken to be in force until a command names one.
const HIGH: f64 = 3.0;

/// The cells in which a command was given or fast mode was used, each with its day's index.
pub(super) struct Choices<'a>(Vec<(usize, &'a Cell)>);

impl<'a> Choices<'a> {
    pub(super) fn new(cells: &'a [Cell], timeline: &Timeline) -> Self {
        let has_any = |cell: &&Cell| {
            [cell.model_choices, cell.effort_choices, cell.fast_responses]
                .iter()
                .any(|count| *count > Some(0))
        };
        Self(
            cells
                .iter()
                .filter(has_any)
                .map(|cell| (timeline.index_of(cell.day), cell))
                .collect(),
        )
    }

    /// Whether a command accounts for a version that took over on the day at `index`.
    pub(super) fn made(&self, kind: VersionKind, index: usize) -> bool {
        let days = index.saturating_sub(DAYS_TO_TAKE_HOLD)..=index + DAYS_TO_TAKE_HOLD;
        let mut near = self.0.iter().filter(|(day, _)| days.contains(day));
        near.any(|(_, cell)| match kind {
            VersionKind::Model => cell.model_choices > Some(0),
            // Each model has a default of its own.
            VersionKind::Effort => cell.effort_choices > Some(0) || cell.model_choices > Some(0),
            _ => false,
        })
    }

    /// Whether a command on one of `days` moved the effort level the way that `direction` points.
    pub(super) fn moved_effort(&self, days: RangeInclusive<usize>, direction: f64) -> bool {
        let mut previous = None;
        self.0.iter().any(|(day, cell)| {
            let Some(level) = chosen_level(cell) else {
                return false;
            };
            // Defaults have been both above and below "high".
            let fits = match previous.replace(level) {
                None => (level - HIGH) * direction >= 0.0,
                Some(previous) => {
                    (level - previous) * direction > 0.0 || (level - HIGH) * direction > 0.0
                }
            };
            fits && days.contains(day)
        })
    }

    pub(super) fn settings(&self) -> Vec<OwnSetting> {
        let of = |setting, count: fn(&Cell) -> Option<i64>| {
            let used = self.0.iter().filter(|(_, cell)| count(cell) > Some(0));
            let mut days = Vec::from_iter(used.map(|(_, cell)| cell.day));
            days.dedup();
            (!days.is_empty()).then_some(OwnSetting { setting, days })
        };
        let all = [
            of("model", |cell| cell.model_choices),
            of("effort", |cell| cell.effort_choices),
            of("fast_mode", |cell| cell.fast_responses),
        ];
        all.into_iter().flatten().collect()
    }
}

/// By cell, the effort level that the person chose for it. A level that came by itself is not here.
pub(super) type Efforts = HashMap<i64, String>;

/// `cells` are in order of day. Each is labelled from its own day and earlier ones only.
pub(super) fn efforts(cells: &[Cell]) -> Efforts {
    #[derive(Default)]
    struct Person<'a> {
        first_level: Option<&'a str>,
        chosen_levels: BTreeSet<&'a str>,
        /// For logs that do not give the level: that of the last command, if it was a step down.
        lowered_to: Option<i64>,
        last_level: Option<f64>,
        days_since_command: Option<usize>,
    }
    let (mut people, mut efforts) = (BTreeMap::<&str, Person>::new(), Efforts::new());
    for day in cells.chunk_by(|a, b| (a.day, &a.member) == (b.day, &b.member)) {
        let person = people.entry(&day[0].member).or_default();
        person.days_since_command = person.days_since_command.map(|days| days + 1);
        for level in day.iter().filter_map(chosen_level) {
            let is_lower = level < HIGH || person.last_level.is_some_and(|last| level < last);
            (person.lowered_to, person.last_level) =
                (is_lower.then_some(level.round() as i64), Some(level));
            person.days_since_command = Some(0);
        }
        for cell in day.iter().filter(|cell| cell.is_measured) {
            if cell.effort == UNKNOWN {
                efforts.extend(
                    person
                        .lowered_to
                        .map(|level| (cell.cell, level.to_string())),
                );
                continue;
            }
            let is_first = *person.first_level.get_or_insert(&cell.effort) == cell.effort;
            if !is_first
                && person
                    .days_since_command
                    .is_some_and(|days| days < DAYS_TO_TAKE_HOLD)
            {
                person.chosen_levels.insert(&cell.effort);
            }
            efforts.extend(
                person
                    .chosen_levels
                    .contains(&*cell.effort)
                    .then(|| (cell.cell, cell.effort.clone())),
            );
        }
    }
    efforts
}

/// The mean level that the cell's commands named.
fn chosen_level(cell: &Cell) -> Option<f64> {
    let commands = cell.effort_choices.filter(|&commands| commands > 0)?;
    Some(cell.chosen_effort_levels? as f64 / commands as f64)
}
