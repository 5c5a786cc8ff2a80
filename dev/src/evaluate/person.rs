//! One person's real counts, and histories that are put together from their days.

use std::collections::{BTreeSet, HashMap};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::{Days, NaiveDate};

use super::estimation;
use super::plant::{self, Fault};
use coalmine::internals::answers::sessions::levels::BySession;
use coalmine::internals::judge::crowd::contribution::{self, Contribution};
use coalmine::internals::judge::series::cells::Cell;
use coalmine::internals::judge::series::habits::ModelHabits;
use coalmine::internals::judge::series::noise_table::{BUILT_IN, NoiseTable};
use coalmine::internals::judge::series::samples::{Observation, Observed};
use coalmine::internals::signals;
use coalmine::internals::store::load::{self, Request};

/// What Claude Code keeps.
pub(super) const MONTH: u64 = 30;
const FEWEST_ACTIVE_DAYS: usize = 8;

/// A cell for each session and day.
pub(super) struct Counted {
    observed: Observed,
    /// The first day of each cell's session.
    pub starts: HashMap<i64, NaiveDate>,
}

impl Counted {
    fn read(logs: &Path) -> Result<Self> {
        let mut request = Request::of_paths(vec![logs.to_owned()]);
        // Unnamed, a copy in another folder would be another person.
        request.origin.member = Some("one person".into());
        let mut all = BySession::new(&load::load(&request, &())?.engine, |_| true)?;
        all.observe(|_| true)?;
        let BySession {
            observed, sessions, ..
        } = all;
        let mut firsts = HashMap::new();
        for cell in &observed.cells {
            let first = firsts.entry(&sessions[&cell.cell]).or_insert(cell.day);
            *first = cell.day.min(*first);
        }
        let starts = observed
            .cells
            .iter()
            .map(|cell| (cell.cell, firsts[&sessions[&cell.cell]]))
            .collect();
        Ok(Self { observed, starts })
    }

    pub(super) fn cells(&self) -> &[Cell] {
        &self.observed.cells
    }

    /// Adds the cells that `place` keeps to `history`, as it gives them back.
    pub(super) fn add_to(&self, history: &mut Observed, place: impl Fn(&Cell) -> Option<Cell>) {
        let work_of = |cell: &Cell| (cell.member.clone(), cell.project.clone(), cell.task.clone());
        let mut works =
            HashMap::<_, _>::from_iter(history.cells.iter().map(|cell| (work_of(cell), cell.work)));
        let mut numbers = HashMap::new();
        for placed in self.cells().iter().filter_map(place) {
            let cell = history.cells.len() as i64;
            numbers.insert(placed.cell, cell);
            history.cells.push(Cell {
                cell,
                work: *works.entry(work_of(&placed)).or_insert(cell),
                ..placed
            });
        }
        let renumbered = |row: &Observation| {
            Some(Observation {
                cell: *numbers.get(&row.cell)?,
                ..*row
            })
        };
        history
            .observations
            .extend(self.observed.observations.iter().filter_map(renumbered));
    }
}

pub struct Person {
    logs: PathBuf,
    pub(super) plain: Counted,
    /// What their histories are judged with.
    pub(super) table: NoiseTable,
}

impl Person {
    pub fn read(logs: &Path) -> Result<Self> {
        Ok(Self {
            logs: logs.to_owned(),
            plain: Counted::read(logs)?,
            table: BUILT_IN.clone(),
        })
    }

    pub(super) fn with_fault(&self, fault: Fault, seed: u64) -> Result<Counted> {
        if fault == Fault::Nothing {
            return Counted::read(&self.logs);
        }
        // In the lines, so slow a response would overtake the result of its own call.
        if fault == Fault::ThirdOfTheSpeed {
            let mut counted = Counted::read(&self.logs)?;
            let signals = Vec::from_iter(signals::fractions().map(|(signal, _)| signal.id));
            let all = counted.observed.observations.iter_mut();
            let speeds = all.filter(|row| signals[row.fraction as usize] == "output_speed");
            speeds.for_each(|row| row.numerator /= 3.0);
            return Ok(counted);
        }
        let folder = tempfile::tempdir()?;
        plant::copy(&self.logs, folder.path(), fault, seed)?;
        let mut counted = Counted::read(folder.path())?;
        if fault == Fault::FlakyProject {
            let cells = counted.observed.cells.iter_mut();
            cells.for_each(|cell| cell.project = "flaky".into());
        }
        Ok(counted)
    }

    pub(super) fn active_days(&self) -> BTreeSet<NaiveDate> {
        let active = self
            .plain
            .cells()
            .iter()
            .filter(|cell| cell.is_measured && cell.responses > 0);
        active.map(|cell| cell.day).collect()
    }

    /// Counted back from the last day, a sixth of their length apart. Ones with few active days are left out.
    pub(super) fn windows(&self, length: u64) -> Vec<RangeInclusive<NaiveDate>> {
        let (days, mut windows) = (self.active_days(), Vec::new());
        let mut next = days.last().copied();
        while let Some(last) = next {
            let first = last - Days::new(length - 1);
            windows.push(first..=last);
            next = (Some(&first) > days.first()).then(|| last - Days::new(length / 6));
        }
        windows.retain(|window| days.range(window.clone()).count() >= FEWEST_ACTIVE_DAYS);
        windows
    }

    /// Every third of the windows, since neighbours share most of their days.
    fn months(&self) -> Vec<Observed> {
        let month = |window: &RangeInclusive<NaiveDate>| {
            let mut month = Observed::default();
            self.plain.add_to(&mut month, |cell| {
                window.contains(&cell.day).then(|| cell.clone())
            });
            month
        };
        self.windows(MONTH).iter().step_by(3).map(month).collect()
    }
}

fn noise_table<'a>(people: impl Iterator<Item = &'a Person> + Clone) -> NoiseTable {
    let months = Vec::from_iter(people.clone().flat_map(Person::months));
    let samples = Vec::from_iter(months.iter().map(Observed::samples));
    let mut table = estimation::estimate(&Vec::from_iter(&samples));
    let habits = people.map(|person| ModelHabits::all(&person.plain.observed.samples()));
    table
        .0
        .extend(estimation::of_habits(&Vec::from_iter(habits)));
    table
}

/// Gives each person a table that has seen none of their days.
pub fn leave_each_out(people: &mut [Person]) {
    for index in 0..people.len() {
        people[index].table = noise_table(people[..index].iter().chain(&people[index + 1..]));
    }
}

/// In the form of `data/noise.csv`.
pub fn noise_csv(people: &[Person]) -> Result<String> {
    let (mut table, mut shared) = (noise_table(people.iter()), Vec::new());
    for person in people {
        let engine = load::load(&Request::of_paths(vec![person.logs.clone()]), &())?.engine;
        let members = contribution::by_member(&engine)?.into_iter();
        shared.extend(members.map(|(member, rows)| Contribution::new(member, &rows)));
    }
    estimation::add_wander(&mut table, &Vec::from_iter(&shared));
    let lines = table.0.iter().map(|(signal, row)| {
        let noise = row.noise;
        format!(
            "{signal},{:.3},{:.3},{:.3},{:.3},{:.3}\n",
            noise.spread, noise.dispersion, noise.autocorrelation, row.stratum_spread, row.wander
        )
    });
    Ok(
        "signal,spread,dispersion,autocorrelation,stratum_spread,wander\n".to_owned()
            + &String::from_iter(lines),
    )
}
