//! Slices of the evaluation. A few histories cannot show a rate; `docs/method.md` has the full run.

use std::path::Path;

use clap::Parser;
use serde_json::Value;

use super::Command;

/// What a command prints. `folder` is its last argument.
fn printed(command: &str, folder: Option<&Path>) -> String {
    let words = ["dev"].into_iter().chain(command.split(' '));
    let words = words.chain(folder.and_then(Path::to_str));
    let mut printed = Vec::new();
    super::run(Command::parse_from(words), &mut printed).unwrap();
    String::from_utf8(printed).unwrap()
}

#[test]
fn the_same_logs_always_give_the_same_report_and_the_simulators_totals() {
    let folder = tempfile::tempdir().unwrap();
    let truth = printed("simulate --scale 0.1 --out", Some(folder.path()));
    let truth: Value = serde_json::from_str(&truth).unwrap();
    let [one, other] = [(); 2].map(|()| {
        let report = coalmine::report([folder.path()], &Default::default()).unwrap();
        serde_json::from_str::<Value>(&report.to_json().unwrap()).unwrap()
    });
    assert_eq!(one, other);
    for (name, total) in truth["totals"].as_object().unwrap() {
        assert_eq!(&one["coverage"]["logs"]["totals"][name], total, "{name}");
    }
}

#[test]
fn harmless_histories_raise_no_false_alarm() {
    let scenarios =
        "steady correlated new-project new-tasks recording delegation quieter improvement";
    let rows = printed(
        &format!("evaluate --histories 2 --scenario {scenarios}"),
        None,
    );
    assert_eq!(
        rows.matches("| regression verdict 0.0%").count(),
        8,
        "{rows}"
    );
}

#[test]
fn the_published_regression_is_found() {
    let rows = printed(
        "evaluate --histories 3 --scenario regression recovery",
        None,
    );
    assert_eq!(rows.matches("| found 100.0%").count(), 2, "{rows}");
}

#[test]
fn faults_that_are_planted_in_the_lines_of_a_log_are_found() {
    let folder = tempfile::tempdir().unwrap();
    printed("simulate --scenario steady --out", Some(folder.path()));
    let faults = "--fault less-thinking short-cache refusals";
    let command =
        format!("evaluate --histories 2 --scenario --order month {faults} --built-in --logs");
    let rows = printed(&command, Some(folder.path()));
    assert_eq!(rows.matches("| found 100.0%").count(), 3, "{rows}");
}
