//! Seeded histories in Claude Code's log format, with a known truth, for the demo, tests and benchmarks.

mod filler;
mod lines;
mod rates;
mod scenario;
mod session;
mod totals;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use chrono::{Days, NaiveDate};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::Poisson;
use rayon::prelude::*;
use serde::Serialize;

use rates::DayNoise;
use scenario::World;
pub use scenario::{DAYS, Scenario};
use session::Playout;
use totals::Totals;

use crate::base::files;

const LABEL: &str = "SIMULATED.txt";
/// Where a history ends when its dates must not depend on the clock.
#[cfg(any(test, feature = "internals"))]
pub const FIXED_LAST_DAY: NaiveDate = NaiveDate::from_ymd_opt(2026, 4, 30).unwrap();
/// Real histories have about 44 active days in 60.
const ACTIVE_SHARE: f64 = 0.73;
const SESSIONS_PER_DAY: f64 = 2.3;
const RESUMED_SHARE: f64 = 0.08;

#[derive(Clone, Copy, Debug)]
pub struct Simulation {
    pub scenario: Scenario,
    pub seed: u64,
    pub last_day: NaiveDate,
    /// Multiplies the number of sessions a day.
    pub scale: f64,
    /// Adds tool output and progress lines, in the proportions of real logs. They change no count.
    pub is_padded: bool,
}

#[derive(Debug, Serialize)]
pub struct Truth {
    /// The first active day of the scenario's change, and of the return from it.
    pub changed_on: NaiveDate,
    pub ended_on: NaiveDate,
    /// The CLI version that arrived with the change.
    pub cli_version: String,
    pub totals: Totals,
}

/// Writes `projects/` in `folder`.
pub fn write(folder: &Path, plan: &Simulation) -> Result<Truth> {
    let mut random = ChaCha8Rng::seed_from_u64(plan.seed ^ ((plan.scenario as u64) << 32));
    let world = World::new(plan.scenario, &mut random);
    let mut noise = DayNoise::new(plan.scenario.day_to_day_correlation(), &mut random);
    let date = |index: usize| plan.last_day - Days::new((DAYS - 1 - index) as u64);
    let mut days = Vec::new();
    for index in 0..DAYS {
        if random.random_bool(ACTIVE_SHARE)
            || index == world.change.start
            || index == world.change.end
        {
            days.push((index, noise.next(&mut random), random.random::<u64>()));
        }
    }

    let extra_sessions = Poisson::new((SESSIONS_PER_DAY * plan.scale - 1.0).max(0.01))?;
    let write_day = |(index, luck, seed)| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let (mut totals, mut resumable) = (Totals::default(), None);
        for _ in 0..1 + random.sample(extra_sessions) as usize {
            let conditions = world.conditions(index, &luck, &mut random);
            let resumes = resumable
                .take()
                .filter(|_| random.random_bool(RESUMED_SHARE));
            let written = Playout::simulate(
                conditions,
                date(index),
                plan.is_padded,
                resumes,
                &mut random,
            );
            for (path, text) in &written.files {
                let path = folder.join("projects").join(path);
                let written = fs::create_dir_all(path.parent().unwrap_or(folder))
                    .and_then(|()| fs::write(&path, text));
                written.with_context(|| format!("cannot write {}", path.display()))?;
            }
            totals += written.totals;
            resumable = Some(written.opening);
        }
        Ok(totals)
    };
    let mut totals = Totals::default();
    let written: Result<Vec<_>> = days.into_par_iter().map(write_day).collect();
    for day in written? {
        totals += day;
    }
    Ok(Truth {
        changed_on: date(world.change.start),
        ended_on: date(world.change.end.min(DAYS - 1)),
        cli_version: world.cli_version(world.change.start),
        totals,
    })
}

/// Replaces an earlier simulated history, and never anything else.
pub fn replace(folder: &Path, plan: &Simulation) -> Result<Truth> {
    let logs = folder.join("projects");
    if logs.exists() {
        ensure!(
            folder.join(LABEL).is_file(),
            "{} exists and is not simulated. Give --out a new folder",
            logs.display()
        );
        let projects = scenario::PROJECTS.map(|cwd| logs.join(cwd.replace('/', "-")));
        for project in projects.into_iter().filter(|path| path.exists()) {
            fs::remove_dir_all(&project)
                .with_context(|| format!("cannot replace {}", project.display()))?;
        }
    }
    files::write(
        &folder.join(LABEL),
        "The logs in projects/ were made up by coalmine. No person or model wrote them.\n",
    )?;
    write(folder, plan)
}
