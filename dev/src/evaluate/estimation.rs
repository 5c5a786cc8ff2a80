//! Works out the table of usual noise from many histories.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::f64::consts::SQRT_2;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use rayon::prelude::*;

use super::crowd;
use coalmine::internals::judge::crowd::contribution::Contribution;
use coalmine::internals::judge::crowd::panel::{Calendar, Panel};
use coalmine::internals::judge::crowd::{changes, fortnight};
use coalmine::internals::judge::series::habits::ModelHabits;
use coalmine::internals::judge::series::level::UsualRates;
use coalmine::internals::judge::series::noise_table::{NoiseRow, NoiseTable};
use coalmine::internals::judge::series::samples::Samples;
use coalmine::internals::judge::series::track::{Persistence, Track};
use coalmine::internals::judge::stats::calibration::Moments;
use coalmine::internals::judge::stats::noise::Noise;
use coalmine::internals::judge::stats::{FEWEST_DAYS, mean};
use coalmine::internals::logs::text::habits::{HABITS, Habit};
use coalmine::internals::signals::{self, Definition};

/// The estimates settle within this many rounds.
const ROUNDS: usize = 12;
/// The weight of the starting values, in days or in pairs of strata, for a signal that is seldom seen.
const PRIOR_WEIGHT: f64 = 3.0;
/// A share that was always 0 or always 1 in these people may vary in the next.
const LEAST_SPREAD: f64 = 0.01;
/// With fewer on a day, the arcsine of a share is far from normal.
const FEWEST_OCCASIONS: f64 = 3.0;
/// It only weighs differences of more and of less data against each other.
const USUAL_HABIT_VARIANCE: f64 = 0.1;
/// The next model may differ in other habits than these few did, so each moves this far to the mean of all.
const SHRINKAGE: f64 = 0.3;
const REDRAWS: usize = 10;
/// Someone who works every day has more dates in a fortnight, and their best is this much larger.
const DAILY_WORK: f64 = 1.2;
const LEAST_HABIT_SPREAD: f64 = 0.14;

/// `months` are windows of any people's days.
pub(super) fn estimate(months: &[&Samples]) -> NoiseTable {
    let signals = Vec::from_iter(signals::all().filter(|signal| signal.known_noise.is_none()));
    let start = NoiseTable::default();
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

/// Each habit's spread between neighbouring days of one model, and between a person's models.
pub(super) fn of_habits(people: &[Vec<ModelHabits>]) -> Vec<(&'static str, NoiseRow)> {
    let angle = |share: f64| 2.0 * share.min(1.0).sqrt().asin();
    let row = |(place, habit): (usize, &'static Habit)| {
        let counts = |own: &ModelHabits| {
            let days = own.days.iter().map(|day| day.counts[place]);
            Vec::from_iter(days.filter(|day| day[1] >= FEWEST_OCCASIONS))
        };
        let models = Vec::from_iter(
            people
                .iter()
                .map(|own| Vec::from_iter(own.iter().map(counts))),
        );
        let pairs = models.iter().flatten().flat_map(|days| days.windows(2));
        let varying =
            pairs.filter(|two| (1.0..two[0][1] + two[1][1]).contains(&(two[0][0] + two[1][0])));
        let spread = excess_spread(varying.map(|two| {
            let [one, other] = [two[0], two[1]].map(|day| (angle(day[0] / day[1]), day[1].recip()));
            (one.0 - other.0, one.1 + other.1, 1.0)
        })) / SQRT_2;
        let level = |days: &Vec<[f64; 2]>| {
            let weight = |day: &[f64; 2]| (spread.powi(2) + day[1].recip()).recip();
            let whole: f64 = days.iter().map(weight).sum();
            let share = days
                .iter()
                .map(|day| weight(day) * day[0] / day[1])
                .sum::<f64>()
                / whole;
            (days.len() >= FEWEST_DAYS).then(|| (angle(share), whole.recip()))
        };
        let mut gaps = Vec::new();
        for own in &models {
            let levels = Vec::from_iter(own.iter().filter_map(level));
            for (index, one) in levels.iter().enumerate() {
                let gap = |other: &(f64, f64)| {
                    (
                        one.0 - other.0,
                        one.1 + other.1,
                        (levels.len() as f64).recip(),
                    )
                };
                gaps.extend(levels[..index].iter().map(gap));
            }
        }
        let noise = Noise {
            spread,
            dispersion: 1.0,
            autocorrelation: 0.0,
        };
        (
            &*habit.id,
            NoiseRow {
                noise,
                stratum_spread: excess_spread(gaps.into_iter()),
                wander: 1.0,
            },
        )
    };
    let mut rows = Vec::from_iter(HABITS.iter().enumerate().map(row));
    let usual = mean(&Vec::from_iter(
        rows.iter().map(|row| row.1.stratum_spread.powi(2)),
    ));
    for (_, row) in &mut rows {
        let own = row.stratum_spread.powi(2);
        row.stratum_spread = (own + SHRINKAGE * (usual - own)).sqrt();
    }
    rows
}

/// The larger of what people's days give in their order, and drawn at random.
pub(super) fn add_wander(table: &mut NoiseTable, people: &[&Contribution]) {
    let days = || people.iter().flat_map(|own| &own.rows).map(|row| row.day);
    let Some((first, last)) = days().min().zip(days().max()) else {
        return;
    };
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let each = people.iter().cycle().take(REDRAWS * people.len());
    let redrawn = Vec::from_iter(each.map(|person| crowd::redrawn(person, &mut random)));
    let in_order = spread_of_steps(people, Calendar::new(first, last));
    let at_random = spread_of_steps(&Vec::from_iter(&redrawn), crowd::calendar());
    for (signal, row) in &mut table.0 {
        let of = |all: &BTreeMap<&str, f64>| all.get(signal).copied().unwrap_or(0.0);
        row.wander = of(&in_order).max(DAILY_WORK * of(&at_random)).max(1.0);
    }
}

/// It is matched to the fourth moment, since a crowd's test goes by the tail.
fn spread_of_steps(people: &[&Contribution], calendar: Calendar) -> BTreeMap<&'static str, f64> {
    let mut powers = BTreeMap::<_, Vec<f64>>::new();
    for (topic, _) in changes::topics() {
        let steps = fortnight::steps(&Panel::new(topic, people, calendar));
        let each = steps.into_iter().flatten().flatten().map(|t| t.powi(4));
        powers.entry(topic.signal.id).or_default().extend(each);
    }
    let spreads = powers.into_iter();
    spreads
        .map(|(signal, own)| (signal, (mean(&own) / 3.0).powf(0.25)))
        .collect()
}

/// Of differences, each with the variance that is already accounted for, and a weight.
fn excess_spread(differences: impl Iterator<Item = (f64, f64, f64)>) -> f64 {
    let (mut squares, mut weights) = (0.0, 0.0);
    for (difference, variance, weight) in differences {
        let weight = weight / (USUAL_HABIT_VARIANCE + variance).powi(2);
        squares += weight * (difference.powi(2) - variance);
        weights += weight;
    }
    (squares / weights).sqrt().max(LEAST_HABIT_SPREAD)
}

fn row(signal: &'static Definition, months: &[&Samples], mut table: NoiseTable) -> NoiseRow {
    let mut row = table.row(signal);
    let wholes = months
        .iter()
        .map(|month| Track::whole(signal, month, &table));
    let wholes = Vec::from_iter(wholes);
    let mut tracks = Vec::from_iter(wholes.iter().flat_map(Track::parts).map(Cow::into_owned));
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
