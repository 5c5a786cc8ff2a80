use proptest::prelude::*;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use rand_distr::{Poisson, StandardNormal};

use super::calibration::Moments;
use super::effect::{self, SIGNIFICANT};
use super::noise::{Component, Noise, Sampling};
use super::regression::Regression;
use super::search::Shift;
use super::series::{DayCount, Series};
use super::*;
use crate::base::testing::{assert_close, seeded};

const USUAL: Noise = Noise {
    spread: 0.2,
    dispersion: 1.0,
    autocorrelation: 0.0,
};

fn component(noise: Noise) -> [Component; 1] {
    [Component {
        noise,
        sampling: Sampling::Poisson,
        sign: 1.0,
        is_all_or_nothing: false,
    }]
}

fn count(day: usize, stratum: usize, events: f64, exposure: f64) -> DayCount {
    DayCount {
        day,
        component: 0,
        stratum,
        events,
        exposure,
    }
}

/// Days of uneven size, with `level` times the usual rate of one event in ten.
fn draw(seed: u64, days: usize, noise: Noise, level: impl Fn(usize) -> f64) -> Vec<DayCount> {
    let mut random = ChaCha8Rng::seed_from_u64(seed);
    let (lag, mut last): (f64, f64) = (noise.autocorrelation, random.sample(StandardNormal));
    let draw = |day: usize| {
        let shock: f64 = random.sample(StandardNormal);
        last = lag * last + (1.0 - lag * lag).sqrt() * shock;
        let exposure = random.random_range(200.0..2000.0);
        let mean = 0.1 * exposure * level(day) * f64::exp(noise.spread * last);
        let events = Poisson::new(mean).map_or(0.0, |law| random.sample::<f64, _>(law));
        count(day, 0, events, exposure)
    };
    (0..days).map(draw).collect()
}

fn best_shift(counts: &[DayCount], noise: Noise) -> Option<Shift> {
    let components = component(noise);
    Regression::new(&Series::new(counts, &components, noise.autocorrelation)).best_shift(1.0)
}

fn between(counts: &[DayCount], is_after: impl Fn(usize) -> bool) -> Option<effect::Effect> {
    effect::between(&Series::new(counts, &component(USUAL), 0.0), is_after)
}

fn share_of(tries: u64, is_hit: impl Fn(u64) -> bool) -> f64 {
    (0..tries).filter(|seed| is_hit(*seed)).count() as f64 / tries as f64
}

#[test]
fn a_step_and_an_episode_are_dated() {
    for (changed, end) in [(25..60, None), (20..32, Some(32))] {
        let is_dated = |seed| {
            let level = |day| if changed.contains(&day) { 0.3 } else { 1.0 };
            let shift = best_shift(&draw(seed, 60, USUAL, level), USUAL).unwrap();
            shift.p_value < 0.001 && (shift.start, shift.end) == (changed.start, end)
        };
        assert!(share_of(50, is_dated) >= 0.8, "{changed:?}");
    }
}

#[test]
fn ten_days_are_enough_for_a_large_step() {
    let is_found = |seed| {
        let counts = draw(seed, 10, USUAL, |day| if day < 5 { 1.0 } else { 0.3 });
        best_shift(&counts, USUAL).unwrap().p_value < 0.01
    };
    assert!(share_of(50, is_found) >= 0.9);
}

#[test]
fn flat_empty_and_tiny_series_have_no_shift() {
    let flat = |days, events| Vec::from_iter((0..days).map(|day| count(day, 0, events, 100.0)));
    assert_eq!(best_shift(&flat(30, 10.0), USUAL).unwrap().p_value, 1.0);
    for counts in [flat(0, 10.0), flat(5, 10.0), flat(30, 0.0)] {
        assert!(best_shift(&counts, USUAL).is_none());
    }
}

#[test]
fn a_search_of_noise_keeps_its_level_even_where_days_are_correlated_or_wilder_than_usual() {
    for (spread, autocorrelation) in [(0.2, 0.0), (0.2, 0.5), (0.5, 0.0)] {
        let assumed = Noise {
            autocorrelation,
            ..USUAL
        };
        let is_found = |seed| {
            let counts = draw(seed, 40, Noise { spread, ..assumed }, |_| 1.0);
            best_shift(&counts, assumed).unwrap().p_value < SIGNIFICANT
        };
        let share = share_of(300, is_found);
        assert!(share <= 0.08, "{spread}, {autocorrelation}: {share}");
    }
}

