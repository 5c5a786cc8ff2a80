//! What the person's own commands changed: the model, the effort level or the speed.

use std::ops::RangeInclusive;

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
            let Some(commands) = cell.effort_choices.filter(|&commands| commands > 0) else {
                return false;
            };
            let level = cell.chosen_effort_levels.unwrap_or(0) as f64 / commands as f64;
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
