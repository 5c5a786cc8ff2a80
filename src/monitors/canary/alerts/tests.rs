use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// `F` is a failed page, `S` a doubling, `s` a mild slowdown, `C` a changed page, and any other
/// letter a console error, here at 20 points so that a few of them change the status.
fn cycle(letters: &str) -> Vec<Anomaly> {
    let anomaly = |letter: char| {
        let (key, deduction) = match letter {
            'F' => (AnomalyKey::PageFailed, 70),
            'S' => (AnomalyKey::Slower, 30),
            's' => (AnomalyKey::Slower, 10),
            'C' => (AnomalyKey::PageChanged, 30),
            _ => (AnomalyKey::ConsoleError(letter.into()), 20),
        };
        key.costs(deduction, letter)
    };
    letters.chars().map(anomaly).collect()
}

/// What alerts in each of the cycles, which are separated by `|`. `!` is a status alert.
fn alerts(cycles: &str, immediate: bool) -> String {
    let mut machine = Alerts::new(immediate);
    let letter = |anomaly: Anomaly| match anomaly.key {
        _ if anomaly.state != Alert => None,
        AnomalyKey::StatusWorse => Some('!'),
        _ => anomaly.message.chars().last(),
    };
    let fired = cycles.split('|').map(|letters| {
        let anomalies = machine.advance(cycle(letters));
        String::from_iter(anomalies.into_iter().filter_map(letter))
    });
    fired.collect::<Vec<_>>().join("|")
}

#[test]
fn an_anomaly_goes_from_flag_to_alert_to_active_to_clear() {
    let mut machine = Alerts::new(false);
    let states = ["F", "F", "F", ""].map(|letters| machine.advance(cycle(letters))[0].state);
    assert_eq!(states, [Flag, Alert, Active, Clear]);
    assert!(machine.advance(Vec::new()).is_empty());
}

#[test]
fn what_alerts_and_when() {
    for (why, cycles, expected) in [
        ("blips", "F||F||S|", "|||||"),
        ("a relapse", "F|F||F|F", "|F|||F"),
        ("degraded, then down", "S|S|F|F|F", "|S||F|"),
        ("a blip does not repeat an alert", "S|S|F|S|S", "|S|||"),
        ("the same anomaly grows", "s|s|S|S|S", "|s||!|"),
        ("it grows for one cycle only", "s|s|S|s", "|s||"),
        ("one better cycle", "S|S|s|S|S", "|S|||"),
        ("better for good, then worse", "S|S|s|s|S|S", "|S||||!"),
        ("broken by ever new causes", "abcd|efgh|ijkl|F", "|!||"),
        ("degraded by ever new causes", "ab|cd|ef", "||"),
        (
            "degraded, then broken by new causes",
            "S|S|Sab|Scd|Sef",
            "|S||!|",
        ),
        ("broken anew after recovery", "F|F||abcd|efgh", "|F|||!"),
        (
            "the status alert returns too",
            "abcd|efgh||abcd|efgh",
            "|!|||!",
        ),
    ] {
        assert_eq!(alerts(cycles, false), expected, "{why}");
    }
    assert_eq!(alerts("F|F||s|S", true), "F|||s|!");
}

fn histories() -> impl Strategy<Value = Vec<String>> {
    prop::collection::vec("F||[Ss]?C?a?b?c?d?", 1..14)
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_bad_cycle_between_good_ones_never_alerts(history in histories()) {
        let fired = alerts(&history.join("||"), false);
        prop_assert!(fired.chars().all(|c| c == '|'), "{fired}");
    }

    #[test]
    fn an_anomaly_alerts_on_its_second_sighting_and_not_again_until_cleared(history in histories()) {
        let mut machine = Alerts::new(false);
        let (mut last, mut said): (Vec<AnomalyKey>, Vec<AnomalyKey>) = (Vec::new(), Vec::new());
        for letters in &history {
            let now: Vec<AnomalyKey> = cycle(letters).into_iter().map(|anomaly| anomaly.key).collect();
            let due: Vec<AnomalyKey> = now.iter().filter(|key| last.contains(key) && !said.contains(key)).cloned().collect();
            let all = machine.advance(cycle(letters)).into_iter();
            let fired = all.filter(|anomaly| anomaly.state == Alert).map(|anomaly| anomaly.key);
            prop_assert_eq!(&fired.filter(|key| *key != AnomalyKey::StatusWorse).collect::<Vec<_>>(), &due);
            said.retain(|key| now.contains(key) || letters == "F");
            said.extend(due);
            last = now;
        }
    }

    #[test]
    fn an_alert_stands_after_two_broken_cycles_and_none_after_a_clean_one(history in histories()) {
        let mut machine = Alerts::new(false);
        for letters in &history {
            machine.advance(cycle(letters));
            let stands = machine.confirmed_status().is_some();
            prop_assert!(stands || machine.held != Status::Broken);
            prop_assert!(!stands || !letters.is_empty());
        }
    }

    #[test]
    fn a_steady_state_falls_silent(history in histories()) {
        let last = history.last().unwrap();
        let fired = alerts(&format!("{}|{last}|{last}|{last}", history.join("|")), false);
        prop_assert!(fired.ends_with("||"), "{fired}");
    }
}