#[test]
fn two_wild_days_are_no_shift() {
    let is_found = |seed| {
        let counts = draw(seed, 30, USUAL, |day| if day >= 28 { 30.0 } else { 1.0 });
        best_shift(&counts, USUAL).unwrap().p_value < 0.01
    };
    assert!(share_of(50, is_found) <= 0.1);
}

#[test]
fn a_move_of_work_between_strata_is_no_effect() {
    let of_day = |day| {
        let [low, high] = if day < 10 {
            [900.0, 100.0]
        } else {
            [100.0, 900.0]
        };
        [
            count(day, 0, 0.1 * low, low),
            count(day, 1, 0.5 * high, high),
        ]
    };
    let effect = between(&Vec::from_iter((0..20).flat_map(of_day)), |day| day >= 10).unwrap();
    assert_close(effect.log_ratio, 0.0);
    let apart = Vec::from_iter((0..20).map(|day| count(day, day / 10, 10.0, 100.0)));
    assert_eq!(between(&apart, |day| day >= 10), None);
}

#[test]
fn a_rise_from_none_and_a_fall_to_none_are_finite_and_sure() {
    let counts = draw(1, 20, USUAL, |day| if day < 10 { 0.0 } else { 1.0 });
    for (is_after, sign) in [(true, 1.0), (false, -1.0)] {
        let effect = between(&counts, |day| (day >= 10) == is_after).unwrap();
        assert!(effect.log_ratio.is_finite() && effect.log_ratio * sign > 2.0);
        assert!(effect.p_value < 0.001);
    }
}

#[test]
fn an_interval_holds_the_true_ratio_nineteen_times_in_twenty() {
    let is_held = |seed| {
        let counts = draw(seed, 30, USUAL, |day| if day < 15 { 1.0 } else { 0.7 });
        let effect = between(&counts, |day| day >= 15).unwrap();
        (effect.log_ratio - 0.7_f64.ln()).abs() <= effect.margin
    };
    let share = share_of(400, is_held);
    assert!((0.92..0.995).contains(&share), "{share}");
}

#[test]
fn noise_is_estimated_from_many_series_despite_their_steps() {
    let truth = Noise {
        spread: 0.35,
        autocorrelation: 0.4,
        ..USUAL
    };
    let all = (0..80).map(|seed| {
        let has_step = |day| seed % 4 == 0 && day >= 20;
        draw(seed, 40, truth, |day| if has_step(day) { 0.1 } else { 1.0 })
    });
    let (all, mut noise) = (Vec::from_iter(all), USUAL);
    for _ in 0..6 {
        let (mut moments, components) = (Moments::default(), component(noise));
        for counts in &all {
            moments.add(&Series::new(counts, &components, noise.autocorrelation));
        }
        noise = Noise {
            dispersion: 1.0,
            ..moments.update(noise, 1.0)
        };
    }
    // The cap on wild days takes a little from the spread.
    assert!(
        (0.75..=1.0).contains(&(noise.spread / truth.spread)),
        "{noise:?}"
    );
    assert!((noise.autocorrelation - 0.4).abs() < 0.12, "{noise:?}");
}

#[test]
fn false_discovery_rates_match_a_worked_example() {
    let rates = false_discovery_rates(&[Some(0.01), None, Some(0.04), Some(0.03), Some(0.005)]);
    assert_eq!(rates[1], None);
    for (rate, expected) in rates.iter().flatten().zip([0.02, 0.04, 0.04, 0.02]) {
        assert_close(*rate, expected);
    }
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn swapping_the_sides_inverts_an_effect(
        days in prop::collection::vec((0..3_usize, 0..50_u32, 0..400_u32), 0..24),
        split in 0..24_usize,
    ) {
        let of_day = |(day, &(stratum, events, exposure)): (usize, &(usize, u32, u32))| {
            count(day, stratum, events.min(exposure).into(), exposure.into())
        };
        let counts = Vec::from_iter(days.iter().enumerate().map(of_day));
        let (forth, back) = (between(&counts, |day| day >= split), between(&counts, |day| day < split));
        prop_assert_eq!(forth.is_some(), back.is_some());
        if let Some((forth, back)) = forth.zip(back) {
            assert_close(forth.log_ratio, -back.log_ratio);
            assert_close(forth.p_value, back.p_value);
            prop_assert!(forth.margin > 0.0 && (0.0..=1.0).contains(&forth.p_value));
        }
    }
}
