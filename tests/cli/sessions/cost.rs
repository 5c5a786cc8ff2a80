//! Why spending changed.

use chrono::{Days, NaiveDate};
use serde_json::{Value, json};

use super::log::{LONG_PROMPT, Log, text};
use super::{json, sandbox_with, twenty_days};
use crate::support::Sandbox;

/// Two days of one session each. `change` alters the second.
fn cost_with(change: fn(&mut Log, bool)) -> Value {
    let logs = [false, true].map(|is_after| {
        let mut log = Log::new(&format!("s{is_after}"));
        log.on(if is_after { "2026-03-02" } else { "2026-03-01" })
            .user(LONG_PROMPT)
            .reply(text("Done"))
            .cached(0, 20_000);
        log.user("Next").reply(text("Done")).cached(20_000, 1_000);
        change(&mut log, is_after);
        log
    });
    json(&sandbox_with(&[&logs[0], &logs[1]]), "cost logs")
}

fn each_response(log: &mut Log, patch: Value) {
    log.lines
        .iter_mut()
        .filter(|line| line["type"] == "assistant")
        .for_each(|line| super::log::merge(line, &patch));
}

#[test]
fn each_cause_alone_takes_the_whole_change() {
    type Change = fn(&mut Log, bool);
    let causes: [(&str, Change); 8] = [
        ("work", |log, is_after| {
            if is_after {
                let copy = log.text().replace("strue", "other");
                log.lines
                    .extend(copy.lines().map(|line| line.parse::<Value>().unwrap()));
            }
        }),
        ("model", |log, is_after| {
            if !is_after {
                each_response(log, json!({"message": {"model": "claude-sonnet-4-6"}}))
            }
        }),
        ("speed", |log, is_after| {
            if is_after {
                log.usage(json!({"speed": "fast"}));
            }
        }),
        ("context", |log, is_after| {
            if is_after {
                log.cached(20_000, 9_000);
            }
        }),
        ("cache_misses", |log, is_after| {
            if is_after {
                log.cached(0, 21_000);
            }
        }),
        ("cache_lifetime", |log, is_after| {
            log.wait(600)
                .user("Next")
                .reply(text("Done"))
                .cached(21_000, 1_000);
            if is_after {
                log.cached(0, 22_000);
                each_response(
                    log,
                    json!({"message": {"usage": {"cache_creation": {"ephemeral_1h_input_tokens": 0}}}}),
                );
            }
        }),
        ("prices", |log, is_after| {
            if is_after {
                each_response(
                    log,
                    json!({"message": {"model": "us.anthropic.claude-opus-4-6-v1"}}),
                )
            }
        }),
        ("subagents", |log, is_after| {
            if is_after {
                log.reply(text("Found")).with(json!({"isSidechain": true}));
            }
        }),
    ];
    for (cause, change) in causes {
        let cost = cost_with(change);
        let (whole, drivers) = (
            cost["change_usd_per_day"].as_f64().unwrap(),
            cost["drivers"].as_array().unwrap(),
        );
        assert!(whole > 0.001 && drivers.len() == 8, "{cost}");
        for driver in drivers {
            let expected = if driver["driver"] == cause {
                whole
            } else {
                0.0
            };
            assert!(
                (driver["usd_per_day"].as_f64().unwrap() - expected).abs() < 1e-9,
                "{cause}: {driver}"
            );
        }
        assert_eq!(
            drivers[0]["is_own_choice"],
            ["work", "speed"].contains(&cause)
        );
    }
}

