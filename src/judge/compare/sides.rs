//! Which days of two versions can be compared: those of side-by-side use, or those around a switch.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;
use serde::Serialize;

use super::difference::{self, Contrast, Difference, Question};
use crate::base::ranking::heaviest;
use crate::judge::change::VersionKind;
use crate::judge::series::cells::{self, Cell};
use crate::judge::series::choices::Choices;
use crate::judge::series::noise_table::NoiseTable;
use crate::judge::series::samples::Samples;
use crate::judge::series::track::Track;
use crate::signals;

/// A day is compared only if the other side was used within this many days of it.
const NEAR_DAYS: i64 = 7;
const FEWEST_SHARED_DAYS: usize = 4;
const LEAST_SHARED_WORK: f64 = 0.25;
/// Four working weeks, since anything else is the likelier to have changed the further the days lie apart.
const DAYS_AROUND_A_SWITCH: usize = 20;
const FURTHEST_DAYS: i64 = 60;

type Days = BTreeSet<NaiveDate>;
type Versions<'a> = Option<(VersionKind, [&'a str; 2])>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    LittleSharedTime,
    LittleSharedWork,
}

#[derive(Debug, Serialize)]
pub struct Confounder {
    pub kind: VersionKind,
    /// Most of A's work, and of B's.
    pub from: String,
    pub to: String,
}

pub struct Sides<'a> {
    /// `None` where only their days tell the two apart.
    pub labels: Versions<'a>,
    /// Those that are compared.
    pub days: [Days; 2],
    /// Set if the days before it are compared with those since.
    pub switched_on: Option<NaiveDate>,
    pub obstacle: Option<Obstacle>,
}

