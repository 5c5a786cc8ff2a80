//! What the person's own commands changed: the model, the effort level or the speed.

use std::collections::HashMap;

use crate::judge::series::cells::{Cell, Side};
use crate::judge::series::samples::Samples;
use crate::judge::series::version::VersionKind;
use crate::judge::stats::FEWEST_DAYS;

/// Defaults have been "medium" and "high", which are levels 2 and 3.
const DEFAULT_LEVEL: f64 = 2.5;

pub struct Choices<'a> {
    samples: &'a Samples<'a>,
    /// By cell, the effort level that the person's last command named.
    levels: HashMap<i64, i64>,
}

impl<'a> Choices<'a> {
    pub fn new(samples: &'a Samples<'a>) -> Self {
        let (mut in_force, mut levels) = (HashMap::new(), HashMap::new());
        for day in samples.cells.chunk_by(|a, b| a.day == b.day) {
            for cell in day {
                let commands = cell.effort_choices.zip(cell.chosen_effort_levels);
                if let Some((commands, sum)) =
                    commands.filter(|(commands, sum)| *commands > 0 && *sum > 0)
                {
                    in_force.insert(&cell.member, sum / commands);
                }
            }
            levels.extend(
                day.iter()
                    .filter_map(|cell| Some((cell.cell, *in_force.get(&cell.member)?))),
            );
        }
        Self { samples, levels }
    }

    /// The level that the log gives, and the one that was chosen.
    pub fn effort<'c>(&self, cell: &'c Cell) -> (&'c str, Option<i64>) {
        (&cell.effort, self.levels.get(&cell.cell).copied())
    }

    /// Whether the chosen level moved for much of the work, the way that `sign` points.
    pub fn moved_effort(&self, side: Side, sign: f64) -> bool {
        let [before, after] = [false, true].map(|is_after| {
            let own = self
                .samples
                .cells
                .iter()
                .filter(|cell| side(cell) == Some(is_after));
            let level = |cell: &Cell| {
                self.effort(cell)
                    .1
                    .map_or(DEFAULT_LEVEL, |level| level as f64)
            };
            own.clone()
                .map(|cell| level(cell) * cell.responses as f64)
                .sum::<f64>()
                / own.map(|cell| cell.responses as f64).sum::<f64>()
        });
        (after - before) * sign >= DEFAULT_LEVEL.fract() / 2.0
    }

    /// Whether a command accounts for a version that took over on the day at `index`.
    pub fn made(&self, kind: VersionKind, member: &str, index: usize) -> bool {
        // A choice may take days to show in most of the work.
        let is_near = |cell: &Cell| self.samples.index_of(cell.day).abs_diff(index) < FEWEST_DAYS;
        self.samples.cells.iter().any(|cell| {
            let is_command = match kind {
                VersionKind::Model => cell.model_choices > Some(0),
                // Each model has a default of its own.
                VersionKind::Effort => cell.effort_choices.max(cell.model_choices) > Some(0),
                _ => kind == VersionKind::Provider,
            };
            is_command && cell.member == member && is_near(cell)
        })
    }
}