#[test]
fn causes_that_come_together_leave_no_remainder_and_misses_are_priced_by_reason() {
    let cost = cost_with(|log, is_after| {
        if is_after {
            log.cached(0, 30_000).with(json!({"attributionSkill": "deploy", "message": {"diagnostics": {"cache_miss_reason": {"type": "tools_changed"}}}}));
            log.reply(text("Found"))
                .model("claude-haiku-4-5")
                .with(json!({"isSidechain": true, "attributionAgent": "Explore"}));
            log.user("Next")
                .reply(text("Done"))
                .usage(json!({"speed": "fast"}));
        }
    });
    let sum: f64 = cost["drivers"]
        .as_array()
        .unwrap()
        .iter()
        .map(|of| of["usd_per_day"].as_f64().unwrap())
        .sum();
    assert!((sum - cost["change_usd_per_day"].as_f64().unwrap()).abs() < 1e-9);
    // 20,000 tokens at 10 in place of 0.50 a million.
    for (list, name, usd) in [
        ("cache_misses", "tools_changed", 0.19),
        ("by_skill", "deploy", 0.303),
        ("by_subagent", "Explore", 0.0006),
    ] {
        assert_eq!(cost[list][0]["name"], name);
        assert!(
            (cost[list][0]["usd"].as_f64().unwrap() - usd).abs() < 1e-9,
            "{}",
            cost[list]
        );
    }
}

#[test]
fn one_day_has_no_change_and_a_split_needs_both_sides() {
    let mut log = Log::new("s");
    log.user(LONG_PROMPT)
        .reply(text("Done"))
        .usage(json!({"speed": "fast", "output_tokens": 10_000}));
    let sandbox = sandbox_with(&[&log]);
    assert_eq!(
        json(&sandbox, "cost logs")["change_usd_per_day"],
        Value::Null
    );
    assert!(
        sandbox
            .run(["cost", "logs"])
            .exits(0)
            .stdout
            .contains("2026-03-01  $1.50 of that day's $1.50")
    );
    sandbox
        .run(["cost", "logs", "--split", "2026-03-01"])
        .fails_with(&["both sides"]);
}

#[test]
fn spending_splits_where_it_changed_and_names_the_project_behind_it() {
    let sandbox = twenty_days(|log, day| {
        let is_new = day > 14 && log.user(LONG_PROMPT).lines[0]["sessionId"] == format!("s{day}-1");
        if is_new {
            log.with(json!({"cwd": "/work/big"}));
        }
        for _ in 0..if is_new { 60 } else { 10 + day % 3 } {
            log.reply(text("Hi"));
        }
    });
    let cost = json(&sandbox, "cost logs");
    assert_eq!(
        json!([
            cost["split_by"],
            cost["after"]["first_day"],
            cost["drivers"][0]["driver"],
            cost["drivers"][0]["project"]
        ]),
        json!(["change", "2026-03-15", "work", "big"])
    );
}

#[test]
fn a_gap_in_the_logs_is_no_fall_in_spending() {
    let mut log = Log::new("s");
    for day in (1..=4)
        .map(|day| format!("2026-03-0{day}"))
        .chain((10..=21).map(|day| format!("2026-06-{day}")))
    {
        log.on(&day).reply(text("Hi"));
    }
    let cost = json(&sandbox_with(&[&log]), "cost logs");
    assert!(
        cost["change_usd_per_day"].as_f64().unwrap().abs() < 1e-9,
        "{cost}"
    );
    assert_eq!(cost["before"]["gap_days"], 97);
}

#[test]
fn no_caching_at_all_is_put_down_to_the_cache() {
    let sandbox = twenty_days(|log, day| {
        for step in 1..=10 {
            let (before, context) = (
                if step == 1 { 0 } else { 49_000 + 1000 * step },
                50_000 + 1000 * step,
            );
            log.reply(text("Hi"));
            match day > 10 {
                true => log.usage(json!({"input_tokens": context})),
                false => log.cached(before, context - before),
            };
        }
    });
    let cost = json(&sandbox, "cost logs");
    let drivers = cost["drivers"].as_array().unwrap().iter();
    let explained: f64 = drivers.map(|of| of["usd_per_day"].as_f64().unwrap()).sum();
    assert!((explained - cost["change_usd_per_day"].as_f64().unwrap()).abs() < 1e-9);
    assert_eq!(
        json!([
            cost["drivers"][0]["driver"],
            cost["cache_misses"][0]["name"],
            cost["uncached_responses"]
        ]),
        json!(["cache_misses", "no_caching", 180])
    );
}

