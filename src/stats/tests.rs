use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::StandardNormal;

use super::ratio::{Count, compare};
use super::series::Series;
use super::*;
use crate::testing::{assert_close, seeded};

fn noise(seed: u64, days: usize, correlation: f64) -> Vec<f64> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let mut last: f64 = random.sample(StandardNormal);
    let mut next = || {
        let shock: f64 = random.sample(StandardNormal);
        last = correlation * last + (1.0 - correlation * correlation).sqrt() * shock;
        last
    };
    (0..days).map(|_| next()).collect()
}

fn starts(values: &[f64]) -> Vec<usize> {
    let argmax = |range: std::ops::Range<usize>| {
        let best = fit::best(&Series::even(&values[range.clone()]), fit::Search::Step);
        anyhow::Ok(best.map(|fit| range.start + fit.span.start))
    };
    breaks::find(&Series::even(values), None, argmax)
        .unwrap()
        .found
        .iter()
        .map(|found| found.after.start)
        .collect()
}

#[test]
fn a_step_an_episode_and_a_staircase_are_dated() {
    let shaped = |level: fn(usize) -> f64| -> Vec<f64> {
        noise(1, 60, 0.0)
            .iter()
            .enumerate()
            .map(|(day, value)| 0.3 * value + level(day))
            .collect()
    };
    assert_eq!(
        starts(&shaped(|day| if day < 25 { 0.0 } else { -2.0 })),
        [25]
    );
    assert_eq!(
        starts(&shaped(|day| if (20..40).contains(&day) {
            -2.0
        } else {
            0.0
        })),
        [20, 40]
    );
    assert_eq!(starts(&shaped(|day| -3.0 * (day / 20) as f64)), [20, 40]);
}

#[test]
fn flat_and_tiny_series_have_no_break() {
    for values in [&[][..], &[1.0], &[0.0, 9.0], &[0.0; 30]] {
        assert_eq!(starts(values), [0_usize; 0]);
    }
}

#[test]
fn correlated_noise_seldom_gives_a_break() {
    // At a true rate of 5%, more than 12 of 120 has a chance under 1 in 100.
    let alarms = (0..120)
        .filter(|&seed| !starts(&noise(seed, 44, 0.4)).is_empty())
        .count();
    assert!(alarms <= 12, "{alarms} of 120");
}

/// How many of `histories` give a break at `level`, with eight more series of the same correlation to learn from.
fn breaks_among(histories: u64, days: usize, correlation: f64, step: f64, level: f64) -> usize {
    let has_break = |seed: &u64| {
        let others = Vec::from_iter(
            (1..=8).map(|other| Series::even(&noise(seed * 9 + other, days, correlation))),
        );
        let others = Some(likeness::Likeness::of(
            others.iter().map(|series| (series, 1.0)),
        ));
        let mut values = noise(seed * 9, days, correlation);
        values[days / 2..]
            .iter_mut()
            .for_each(|value| *value += step);
        let tested = permutation::Test { level, others }
            .run(&Series::even(&values), fit::Search::StepOrEpisode);
        tested.unwrap().p_value < level
    };
    (0..histories).filter(has_break).count()
}

#[test]
fn other_series_make_the_test_neither_bold_on_correlated_days_nor_shy_on_short_ones() {
    // At true rates of 1% and 60%, either bound fails with a chance under 1 in 100.
    let (alarms, found) = (
        breaks_among(200, 44, 0.4, 0.0, 0.01),
        breaks_among(100, 20, 0.0, 1.5, 0.05),
    );
    assert!(
        alarms <= 6 && found >= 48,
        "{alarms} of 200, and {found} of 100"
    );
}

#[test]
fn adjusted_p_values_match_a_worked_example() {
    let adjusted = false_discovery_rates(&[Some(0.01), None, Some(0.04), Some(0.03), Some(0.5)]);
    assert_eq!(adjusted[1], None);
    for (found, expected) in adjusted
        .into_iter()
        .flatten()
        .zip([0.04, 0.16 / 3.0, 0.16 / 3.0, 0.5])
    {
        assert_close(found, expected);
    }
}

fn count(day: usize, stratum: usize, events: f64, exposure: f64) -> Count {
    Count {
        day,
        stratum,
        is_after: day >= 10,
        events,
        exposure,
    }
}

#[test]
fn a_change_of_mix_is_no_change_within_strata() {
    let days = (0..20).flat_map(|day| {
        let (quiet, noisy) = if day < 10 {
            (900.0, 100.0)
        } else {
            (100.0, 900.0)
        };
        [
            count(day, 0, quiet * 0.01, quiet),
            count(day, 1, noisy * 0.1, noisy),
        ]
    });
    let counts: Vec<_> = days.collect();
    assert_close(compare(&counts, &[1.0; 20]).unwrap().log_ratio, 0.0);
    let pooled: Vec<_> = counts
        .iter()
        .map(|&count| Count {
            stratum: 0,
            ..count
        })
        .collect();
    assert_close(
        compare(&pooled, &[1.0; 20]).unwrap().log_ratio,
        (91.0_f64 / 19.0).ln(),
    );
}

#[test]
fn one_wild_day_is_not_a_change() {
    let counts: Vec<_> = (0..20)
        .map(|day| count(day, 0, if day == 15 { 900.0 } else { 10.0 }, 1000.0))
        .collect();
    assert!(compare(&counts, &[1.0; 20]).unwrap().p_value > 0.2);
}

#[test]
fn events_that_start_from_none_are_measured_and_unshared_work_is_not() {
    let counts: Vec<_> = (0..20)
        .map(|day| count(day, 0, if day < 10 { 0.0 } else { 5.0 }, 1000.0))
        .collect();
    let change = compare(&counts, &[1.0; 20]).unwrap();
    assert_close(change.log_ratio, 100.0_f64.ln());
    assert!(change.p_value < 0.05);
    let apart: Vec<_> = (0..20)
        .map(|day| count(day, day / 10, 5.0, 1000.0))
        .collect();
    assert_eq!(compare(&apart, &[1.0; 20]), None);
}

#[test]
fn intervals_cover_the_truth_on_noisy_days() {
    let covers = |seed: &u64| {
        let days = noise(*seed, 20, 0.0).into_iter().enumerate();
        let counts: Vec<_> = days
            .map(|(day, z)| count(day, 0, 200.0 * (0.6 * z).exp(), 1000.0))
            .collect();
        let change = compare(&counts, &[1.0; 20]).unwrap();
        change.log_ratio.abs() <= change.margin
    };
    let covered = (0..400).filter(covers).count();
    assert!(covered >= 372, "{covered} of 400");
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn swapping_sides_turns_a_change_around(
        cells in prop::collection::vec((0_usize..20, 0_usize..3, 0_u8..9, 0_u8..30), 0..60),
    ) {
        let counts: Vec<_> = cells.iter().map(|cell| count(cell.0, cell.1, cell.2.into(), cell.3.into())).collect();
        let swapped: Vec<_> = counts.iter().map(|&count| Count { is_after: !count.is_after, ..count }).collect();
        let [one, other] = [counts, swapped].map(|counts| compare(&counts, &[1.0; 20]));
        prop_assert_eq!(one.is_some(), other.is_some());
        if let Some((one, other)) = one.zip(other) {
            prop_assert!((one.log_ratio + other.log_ratio).abs() < 1e-9);
            prop_assert!((0.0..=1.0).contains(&one.p_value) && one.margin > 0.0);
        }
    }
}
