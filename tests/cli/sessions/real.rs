//! Real logs, which are not in this repository. `SESSION_LOGS` names the folder that holds
//! `solo/`, `mixed/`, `codex/`, `a/`, `b/`, `f/`, `expected.json` and `expected-codex.json`.

use serde_json::Value;

use super::json;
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
    assert!(
        (found["cost_usd"].as_f64().unwrap() - expected["cost_usd"].as_f64().unwrap()).abs()
            <= 0.02
    );
}

#[test]
#[ignore = "needs the reference logs; run by .ci/run"]
fn each_change_has_its_own_date_and_version() {
    let report = json(
        &Sandbox::new(),
        &format!("report {}/b --window all", folder()),
    );
    let mut changes = report["changes"].as_array().unwrap().iter();
    let fall = changes
        .find(|of| of["signal"] == "reasoning_loops" && of["is_worse"] == false)
        .unwrap();
    assert!(fall["since"].as_str().unwrap().starts_with("2026-04"));
    assert_eq!(fall["coincides_with"][0]["to"], "claude-opus-4-7");

    let of_signal = |id: &str| {
        let changes = report["changes"].as_array().unwrap().iter();
        Vec::from_iter(changes.filter(|of| of["signal"] == id))
    };
    // It rose from none, and five sixths of it went again.
    let [misses] = of_signal("cache_miss_rate")[..] else {
        panic!("{}", report["changes"]);
    };
    assert_eq!(misses["until"], "2026-07-10");
    // The confirmed incident has few active days here, and counts all the same.
    assert_eq!(of_signal("thinking_share")[0]["is_regression"], true);
}

#[test]
#[ignore = "needs the reference logs; run by .ci/run"]
fn a_confirmed_incident_shows_in_one_history_and_in_a_team() {
    let sandbox = Sandbox::new();
    for member in ["a", "b", "f"] {
        let command = format!(
            "archive {}/{member} --archive team/{member} --member {member} --quiet",
            folder()
        );
        sandbox.run(command.split(' ')).exits(0);
    }
    for logs in ["team/a", "team"] {
        let report = json(
            &sandbox,
            &format!("report {logs} --since 2026-02-05 --until 2026-04-16"),
        );
        let ends_in_april = |change: &Value| {
            let end = &change[if change["is_worse"] == true {
                "until"
            } else {
                "since"
            }];
            change["signal"] == "thinking_share"
                && ("2026-04-03"..="2026-04-12").contains(&end.as_str().unwrap_or_default())
        };
        assert!(
            report["changes"]
                .as_array()
                .unwrap()
                .iter()
                .any(ends_in_april),
            "{logs}"
        );
    }
}
