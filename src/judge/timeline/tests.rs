use chrono::Days;
use proptest::prelude::*;

use super::*;
use crate::columns::{ToFrame, input_row};
use crate::stats::fit;

input_row! {
    struct Health {
        series: &'static str,
        day: NaiveDate,
        weight: i64,
        score: f64,
    }
}

fn day(index: usize) -> NaiveDate {
    NaiveDate::from_ymd_opt(2026, 1, 1).unwrap() + Days::new(index as u64)
}

/// The `inflection` query's day and method.
fn query(scores: &[f64], weight: fn(usize) -> i64) -> (NaiveDate, String) {
    let row = |(index, &score)| Health {
        series: "s",
        day: day(index),
        weight: weight(index),
        score,
    };
    let rows = Vec::from_iter(scores.iter().enumerate().rev().map(row));
    let engine = Engine::new([("health", Health::frame(&rows).unwrap())]);
    let found = engine.table("inflection").unwrap();
    (
        values(&found, "day").unwrap()[0],
        values::<String>(&found, "method").unwrap().remove(0),
    )
}

#[test]
fn a_gap_under_the_floor_falls_back_to_the_median_of_activity() {
    let step = |gap: f64| [[0.0; 6], [-gap; 6]].concat();
    let busy_start = |index| if index < 2 { 50 } else { 10 };
    assert_eq!(query(&step(0.76), busy_start), (day(6), "argmax".into()));
    assert_eq!(
        query(&step(0.74), busy_start),
        (day(2), "median_split".into())
    );
}

proptest! {
    #![proptest_config(crate::testing::seeded(40))]

    #[test]
    fn the_query_and_the_tested_search_pick_the_same_day(
        scores in prop::collection::vec(-3.0..3.0_f64, 6..50),
    ) {
        let index = fit::best(&Series::even(&scores), Search::Step).unwrap().span.start;
        let clears_floor = (mean(&scores[..index]) - mean(&scores[index..])).abs() >= breaks::FLOOR_SIGMA;
        let (found, method) = query(&scores, |_| 1);
        prop_assert_eq!(method == "argmax", clears_floor);
        prop_assert!(!clears_floor || found == day(index));
    }
}