/// The same work on the five days before `change` and the five from it. `models` gives a day's main
/// model and its subagent's, counting from -5.
fn around(change: &str, read: u32, models: impl Fn(i64) -> [&'static str; 2]) -> Sandbox {
    let logs = Vec::from_iter((-5..5).map(|day| {
        let mut log = Log::new(&format!("s{day}"));
        let [main, subagent] = models(day);
        log.on(change).wait(day * 86_400).user(LONG_PROMPT);
        log.reply(text("Done")).model(main).cached(read, 1000);
        log.reply(text("Found"))
            .model(subagent)
            .with(json!({"isSidechain": true}));
        log
    }));
    sandbox_with(&Vec::from_iter(&logs))
}

/// The drivers that add anything, each with its USD a day.
fn moved(cost: &Value) -> Vec<(&str, f64)> {
    let drivers = cost["drivers"].as_array().unwrap().iter();
    let each = drivers.map(|of| {
        (
            of["driver"].as_str().unwrap(),
            of["usd_per_day"].as_f64().unwrap(),
        )
    });
    let moved = Vec::from_iter(each.filter(|of| of.1.abs() > 1e-9));
    let sum: f64 = moved.iter().map(|of| of.1).sum();
    assert!((sum - cost["change_usd_per_day"].as_f64().unwrap()).abs() < 1e-9);
    moved
}

#[test]
fn a_change_of_list_price_is_put_down_to_nothing_that_the_person_did() {
    for (change, read, models, repriced) in [
        ("2026-12-01", 50_000, ["gpt-5.6-sol", "gpt-5.5"], 0),
        ("2026-07-30", 50_000, ["gpt-5.5", "gpt-5.6-luna"], 1),
        (
            "2026-10-07",
            50_000,
            ["claude-sonnet-5-5", "claude-haiku-4-5"],
            0,
        ),
        (
            "2026-03-13",
            300_000,
            ["claude-opus-4-6", "claude-haiku-4-5"],
            0,
        ),
    ] {
        let (sandbox, date) = (
            around(change, read, |_| models),
            change.parse::<NaiveDate>().unwrap(),
        );
        // The change need not be at the split.
        for split in [date, date + Days::new(2)] {
            let cost = json(&sandbox, &format!("cost logs --split {split}"));
            let lead = &cost["drivers"][0];
            assert_eq!(
                json!([
                    moved(&cost).len(),
                    lead["driver"],
                    lead["model"],
                    lead["is_own_choice"]
                ]),
                json!([1, "prices", models[repriced], false]),
                "{cost}"
            );
        }
    }
}

#[test]
fn a_price_cut_counts_only_for_the_work_that_was_done_on_that_model() {
    let sandbox = around("2026-07-30", 0, |day| match day {
        ..=0 => ["gpt-5.6-luna", "gpt-5.5"],
        _ => ["gpt-5.5", "gpt-5.5"],
    });
    let cost = json(&sandbox, "cost logs --split 2026-07-30");
    // A response of Luna got cheaper by 0.00156. That is all of the days before, and a fifth of those after.
    let prices = moved(&cost)
        .into_iter()
        .find(|of| of.0 == "prices")
        .unwrap();
    assert!(
        (prices.1 + 0.00156 * (1.0 + 0.2) / 2.0).abs() < 1e-9,
        "{cost}"
    );
    assert_eq!(cost["drivers"][0]["driver"], "model");
}

#[test]
fn a_comparison_across_a_change_of_list_price_says_so() {
    let sandbox = around("2026-12-01", 0, |_| ["gpt-5.6-sol", "gpt-5.5"]);
    let comparison = json(&sandbox, "compare 2026-12-01 logs");
    assert_eq!(comparison["repriced_models"], json!(["gpt-5.6-sol"]));
    let said = sandbox
        .run(["compare", "2026-12-01", "logs"])
        .exits(0)
        .stdout;
    assert!(
        Vec::from_iter(said.split_whitespace())
            .join(" ")
            .contains("list price of gpt-5.6-sol changed"),
        "{said}"
    );
}
