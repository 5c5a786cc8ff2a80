//! OpenCode, pi and Gemini CLI, on logs that they wrote themselves. The right tokens are those that
//! the scripted model reported, less the requests that the agent does not log.

mod across;
mod database;
mod files;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{json, metric};
use crate::support::Sandbox;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/data/agents")
        .join(name)
}

fn copy(sandbox: &Sandbox, name: &str, to: &str) {
    for file in walkdir::WalkDir::new(fixture(name)).into_iter().flatten() {
        if file.file_type().is_file() {
            sandbox.write(
                Path::new(to).join(file.relative_path()),
                fs::read(file.path()).unwrap(),
            );
        }
    }
}

/// Responses, tool calls and prompts, and then tokens: input, output, written and read.
fn totals(usage: &Value) -> [i64; 7] {
    [
        "responses",
        "tool_calls",
        "prompts",
        "input_tokens",
        "output_tokens",
        "cache_write_tokens",
        "cache_read_tokens",
    ]
    .map(|name| usage["totals"][name].as_i64().unwrap())
}

const OPENCODE_1: [i64; 7] = [19, 12, 8, 2110, 1590, 2800, 59_800];
const PI: [i64; 7] = [23, 12, 10, 2576, 2016, 3600, 73_100];
const GEMINI: [i64; 7] = [19, 13, 8, 2094, 1574, 0, 62_900];

/// Each agent's logs, where it keeps them.
fn home_of_all() -> Sandbox {
    let sandbox = Sandbox::new();
    copy(&sandbox, "pi", "home/.pi/agent/sessions/--srv-shop--");
    copy(&sandbox, "gemini/0.72.0", "home/.gemini/tmp/shop");
    database::upgraded(&sandbox);
    sandbox
}

#[test]
fn each_token_counts_once_through_forks_subagents_compactions_and_resumes() {
    for (name, expected) in [
        // This version's output has the reasoning in it.
        ("opencode/1.2.27", [19, 12, 8, 2109, 1589, 2800, 62_400]),
        ("opencode/1.19.5", OPENCODE_1),
        ("opencode/2.2.5", [20, 12, 8, 2229, 1699, 3000, 64_900]),
        ("pi", PI),
        ("gemini/0.72.0", GEMINI),
        ("gemini/resumed", [12, 9, 3, 1278, 888, 0, 39_500]),
    ] {
        let sandbox = Sandbox::new();
        copy(&sandbox, name, "logs");
        let run = sandbox.run(["usage", "logs", "--json"]).exits(0);
        assert_eq!(
            (totals(&run.json()), &*run.stderr),
            (expected, ""),
            "{name}"
        );
    }
}

#[test]
fn the_same_work_gives_the_same_counts_through_every_agent() {
    let same = [
        ("reads", 3),
        ("edits", 3),
        ("writes", 1),
        ("blind_edits", 1),
        ("failed_edits", 1),
        ("refused_other_calls", 1),
        ("checks", 2),
        ("failed_checks", 1),
        ("unverified_turns", 1),
        ("agent_calls", 1),
        ("admitted_errors", 1),
        ("interrupts", 1),
        ("api_errors", 1),
        ("session_starts", 1),
    ];
    let sums = same
        .map(|(count, _)| format!("sum({count}) as {count}"))
        .join(", ");
    let expected = Value::from_iter(same.map(|(count, total)| (count.to_owned(), json!(total))));
    let query = format!("select {sums} from sums");
    let home = home_of_all();
    for agent in ["opencode", "pi", "gemini"] {
        let run = home.run(["sql", &query, "--agent", agent, "--json"]);
        assert_eq!(run.exits(0).json()["rows"][0], expected, "{agent}");
    }
    for version in ["1.2.27", "1.19.5", "2.2.5"] {
        copy(&home, &format!("opencode/{version}"), version);
        let run = home.run(["sql", &query, version, "--json"]);
        assert_eq!(run.exits(0).json()["rows"][0], expected, "{version}");
    }
}

#[test]
fn logs_are_found_with_no_flag_and_outlive_their_files_in_the_archive() {
    let sandbox = home_of_all();
    let run = sandbox.run(["usage"]).exits(0);
    let note = "This is OpenCode only. pi's and Gemini CLI's logs are there too";
    assert!(run.stderr.contains(note), "{}", run.stderr);
    let all = json(&sandbox, "usage --agent all --by model");
    assert_eq!(
        super::rows(&all["rows"], &["key"]),
        json!([
            ["claude-haiku-4-5"],
            ["claude-sonnet-4-5"],
            ["gemini-2.5-pro"],
            ["gpt-5.4"]
        ])
    );
    assert_eq!(all["totals"]["cost_complete"], true);
    for folder in [".pi", ".gemini", ".local/share/opencode"] {
        fs::remove_dir_all(sandbox.path("home").join(folder)).unwrap();
    }
    assert_eq!(totals(&json(&sandbox, "usage --agent pi")), PI);
    assert_eq!(totals(&json(&sandbox, "usage --agent gemini")), GEMINI);
    assert_eq!(totals(&json(&sandbox, "usage --agent all")), totals(&all));
}

#[test]
fn what_an_agent_does_not_log_is_not_counted() {
    let sandbox = home_of_all();
    let query =
        "select count(model_choices) as choices, count(retried_requests) as retries from sums";
    let run = sandbox
        .run(["sql", query, "--agent", "gemini", "--json"])
        .exits(0);
    assert_eq!(run.json()["rows"][0], json!({"choices": 0, "retries": 0}));
    let report = json(&sandbox, "report --window all --agent opencode");
    for signal in [
        "api_error_rate",
        "one_hour_cache_share",
        "model_substitution",
    ] {
        assert_eq!(metric(&report, signal)["caveat"], "not_logged", "{signal}");
    }
}

#[test]
fn texts_and_titles_are_found_again_and_an_anonymous_answer_has_none() {
    let sandbox = home_of_all();
    let hits = sandbox.run(["hits", "--agent", "all"]).exits(0).stdout;
    assert_eq!(
        hits.matches("I made a mistake in the first edit").count(),
        3,
        "{hits}"
    );
    let sessions = sandbox.run(["sessions", "--agent", "all"]).exits(0).stdout;
    let private = [
        "ses_d2bb90417ffelc9gNsvyHLBUW0",
        "(fork #1)",
        "Fix the cart",
        "shop",
    ];
    assert!(
        private.iter().all(|text| sessions.contains(text)),
        "{sessions}"
    );
    for command in ["sessions", "report --window all", "cost", "setup", "limits"] {
        let answer = json(&sandbox, &format!("{command} --agent all --anonymous")).to_string();
        let leaks = |text: &&&str| answer.contains(**text);
        assert_eq!(
            private.iter().chain(&["scout", "mistake in"]).find(leaks),
            None,
            "{command}"
        );
    }
}

#[test]
fn a_fork_is_credited_only_with_its_own_work() {
    let sandbox = home_of_all();
    let query =
        "select count(*) as responses from responses group by session_id order by responses";
    for (agent, own) in [("opencode", 19), ("pi", 22)] {
        let run = sandbox
            .run(["sql", query, "--agent", agent, "--json"])
            .exits(0);
        assert_eq!(
            run.json()["rows"],
            json!([{"responses": 1}, {"responses": own}])
        );
    }
}
