//! Real logs, which are not in this repository. `SESSION_LOGS` names the folder that holds
//! `solo/`, `mixed/`, `codex/`, the people `a/` to `p/`,
//! `expected.json` and `expected-codex.json`.

use std::path::Path;

use chrono::{Days, NaiveDate};
use serde_json::Value;
use walkdir::WalkDir;

use super::{agreement, json};
use crate::support::Sandbox;

fn folder() -> String {
    std::env::var("SESSION_LOGS").expect("SESSION_LOGS is set by .ci/run")
}

#[test]
#[ignore = "needs the reference logs; run by .ci/run"]
fn totals_match_the_reference() {
    let expected: Value = std::fs::read_to_string(format!("{}/expected.json", folder()))
        .unwrap()
        .parse()
        .unwrap();
    for name in ["solo", "mixed"] {
        let (sandbox, path, expected) = (
            Sandbox::new(),
            format!("{}/{name}", folder()),
            &expected[name],
        );
        let found = json(&sandbox, &format!("usage {path}"))["totals"].take();
        for key in [
            "responses",
            "tool_calls",
            "input_tokens",
            "output_tokens",
            "cache_write_tokens",
            "cache_read_tokens",
        ] {
            assert_eq!(found[key], expected[key], "{name} {key}");
        }
        let [cost, prompts] = ["cost_usd", "prompts"]
            .map(|key| [&found, expected].map(|totals| totals[key].as_f64().unwrap()));
        assert!(
            (cost[0] - cost[1]).abs() <= 0.005 && (prompts[0] / prompts[1] - 1.0).abs() <= 0.02,
            "{found}"
        );
        let tools = sandbox
            .run([
                "sql",
                "select tool, count(*) as calls from tool_calls group by tool",
                &path,
                "--json",
            ])
            .exits(0)
            .json();
        for (tool, calls) in expected["tool_calls_by_name"].as_object().unwrap() {
            let row = tools["rows"]
                .as_array()
                .unwrap()
                .iter()
                .find(|row| row["tool"] == **tool);
            assert_eq!(&row.unwrap()["calls"], calls, "{name} {tool}");
        }
    }
}

