//! The archive equals the logs, whatever happened to them in between.

use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use super::json;
use super::log::{LONG_PROMPT, Log, text};
use crate::support::Sandbox;

#[derive(Clone, Debug)]
enum Step {
    Append,
    /// The project moved, and `cwd` was rewritten in place.
    Relocate,
    /// A turn was taken out of the middle.
    Redact,
    Reword,
    Move,
    MoveAndRelocate,
    Rename,
}

fn turn(log: &mut Log) {
    log.user(LONG_PROMPT)
        .call("Read", "/work/shop/a")
        .call("Edit", "a")
        .reply(text("Oh wait."));
}

fn step() -> impl Strategy<Value = (usize, Step)> {
    use Step::*;
    (
        0..2_usize,
        prop::sample::select(vec![
            Append,
            Relocate,
            Redact,
            Reword,
            Move,
            MoveAndRelocate,
            Rename,
        ]),
    )
}

proptest! {
    #![proptest_config(Config { cases: 8, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 30, ..Config::default() })]

    #[test]
    fn after_any_rewrites_the_archive_equals_the_logs(steps in prop::collection::vec(step(), 4..14)) {
        let sandbox = Sandbox::new();
        let mut logs = ["a", "b"].map(Log::new);
        let (mut paths, mut member) = (["logs/a.jsonl".to_owned(), "logs/b.jsonl".to_owned()], "m".to_owned());
        let opening = [0, 0, 0, 1, 1].map(|log| (log, Step::Append));
        for (number, (index, step)) in opening.into_iter().chain(steps).enumerate() {
            let log = &mut logs[index];
            if matches!(step, Step::Move | Step::MoveAndRelocate) {
                let old = std::mem::replace(&mut paths[index], format!("logs/{}/{index}.jsonl", number % 2));
                fs::remove_file(sandbox.path(old)).unwrap();
            }
            match step {
                Step::Append => turn(log),
                Step::Relocate | Step::MoveAndRelocate => {
                    log.defaults = json!({"cwd": format!("/work/shop{number}")});
                    log.lines.iter_mut().for_each(|line| line["cwd"] = log.defaults["cwd"].clone());
                }
                Step::Redact => log.lines.iter_mut().skip(1).take(2).for_each(|line| *line = json!({})),
                Step::Reword => log.lines[0]["message"]["content"] = format!("Fix it{}", " now".repeat(number)).into(),
                Step::Rename => member = format!("m{number}"),
                Step::Move => {}
            }
            sandbox.write(&paths[index], log.text());
            sandbox.run(["archive", "logs", "--archive", "a", "--quiet", "--member", &member]).exits(0);
        }
        let [archived, fresh] = ["a".to_owned(), format!("logs --member {member}")].map(|from| {
            let sums = sandbox.run(["sql", "select * from sums", "--json"].into_iter().chain(from.split(' ')));
            (sums.exits(0).json(), json(&sandbox, &format!("report {from} --window all")))
        });
        prop_assert_eq!(archived, fresh);
    }
}

#[test]
fn a_new_name_carries_all_of_an_archives_rows_and_those_of_its_copies() {
    let sandbox = Sandbox::new();
    let members = |from: &str| -> Value {
        sandbox
            .run([
                "sql",
                "select distinct member from sessions",
                from,
                "--json",
            ])
            .exits(0)
            .json()["rows"]
            .take()
    };
    sandbox.write("logs/0.jsonl", Log::new("old").reply(text("")).text());
    for copy in ["team/own", "team/copy"] {
        json(
            &sandbox,
            &format!("archive logs --archive {copy} --member ann"),
        );
    }
    sandbox.write("logs/0.jsonl", Log::new("new").reply(text("")).text());
    json(&sandbox, "archive logs --archive team/own --member bo");
    assert_eq!(members("team"), json!([{"member": "bo"}]));
    json(&sandbox, "archive team/own --member cy");
    assert_eq!(members("team/own"), json!([{"member": "cy"}]));
}

#[test]
fn a_window_of_an_archive_still_sees_what_lies_outside_it() {
    let sandbox = Sandbox::new();
    let on = |log: &mut Log, from: usize, day: &str| {
        for line in &mut log.lines[from..] {
            line["timestamp"] =
                format!("{day}{}", &line["timestamp"].as_str().unwrap()[10..]).into();
        }
    };
    let [mut old, mut long, mut other] = ["old", "long", "other"].map(Log::new);
    for (log, day) in [
        (&mut old, "2025-01-01"),
        (&mut long, "2025-02-01"),
        (&mut other, "2025-03-01"),
    ] {
        turn(log);
        on(log, 0, day);
    }
    // Its words and its read are long before the window, and its edit within it.
    let before = long.lines.len();
    long.user("Again").call("Edit", "a");
    on(&mut long, before, "2026-03-02");
    // A copy of an old session's lines, with new times.
    let mut copy = Log::new("copy");
    copy.lines.clone_from(&old.lines);
    copy.lines
        .iter_mut()
        .for_each(|line| line["sessionId"] = "copy".into());
    turn(&mut copy);
    on(&mut copy, 0, "2026-03-03");
    for (name, log) in [
        ("old", old),
        ("long", long),
        ("other", other),
        ("copy", copy),
    ] {
        sandbox.write(format!("logs/{name}.jsonl"), log.text());
    }
    json(&sandbox, "archive logs --archive a --member m");
    let [archived, fresh] = ["logs --archive a", "logs --member m"]
        .map(|from| json(&sandbox, &format!("report {from} --since 2026-03-01")));
    assert_eq!(archived, fresh);
    assert_eq!(archived["coverage"]["prompts"], 2, "one of each session");
    let alone = json(&sandbox, "report a --since 2026-03-01");
    for key in ["coverage", "metrics"] {
        assert!(!fresh[key].is_null() && alone[key] == fresh[key], "{key}");
    }
    for from in ["logs --archive a", "a"] {
        sandbox
            .run(format!("report {from} --since 2025-06-01 --until 2025-07-01").split(' '))
            .fails_with(&["2025-01-01 to 2026-03-03"]);
    }
}
