//! A probe's days as samples of latency and downtime, for the same judge as sessions have.

use super::noise_table::{NoiseRow, NoiseTable};
use super::result::VersionKind;
use super::samples::Samples;
use super::subject::Subject;
use super::work::Cell;
use crate::judge::stats::median;
use crate::judge::stats::noise::Noise;
use crate::judge::stats::search::FEWEST_DAYS;
use crate::signals::{Area, DOWNTIME, LATENCY};

/// No table gives a service's noise, so it takes this many days to learn its own.
const FEWEST_PROBE_DAYS: usize = 10;
/// A day counts as this many trials, so that half an hour of downtime is one event.
const TRIALS_A_DAY: f64 = 48.0;
/// With less noise than this, steps too small to matter would hide the ones that do.
const LEAST_LATENCY_SPREAD: f64 = 0.06;
/// The median distance between two draws of a normal variable, in standard deviations.
const MEDIAN_DISTANCE: f64 = 0.954;

pub fn subject() -> Subject {
    Subject {
        signals: vec![&LATENCY, &DOWNTIME],
        area: Area::Service,
        versions: &[VersionKind::Release],
        fewest_days: FEWEST_PROBE_DAYS,
        ..Subject::sessions()
    }
}

/// `days` are in order, each with its median. One that timed out would outweigh a month of others in
/// a level, so each is kept near the median of its neighbours. That leaves a run of three as it is.
pub fn add_latencies<'a>(samples: &mut Samples<'a>, days: &[(&'a Cell, f64)]) {
    let logs = Vec::from_iter(days.iter().map(|day| day.1.ln_1p()));
    let (reach, side) = (spread(&logs), FEWEST_DAYS - 1);
    for (index, (cell, _)) in days.iter().enumerate() {
        let around = &logs[index.saturating_sub(side)..logs.len().min(index + side + 1)];
        let usual = median(around).unwrap_or_default();
        let kept = logs[index].clamp(usual - reach, usual + reach).exp_m1();
        let counts = [kept * TRIALS_A_DAY, TRIALS_A_DAY];
        samples.add(cell, (&LATENCY, &LATENCY.fractions[0]), 0, counts);
    }
}

/// The standard deviation, from each day to the next.
pub fn spread(logs: &[f64]) -> f64 {
    let distances = Vec::from_iter(logs.windows(2).map(|two| (two[1] - two[0]).abs()));
    (median(&distances).unwrap_or(0.0) / MEDIAN_DISTANCE).max(LEAST_LATENCY_SPREAD)
}

pub fn add_uptime<'a>(samples: &mut Samples<'a>, cell: &'a Cell, uptime: f64) {
    samples.add(
        cell,
        (&DOWNTIME, &DOWNTIME.fractions[0]),
        0,
        [(1.0 - uptime) * TRIALS_A_DAY, TRIALS_A_DAY],
    );
}

/// Services differ too much for a table, so the spread of latency is read from one day to the next.
pub fn own_noise(samples: &Samples) -> NoiseTable {
    let logs = Vec::from_iter(samples.of(LATENCY.id).iter().map(|of| of.events.ln_1p()));
    let usual = NoiseTable::default().row(&LATENCY);
    // A day's median is not a count, so all of its noise is the day's own.
    let noise = Noise {
        spread: spread(&logs),
        dispersion: 0.0,
        ..usual.noise
    };
    NoiseTable([(LATENCY.id, NoiseRow { noise, ..usual })].into())
}
