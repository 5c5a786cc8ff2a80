//! One fact has one value, whichever command or part of a page gives it.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::changes::work;
use super::log::{LONG_PROMPT, Log, text};
use super::verdicts::session;
use super::{json, rows, sandbox_with, twenty_days};
use crate::support::Sandbox;

fn sum(all: &Value, key: &str) -> f64 {
    let each = all.as_array().unwrap().iter();
    each.map(|one| one[key].as_f64().unwrap()).sum()
}

pub fn lost_by_cost(sandbox: &Sandbox, logs: &str) -> f64 {
    let cost = json(sandbox, &format!("cost {logs}"));
    sum(&cost["cache_misses"], "usd")
}

/// What `cost` and `limits` say was lost to the cache.
pub fn cache_misses_usd(sandbox: &Sandbox, logs: &str) -> f64 {
    let lost = lost_by_cost(sandbox, logs);
    let weeks = &json(sandbox, &format!("limits {logs}"))["weeks"];
    assert!(
        (lost - sum(weeks, "cache_miss_usd")).abs() < 1e-6,
        "{lost} {weeks}"
    );
    lost
}

#[test]
fn a_cache_miss_is_priced_as_it_was_paid() {
    let mut log = Log::new("s");
    log.user(LONG_PROMPT).reply(text("Done")).cached(0, 20_000);
    log.user("Next").reply(text("Done")).cached(0, 5_000);
    log.usage(json!({"input_tokens": 16_000}));
    // A quarter was written again at 10 a million and the rest sent at 5, in place of 0.50.
    let expected = (5_000.0 * 9.5 + 15_000.0 * 4.5) / 1e6;
    assert!((cache_misses_usd(&sandbox_with(&[&log]), "logs") - expected).abs() < 1e-9);
}

#[test]
fn a_report_and_cost_split_spending_alike() {
    // Spending falls on the sixth day and rises a little with the regression on the eleventh.
    let sandbox = twenty_days(|log, day| {
        session(log, day, day > 10);
        for _ in 0..[200, 0, 20, 20][(day as usize - 1) / 5] {
            log.reply(text("Hi"));
        }
    });
    let (report, cost) = (
        json(&sandbox, "report logs --window all"),
        json(&sandbox, "cost logs"),
    );
    assert_eq!(report["split"]["date"], "2026-03-11");
    assert_eq!(cost["after"]["first_day"], "2026-03-06");
    for key in ["before", "after", "drivers"] {
        assert_eq!(report["cost"][key], cost[key], "{key}");
    }
}

#[test]
fn a_project_has_one_number_though_another_is_never_measured() {
    let sandbox = twenty_days(|log, day| {
        log.defaults = json!({"cwd": if day > 14 { "/work/c" } else { "/work/b" }});
        (0..if day > 14 { 9 } else { 1 }).for_each(|_| session(log, day, false));
    });
    let mut log = Log::new("scripted");
    log.defaults = json!({"cwd": "/work/a", "entrypoint": "sdk-cli"});
    session(&mut log, 1, false);
    sandbox.write("logs/scripted.jsonl", log.text());
    let report = json(&sandbox, "report logs --window all --anonymous");
    let listed = rows(&report["appendices"]["sessions"], &["project"]);
    let dearest = &json(&sandbox, "cost logs --anonymous")["by_project"][0]["name"];
    assert_eq!([&listed[0][0], &listed[39][0]], ["project 2", "project 3"]);
    assert_eq!(
        [dearest, &report["cost"]["drivers"][0]["project"]],
        ["project 3"; 2]
    );
}

/// The date in the overview's row of the health score, and the one above its chart.
pub fn habit_dates(page: &str) -> [String; 2] {
    let row = page
        .split_once("<span class=\"name\">Combined habits")
        .unwrap()
        .1;
    let note = row.split_once(" class=\"note").unwrap().1;
    [row.split_once("<small>around "), note.split_once('>')].map(|parts| {
        let words = parts.unwrap().1;
        let mut words = words
            .split([' ', '<'])
            .skip_while(|word| word.parse::<u8>().is_err());
        format!("{} {}", words.next().unwrap(), &words.next().unwrap()[..3])
    })
}

#[test]
fn a_row_and_its_chart_give_one_date_and_a_pair_is_compared_once() {
    let sandbox = twenty_days(|log, day| {
        session(log, day, !(7..=13).contains(&day));
        for line in log
            .lines
            .iter_mut()
            .filter(|line| line["type"] == "assistant" && day > 13)
        {
            line["message"]["model"] = "claude-opus-4-7".into();
        }
    });
    let report = json(&sandbox, "report logs --window all --render-html r.html");
    assert!(
        report["breaks"].as_array().unwrap().len() > 1,
        "{}",
        report["breaks"]
    );
    let [row, chart] = habit_dates(&sandbox.read("r.html"));
    assert_eq!(row, chart);
    assert_eq!(
        rows(&report["version_comparisons"], &["from", "to"]),
        json!([["claude-opus-4-6", "claude-opus-4-7"]])
    );
}

/// The signals that a report's JSON calls worse or better, though they have no change.
pub fn moved_without_a_change(report: &Value) -> Vec<String> {
    let ids = |key: &str, id: &str| {
        let all = report[key].as_array().unwrap().iter();
        let moved =
            all.filter(|one| key != "metrics" || one["mark"] == "red" || one["mark"] == "yellow");
        BTreeSet::from_iter(moved.map(|one| one[id].to_string()))
    };
    let moved = &ids("findings", "metric") | &ids("metrics", "id");
    moved
        .difference(&ids("changes", "signal"))
        .cloned()
        .collect()
}

#[test]
fn a_signal_that_differs_only_at_anothers_date_is_not_called_worse() {
    let sandbox = twenty_days(|log, day| {
        work(log, day, if day > 10 { 3 } else { 14 }, true);
        log.reply(text(&"Oh wait. ".repeat(if day > 10 { 2 } else { 1 })));
    });
    let report = json(&sandbox, "report logs --window all --render-md r.md");
    let loops = super::metric(&report, "reasoning_loops");
    assert!(
        loops["like_for_like"]["p_value"].as_f64().unwrap() < 0.05,
        "{loops}"
    );
    assert!(!report["changes"].to_string().contains("reasoning_loops"));
    assert_eq!(moved_without_a_change(&report), [""; 0]);
    assert_eq!(
        json!([loops["differs_at_split"], loops["mark"]]),
        json!([true, "untested"])
    );
    let page = sandbox.read("r.md");
    assert!(
        !page.contains("Reasoning loops: worse")
            && page.contains("Also different across 11 March: reasoning loops")
    );
}

#[test]
fn a_private_model_keeps_its_prices_in_an_anonymous_answer() {
    let mut log = Log::new("s");
    for prompt in [LONG_PROMPT, "Next"] {
        log.user(prompt)
            .reply(text("Done"))
            .model("acme")
            .cached(0, 20_000);
    }
    let sandbox = sandbox_with(&[&log]);
    let header = "model,input,output,cache_write_5m,cache_write_1h,cache_read";
    sandbox.write("own.csv", format!("{header}\nacme,2,2,2,2,1"));
    let lost = cache_misses_usd(&sandbox, "logs --prices own.csv --anonymous");
    assert!((lost - 0.02).abs() < 1e-9, "{lost}");
}
