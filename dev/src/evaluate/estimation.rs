//! Works out the table of usual noise from many histories.

use rayon::prelude::*;

use coalmine::internals::judge::series::level::UsualRates;
use coalmine::internals::judge::series::noise_table::{NoiseRow, NoiseTable};
use coalmine::internals::judge::series::samples::Samples;
use coalmine::internals::judge::series::track::{Persistence, Track};
use coalmine::internals::judge::stats::FEWEST_DAYS;
use coalmine::internals::judge::stats::calibration::Moments;
use coalmine::internals::signals::{self, Definition};

/// The estimates settle within this many rounds.
const ROUNDS: usize = 12;
/// The weight of the starting values, in days or in pairs of strata, for a signal that is seldom seen.
const PRIOR_WEIGHT: f64 = 3.0;
/// A share that was always 0 or always 1 in these people may vary in the next.
const LEAST_SPREAD: f64 = 0.01;

/// `months` are windows of any people's days.
pub(super) fn estimate(months: &[&Samples]) -> NoiseTable {
    let (signals, start) = (Vec::from_iter(signals::all()), NoiseTable::default());
    let rows = signals
        .into_par_iter()
        .map(|signal| (signal.id, row(signal, months, start.clone())));
    let mut table = NoiseTable(rows.collect());
    // The health score comes last, since its row scales the noise of its signals.
    table.0.insert(
        signals::HEALTH.id,
        row(&signals::HEALTH, months, table.clone()),
    );
    table
}

fn row(signal: &'static Definition, months: &[&Samples], mut table: NoiseTable) -> NoiseRow {
    let mut row = table.row(signal);
    let wholes = months
        .iter()
        .map(|month| Track::whole(signal, month, &table));
    let mut tracks = Vec::from_iter(wholes.flat_map(Track::parts));
    row.stratum_spread = stratum_spread(&tracks, row);
    for _ in 0..ROUNDS {
        table.0.insert(signal.id, row);
        let mut moments = Moments::default();
        for track in &mut tracks {
            for entry in &track.entries {
                track.components[entry.count.component] =
                    table.component(signal, entry.sample.signal);
            }
            moments.add(&track.series(0..usize::MAX, &Persistence::default()));
        }
        row.noise = moments.update(row.noise, PRIOR_WEIGHT);
        row.noise.spread = row.noise.spread.max(LEAST_SPREAD);
        // Events come in bursts, and never more evenly than by chance.
        if signal.scale != signals::Scale::Plain {
            row.noise.dispersion = row.noise.dispersion.max(1.0);
        }
    }
    row
}

/// From each model's or project's days against those of the first.
fn stratum_spread(tracks: &[Track], assumed: NoiseRow) -> f64 {
    let (mut squares, mut pairs) = (
        PRIOR_WEIGHT * assumed.stratum_spread.powi(2) / 4.0,
        PRIOR_WEIGHT,
    );
    for track in tracks
        .iter()
        .filter(|track| track.signal.id != signals::HEALTH.id)
    {
        let entries = |work| track.entries.iter().filter(move |entry| entry.work == work);
        let baseline = UsualRates::new(entries(0));
        let works = track.entries.iter().map(|entry| entry.work).max();
        for level in
            (1..=works.unwrap_or(0)).filter_map(|work| baseline.level(track, entries(work)))
        {
            if level.days >= FEWEST_DAYS && level.before > 0.0 && level.after > 0.0 {
                (squares, pairs) = (squares + level.log_ratio.powi(2), pairs + 1.0);
            }
        }
    }
    (squares / pairs).sqrt()
}