#[test]
#[ignore = "needs the reference logs; run by .ci/run"]
fn changes_in_recording_are_not_drift_and_the_archive_is_small() {
    let sandbox = Sandbox::new();
    let report = json(
        &sandbox,
        &format!("report {}/solo --window all --archive a", folder()),
    );
    assert_eq!(report["verdict"], "HOLDING");
    let listed: Vec<_> = report["recording_changes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|change| change["id"].as_str().unwrap())
        .collect();
    assert!(
        listed.contains(&"thinking_redaction_rate") && listed.contains(&"unfinished_output_share")
    );
    let logs_bytes = 196_000_000;
    assert!(json(&sandbox, "archive a")["bytes"].as_u64().unwrap() < logs_bytes / 50);
}

#[test]
#[ignore = "needs the reference logs; run by .ci/run"]
fn codex_totals_match_the_reference() {
    let expected = std::fs::read_to_string(format!("{}/expected-codex.json", folder())).unwrap();
    let expected = expected.parse::<Value>().unwrap()["codex"].take();
    let found = json(&Sandbox::new(), &format!("usage {}/codex", folder()))["totals"].take();
    for key in [
        "responses",
        "tool_calls",
        "prompts",
        "input_tokens",
        "output_tokens",
        "cache_write_tokens",
        "cache_read_tokens",
    ] {
        assert_eq!(found[key], expected[key], "{key}");
    }
}

/// The reference's cost has no dates, and prices the first turns of four fast threads as standard.
/// These totals are from a separate script that shares no code with coalmine.
#[test]
#[ignore = "needs the reference logs; run by .ci/run"]
fn codex_logs_cost_what_they_did_on_their_days() {
    const STAMP: &str = "{\"timestamp\":\"";
    // Thirty days later, the price of gpt-5.6-sol falls while it is in use.
    for (days_later, expected) in [(0, 521.904_208), (30, 509.623_801)] {
        let sandbox = Sandbox::new();
        let moved = |line: &str| {
            let (day, rest) =
                NaiveDate::parse_and_remainder(line.strip_prefix(STAMP)?, "%F").ok()?;
            Some(format!("{STAMP}{}{rest}", day + Days::new(days_later)))
        };
        let entries = WalkDir::new(format!("{}/codex", folder())).into_iter();
        for entry in entries
            .map(Result::unwrap)
            .filter(|entry| entry.file_type().is_file())
        {
            let log = std::fs::read_to_string(entry.path()).unwrap();
            let lines = log
                .split_inclusive('\n')
                .map(|line| moved(line).unwrap_or_else(|| line.into()));
            sandbox.write(
                Path::new("logs").join(entry.file_name()),
                String::from_iter(lines),
            );
        }
        let found = json(&sandbox, "usage logs")["totals"]["cost_usd"]
            .as_f64()
            .unwrap();
        assert!((found - expected).abs() < 1e-6, "{found}");
    }
}

/// A signal's mean level on some of a change's days.
fn mean_level(change: &Value, is_taken: impl Fn(&str) -> bool) -> f64 {
    let days = change["days"].as_array().unwrap().iter();
    let taken = days.filter(|of| is_taken(of["day"].as_str().unwrap()));
    let values = Vec::from_iter(taken.map(|of| of["value"].as_f64().unwrap()));
    values.iter().sum::<f64>() / values.len() as f64
}

#[test]
#[ignore = "needs the reference logs; run by .ci/run"]
fn check_and_report_tell_one_story_of_every_person_and_later_days_bear_out_each_recovery() {
    let (mut standing, mut recovered) = (0, 0);
    for name in ('a'..='p').map(String::from).chain(["solo".into()]) {
        let (sandbox, logs) = (Sandbox::new(), format!("{}/{name}", folder()));
        let report = json(&sandbox, &format!("report {logs} --window all"));
        let changes = report["changes"].as_array().unwrap();
        let checked = sandbox.run(["check", &logs, "--json"]).json();
        let told = |of: &Value| {
            ["signal", "state", "since", "before", "after", "latest_days"]
                .map(|key| of[key].clone())
        };
        let alerts = checked["alerts"].as_array().unwrap().iter();
        for alert in alerts.filter(|alert| alert["state"] == "standing") {
            assert!(
                changes.iter().any(|of| told(of) == told(alert)),
                "{name}: {alert}"
            );
            standing += 1;
        }
        for change in changes {
            assert_eq!(
                change["recovered_on"].is_string(),
                change["state"] == "recovered"
            );
            if let Some(recovered_on) = change["recovered_on"].as_str() {
                let later = mean_level(change, |day| day >= recovered_on);
                let [old, changed] =
                    ["before", "after"].map(|key| (change[key].as_f64().unwrap() - later).abs());
                assert!(old < changed, "{name}: {change}");
                recovered += 1;
            }
        }
    }
    assert!(standing > 0 && recovered > 0, "nothing was tested");
}

#[test]
#[ignore = "needs the reference logs; run by .ci/run"]
fn totals_that_skip_most_of_a_log_equal_those_from_all_of_it() {
    for name in ["mixed", "codex"] {
        let (sandbox, path) = (Sandbox::new(), format!("{}/{name}", folder()));
        for grain in ["session", "day"] {
            let usage = |flags| json(&sandbox, &format!("usage {path} --by {grain} {flags}"));
            assert_eq!(
                usage("--no-archive"),
                usage("--archive a"),
                "{name} by {grain}"
            );
        }
    }
}

#[test]
#[ignore = "needs the reference logs; run by .ci/run"]
fn commands_and_parts_of_a_page_agree() {
    let sandbox = Sandbox::new();
    let logs = format!("{}/codex --archive a", folder());
    let lost = agreement::lost_by_cost(&sandbox, &logs);
    assert!((lost - 36.41).abs() < 0.005, "{lost}");
    // These logs state no window of a limit before this day.
    let lost = agreement::cache_misses_usd(&sandbox, &format!("{logs} --since 2026-05-31"));
    assert!((lost - 17.03).abs() < 0.005, "{lost}");
    let command = format!("report {}/b --window all --render-html r.html", folder());
    assert_eq!(
        agreement::moved_without_a_change(&json(&sandbox, &command)),
        [""; 0]
    );
    let [row, chart] = agreement::habit_dates(&sandbox.read("r.html"));
    assert_eq!(row, chart);
}