impl<'a> Sides<'a> {
    /// Side by side if they were used so, and otherwise around the switch.
    pub fn of_versions(kind: VersionKind, names: [&'a str; 2], cells: &[&Cell]) -> Self {
        let used = names.map(|name| cells::days(cells, |cell| cell.version(kind) == name));
        let labels = Some((kind, names));
        let together = [0, 1].map(|side| amid(&used[side], &used[1 - side]));
        let together = Self::new(together, labels, None, cells);
        let switch =
            switch(&used).filter(|_| together.obstacle == Some(Obstacle::LittleSharedTime));
        let switch = switch.map(|(date, days)| Self::new(days, labels, Some(date), cells));
        let switch = switch.filter(|sides| sides.obstacle != together.obstacle);
        switch.unwrap_or(together)
    }

    pub fn of_date(date: NaiveDate, cells: &[&Cell]) -> Self {
        let all = cells::days(cells, |_| true);
        Self::new(around(date, [&all, &all]), None, Some(date), cells)
    }

    fn new(
        days: [Days; 2],
        labels: Versions<'a>,
        switch: Option<NaiveDate>,
        cells: &[&Cell],
    ) -> Self {
        let is_brief = days.iter().any(|days| days.len() < FEWEST_SHARED_DAYS);
        let mut sides = Self {
            labels,
            days,
            switched_on: switch,
            obstacle: is_brief.then_some(Obstacle::LittleSharedTime),
        };
        if !is_brief && sides.shared_work(cells) < LEAST_SHARED_WORK {
            sides.obstacle = Some(Obstacle::LittleSharedWork);
        }
        sides
    }

    /// `Some(true)` for B. Where nothing can be claimed, every day is shown.
    pub fn side(&self, cell: &Cell) -> Option<bool> {
        let side = self.owner(cell)?;
        let is_compared = self.obstacle.is_some() || self.days[side].contains(&cell.day);
        (cell.is_measured && is_compared).then_some(side == 1)
    }

    /// Whose work a cell is, whether or not its day is compared.
    pub fn owner(&self, cell: &Cell) -> Option<usize> {
        match self.labels {
            Some((kind, names)) => names.iter().position(|name| *name == cell.version(kind)),
            None => self.days.iter().position(|days| days.contains(&cell.day)),
        }
    }

    fn is_of_models(&self) -> bool {
        matches!(self.labels, Some((VersionKind::Model, _)))
    }

    /// The smaller of the two shares of responses that have their like on the other side.
    fn shared_work(&self, cells: &[&Cell]) -> f64 {
        let mut responses: BTreeMap<_, [f64; 2]> = BTreeMap::new();
        for cell in cells {
            if let Some(side) = self.side(cell).map(usize::from) {
                let alike = (cell.work, (!self.is_of_models()).then_some(&cell.model));
                responses.entry(alike).or_default()[side] += cell.responses as f64;
            }
        }
        let share = |side: usize| {
            let shared = responses.values().filter(|both| both[1 - side] > 0.0);
            shared.map(|both| both[side]).sum::<f64>()
                / responses.values().map(|both| both[side]).sum::<f64>()
        };
        share(0).min(share(1))
    }

    /// The other things whose main value differs between the two sides. CLI versions always do.
    pub fn also_changed(&self, cells: &[&Cell]) -> Vec<Confounder> {
        let differs = |kind| {
            let [from, to] = [false, true].map(|is_b| {
                let own = cells.iter().filter(|cell| self.side(cell) == Some(is_b));
                let ranked = heaviest(own.map(|cell| (cell.version(kind), cell.responses as f64)));
                Some(ranked.first()?.0.to_owned()).filter(|name| name != cells::UNKNOWN)
            });
            let is_other = self.labels.is_none_or(|(own, _)| own != kind) && from != to;
            is_other.then_some(Confounder {
                kind,
                from: from?,
                to: to?,
            })
        };
        let kinds = [
            VersionKind::Model,
            VersionKind::Effort,
            VersionKind::Provider,
        ];
        kinds.into_iter().filter_map(differs).collect()
    }

    /// Each signal, and last the cost of a prompt. With an obstacle they have levels only.
    pub fn differences(&self, samples: &Samples, table: &NoiseTable) -> Vec<Difference> {
        let side = |cell: &Cell| self.side(cell);
        let side = cells::remembered(&side);
        let contrast = match self.labels {
            Some((VersionKind::Model, _)) => Contrast::Model,
            Some((VersionKind::Agent, _)) => Contrast::Agent,
            _ => Contrast::Other,
        };
        let all = signals::metrics().chain([&signals::PROMPT_COST]);
        let tracks = all.map(|signal| Track::whole(signal, samples, table));
        let tracks = tracks.map(|track| difference::on_one_basis(&track, &side, contrast));
        let mut all = difference::between(&Vec::from_iter(tracks), &side, contrast, Question::Open);
        for one in all.iter_mut().filter(|_| self.obstacle.is_some()) {
            (one.estimate, one.is_different, one.is_worse) = (None, false, false);
        }
        // Less thinking at a lower effort is no fault of either side.
        let (choices, others) = (Choices::new(samples), self.also_changed(&samples.cells));
        let has_other_effort = others.iter().any(|other| other.kind == VersionKind::Effort)
            || (self.is_of_models()
                && [-1.0, 1.0]
                    .iter()
                    .any(|sign| choices.moved_effort(&side, *sign)));
        let follows_effort = |id| signals::find(id).is_some_and(|signal| signal.follows_effort);
        for one in all
            .iter_mut()
            .filter(|one| has_other_effort && follows_effort(one.signal))
        {
            (one.is_worse, one.follows_effort) = (false, true);
        }
        all
    }
}

/// Those of `own` that lie between days of `other`, and near one.
fn amid(own: &Days, other: &Days) -> Days {
    let is_amid = |day: &NaiveDate| {
        let around = other
            .range(..=day)
            .next_back()
            .zip(other.range(day..).next());
        around.is_some_and(|(&last, &next)| (*day - last).min(next - *day).num_days() <= NEAR_DAYS)
    };
    own.iter().copied().filter(is_amid).collect()
}

/// The last of `earlier` before `date`, and the first of `later` from it on.
fn around(date: NaiveDate, [earlier, later]: [&Days; 2]) -> [Days; 2] {
    let is_near = |day: &NaiveDate| (*day - date).num_days().abs() <= FURTHEST_DAYS;
    let before = earlier.range(..date).rev().copied().filter(is_near);
    let after = later.range(date..).copied().filter(is_near);
    [
        before.take(DAYS_AROUND_A_SWITCH).collect(),
        after.take(DAYS_AROUND_A_SWITCH).collect(),
    ]
}

/// The date that best parts the days of two things, whichever came first, with the days of each around it.
fn switch(used: &[Days; 2]) -> Option<(NaiveDate, [Days; 2])> {
    let candidates = [[0, 1], [1, 0]].into_iter().flat_map(|[earlier, later]| {
        let parted =
            move |date| used[earlier].range(..date).count() + used[later].range(date..).count();
        let dates = used[later].iter();
        dates.map(move |&date| (Reverse(parted(date)), date, earlier))
    });
    let (_, date, earlier) = candidates.min()?;
    let mut days = around(date, [&used[earlier], &used[1 - earlier]]);
    days.rotate_left(earlier);
    Some((date, days))
}
