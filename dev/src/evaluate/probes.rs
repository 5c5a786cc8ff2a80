//! Measures `history` on a real site's days in a random order, with and without a planted slowdown.

use std::path::PathBuf;

use anyhow::Result;
use chrono::{Days, NaiveDate};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Measure, Target, deal, is_close, tally};
use coalmine::internals::answers::history;
use coalmine::internals::base::columns::{Timestamp, column, keep_rows, values};
use coalmine::internals::judge::verdict::Verdict;
use coalmine::internals::logs::simulate::{DAYS, FIXED_LAST_DAY};
use coalmine::internals::store::load::cycles;
use coalmine::internals::store::tables::engine::Engine;
use coalmine::internals::store::tables::queries::with_row_ids;
use coalmine::internals::store::tables::settings::{self, Scope};
use coalmine::internals::store::window::Window;

/// `slowdown` multiplies the response times from a random day on. With 1, nothing is planted.
pub fn shuffled(
    records: PathBuf,
    slowdown: f64,
    seeds: impl Iterator<Item = u64>,
) -> Result<Vec<Measure>> {
    let window = Window::all(chrono_tz::UTC);
    let ([(table, real), labels], intake, _) = cycles::load(&[records], &window, None, &())?;
    let days: Vec<NaiveDate> = values(&real, "day")?;
    tally(seeds, |seed| {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let moved = deal(&days, DAYS, &mut random);
        let step = FIXED_LAST_DAY - Days::new(random.random_range(15..45));
        let mut frame = keep_rows(&real, days.iter().map(|day| moved.contains_key(day)))?;
        let mut dates: Vec<NaiveDate> = values(&frame, "day")?;
        let mut times: Vec<Timestamp> = values(&frame, "timestamp")?;
        let mut latencies: Vec<Option<f64>> = values(&frame, "response_ms")?;
        for ((date, time), latency) in dates.iter_mut().zip(&mut times).zip(&mut latencies) {
            time.0 += (moved[date] - *date).num_milliseconds();
            *date = moved[date];
            *latency = latency.map(|ms| if *date >= step { ms * slowdown } else { ms });
        }
        for changed in [
            column("day", dates.iter())?,
            column("timestamp", times.iter())?,
            column("response_ms", latencies.iter())?,
        ] {
            frame.with_column(changed)?;
        }
        let engine = Engine::new([
            (table, with_row_ids(frame)?),
            labels.clone(),
            settings::settings(&window, Scope::default())?,
        ]);
        let report = history::analyse(&engine, &window, None, intake.clone())?;
        let is_found = report.verdict >= Verdict::SuspectedRegression;
        let mut dates = report
            .probes
            .iter()
            .filter_map(|probe| Some(probe.judged.changes.first()?.since));
        Ok(if slowdown > 1.0 {
            vec![
                ("found", Target::AtLeast(0.9), is_found),
                (
                    "dated within 3 days",
                    Target::AtLeast(0.8),
                    is_found && dates.any(|date| is_close(date, step)),
                ),
            ]
        } else {
            vec![("regression verdict", Target::AtMost(0.05), is_found)]
        })
    })
}
